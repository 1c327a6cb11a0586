package private

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/mcpconfig"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/chats"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/secrets"
)

var errToolsChanged = errors.New("the tools have changed")

func toolsOff() error { return worded{lang.T("Tools were switched off."), errToolsChanged} }

// Setup is the tools of an agent's chats. None is used while the preference settings.Tools is off.
type Setup struct {
	Level  Level
	Folder string
	// Servers is mcpServers JSON as the owner pasted it. It may hold tokens, and is kept with the keys.
	Servers ident.Secret
}

func serversName(agent ident.PubKey) secrets.Name { return secrets.Name("mcp-servers:" + agent) }

// ToolsOn reads the switch for all tools.
func (d *Desk) ToolsOn() bool { return d.host.Preferences().IsOn(settings.Tools) }

// StopTools ends every turn that has tools.
func (d *Desk) StopTools() { d.stop(toolsOff(), func(t *Turn) bool { return t.hasTools }) }

// Setup is zero until the owner sets one. If only the servers cannot be read, the rest comes with the error.
func (d *Desk) Setup(ctx context.Context, agent ident.PubKey) (Setup, error) {
	stored, err := d.storedSetup(agent)
	setup := Setup{Level: Level(stored.Level), Folder: stored.Folder}
	if err == nil {
		setup.Servers, err = d.servers(ctx, agent, stored)
	}
	return setup, err
}

func (d *Desk) storedSetup(agent ident.PubKey) (stored chats.ToolSetup, err error) {
	err = d.Read(func(tx *chats.Tx) { stored = tx.ToolSetup(agent) })
	return stored, err
}

func (d *Desk) servers(ctx context.Context, agent ident.PubKey, stored chats.ToolSetup) (ident.Secret, error) {
	if !stored.HasServers {
		return "", nil
	}
	return d.secret(ctx, serversName(agent))
}

// secret is empty if there is none.
func (d *Desk) secret(ctx context.Context, name secrets.Name) (ident.Secret, error) {
	value, err := d.host.Secrets.Get(ctx, name)
	if failure, ok := errors.AsType[*secrets.Error](err); ok && failure.Kind == secrets.Missing {
		return "", nil
	}
	return value, err
}

// ServerNames checks mcpServers JSON, and lists its servers.
func ServerNames(pasted ident.Secret) (names []string, err error) {
	servers, err := mcpconfig.Parse([]byte(pasted))
	for _, server := range servers {
		names = append(names, server.Name)
	}
	return names, err
}

// SetSetup changes nothing unless all of it is valid. A change ends the agent's turns that have tools.
func (d *Desk) SetSetup(ctx context.Context, agent ident.PubKey, setup Setup) error {
	_, err := ServerNames(setup.Servers)
	if err != nil {
		return err
	}
	if setup.Folder, err = d.CheckTools(ctx, agent, setup.Level, setup.Folder); err != nil {
		return err
	}
	before, unread := d.Setup(ctx, agent)
	if unread == nil && before == setup {
		return nil
	}
	hasServers := Clean(string(setup.Servers)) != ""
	if hasServers {
		err = d.host.StoreSecret(ctx, serversName(agent), setup.Servers)
	} else {
		err = d.ForgetServers(ctx, agent)
	}
	if err != nil {
		return err
	}
	defer d.stop(worded{lang.T("The tools were changed."), errToolsChanged}, func(t *Turn) bool { return t.Agent == agent && t.hasTools })
	return d.Change(func(tx *chats.Tx) {
		tx.SaveToolSetup(agent, chats.ToolSetup{Level: string(setup.Level), Folder: setup.Folder, HasServers: hasServers})
	})
}

// ForgetServers deletes an agent's MCP servers from where the keys are.
func (d *Desk) ForgetServers(ctx context.Context, agent ident.PubKey) error {
	if stored, _ := d.storedSetup(agent); !stored.HasServers { // without a database, an agent must still be removable
		return nil
	}
	return d.host.Secrets.Delete(ctx, serversName(agent))
}

// CheckTools refuses a level that the agent's runtime does not keep to, and returns the folder in its clean form.
func (d *Desk) CheckTools(ctx context.Context, agent ident.PubKey, level Level, folder string) (string, error) {
	if level == ToolsOff {
		return strings.TrimSpace(folder), d.host.Knows(agent)
	}
	folder, err := d.cleanFolder(folder)
	if err != nil {
		return "", err
	}
	can, err := d.Abilities(ctx, agent)
	if err != nil {
		return "", err
	}
	return folder, checkLevel(can, level)
}

func checkLevel(can Abilities, level Level) error {
	if level == ToolsOff || slices.Contains(can.Levels, level) {
		return nil
	}
	return lang.T("This model cannot be held to the tool level %q.", level)
}

// cleanFolder keeps the tools from the app's keys and the groups' messages, which they could read unasked.
func (d *Desk) cleanFolder(folder string) (string, error) {
	if folder = ExpandPath(folder); folder == "" {
		return "", lang.T("Choose a working folder for the tools.")
	}
	if (runtimes.Tools{Folder: folder}).CheckFolder() != nil {
		return "", lang.T("There is no folder %q.", folder)
	}
	folder = filepath.Clean(folder)
	for _, own := range []string{d.host.Paths.Config, d.host.Paths.Data, d.host.Paths.State} {
		if holds(folder, own) || holds(own, folder) {
			return "", lang.T("%q would give the tools this app's keys and messages. Choose a folder with only your work in it.", folder)
		}
	}
	return folder, nil
}

// holds follows links. A folder that is gone holds nothing.
func holds(outer, inner string) bool {
	outer, outerErr := filepath.EvalSymlinks(outer)
	inner, innerErr := filepath.EvalSymlinks(inner)
	between, err := filepath.Rel(outer, inner)
	return cmp.Or(outerErr, innerErr, err) == nil && filepath.IsLocal(between)
}

// ExpandPath takes a path as it is typed or pasted: with spaces or quotes around it, or with ~ for the home folder.
func ExpandPath(path string) string {
	if _, err := os.Stat(path); err == nil && filepath.IsAbs(path) {
		return path
	}
	path = strings.Trim(path, " \t\r\n\"'")
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return home + path[1:]
	}
	return path
}

// ParseLevel reads a level as people type it.
func ParseLevel(text string) (Level, error) {
	switch strings.NewReplacer("_", "", "-", "", " ", "").Replace(strings.ToLower(text)) {
	case "off", "none":
		return ToolsOff, nil
	case "readonly", "read":
		return ReadOnly, nil
	case "ask", "askfirst":
		return AskFirst, nil
	}
	return ToolsOff, lang.T("Choose one of: %s.", "off, read-only, ask")
}

// tools is what a turn gets. A task that needs tools does not go on without them.
func (d *Desk) tools(ctx context.Context, draft Draft) (tools runtimes.Tools, err error) {
	task, on := draft.Task, d.ToolsOn()
	switch {
	case task != nil && task.Level != ToolsOff && !on:
		return tools, ErrToolsOff
	case !on || (task != nil && task.Level == ToolsOff):
		return tools, nil
	}
	stored, err := d.storedSetup(draft.Agent)
	if task != nil {
		stored.Level, stored.Folder = string(task.Level), task.Folder
	}
	if err != nil || Level(stored.Level) == ToolsOff {
		return tools, err
	}
	tools.Level = Level(stored.Level)
	if tools.Folder, err = d.cleanFolder(stored.Folder); err != nil {
		return tools, err
	}
	pasted, err := d.servers(ctx, draft.Agent, stored)
	if err == nil {
		tools.Servers, err = mcpconfig.Parse([]byte(pasted))
	}
	return tools, err
}

// ErrToolsOff refuses a task's turn that needs tools.
var ErrToolsOff error = &worded{text: lang.T("This task needs tools, and tools are switched off."), cause: errToolsChanged}

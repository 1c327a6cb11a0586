package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/doctor"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/logbook"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/site"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
)

// LogLine is one entry of the log.
type LogLine = logbook.Line

// LogQuery picks lines of the log.
type LogQuery struct {
	Agent  ident.PubKey // empty for all
	Level  slog.Level
	Follow bool
	Last   int // 0 for all
}

// Logs hands over stored lines, and then, with Follow, new ones until ctx ends.
func (e *Engine) Logs(ctx context.Context, q LogQuery, each func(LogLine)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(e.life, cancel)()
	e.log.Read(ctx, func(line LogLine) bool {
		return line.Level >= q.Level && (q.Agent == "" || line.Agent == q.Agent.Short())
	}, q.Last, q.Follow, each)
	return nil
}

// Diagnostics is what the owner hands to whoever helps them. It holds no secret and no message text.
type Diagnostics struct {
	Version string   `json:"version"`
	System  string   `json:"system"`
	Paths   Paths    `json:"paths"`
	Status  Snapshot `json:"status"`
	// Details has each agent's connections and each sidecar's last output.
	Details []string  `json:"details"`
	Log     []LogLine `json:"log"`
}

// Diagnostics touches no network.
func (e *Engine) Diagnostics(ctx context.Context) Diagnostics {
	d := Diagnostics{
		Version: e.options.Version, System: runtime.GOOS + "/" + runtime.GOARCH + " " + runtime.Version(),
		Paths: e.options.Paths, Status: e.Snapshot(),
	}
	e.locked(func() {
		for _, a := range e.agents {
			for address, link := range a.relays {
				d.Details = append(d.Details, fmt.Sprintf("%s %s: connected=%t error=%v auth=%v profile=%v presence=%v",
					a.key.Short(), address, link.Conn != nil, link.Err, link.Auth, link.Profile, link.Presence))
			}
			for spec, state := range a.sidecars {
				d.Details = append(d.Details, fmt.Sprintf("%s buzz on %s: ready=%t last error=%q last output:\n%s",
					a.key.Short(), spec.sidecar.Relay, state.Ready, state.LastError.Kind, state.output))
			}
		}
	})
	slices.Sort(d.Details)
	_ = e.Logs(ctx, LogQuery{Level: slog.LevelDebug, Last: 200}, func(line LogLine) { d.Log = append(d.Log, line) })
	return d
}

func (d Diagnostics) String() string {
	var out strings.Builder
	fmt.Fprintf(&out, "Edufeed Agent %s (%s)\nconfig: %s\ndata: %s\nlogs: %s\nsite: %s\nrunning: %t\n",
		d.Version, d.System, d.Paths.Config, d.Paths.Data, d.Paths.State, d.Status.Site, d.Status.Running)
	for _, problem := range d.Status.Problems {
		fmt.Fprintf(&out, "problem %s: %s\n", problem.Code, problem.Text)
	}
	for _, row := range d.Status.Agents {
		fmt.Fprintf(&out, "\nagent %q %s\n  state=%s runtime=%q harness=%s respond_to=%s groups=%d waiting=%d turns=%d api_key=%t\n  settings=%q\n",
			row.Name, row.PubKey, row.State, row.Runtime, row.Harness, row.RespondTo, len(row.Groups), row.Waiting, row.Today.Turns, row.HasAPIKey, row.Settings)
		if row.Problem != nil {
			fmt.Fprintf(&out, "  problem %s: %s\n", row.Problem.Code, row.Problem.Text)
		}
	}
	fmt.Fprintf(&out, "\n%s\n\n", strings.Join(d.Details, "\n"))
	for _, line := range d.Log {
		fmt.Fprintln(&out, line)
	}
	return out.String()
}

// Check is one of the doctor's findings.
type Check = doctor.Check

// The results of a check.
const (
	CheckWarning = doctor.Warning
	CheckFailed  = doctor.Failed
)

// Doctor checks everything that an answer depends on, with one real model call for each agent.
// An address replaces the site's relays.
func (e *Engine) Doctor(ctx context.Context, address string) []Check {
	snapshot := e.Snapshot()
	rows := slices.DeleteFunc(snapshot.Agents, func(row Agent) bool { return (row.Site != "" && row.Site != snapshot.Site) || row.State == Removed })
	parts := []func() []Check{func() []Check { return e.checkFiles(ctx) }}
	if snapshot.Site != "" || len(rows) == 0 {
		parts = append(parts, func() []Check { return []Check{e.checkSite(ctx, snapshot.Site)} })
	}
	users := map[string][]Agent{address: rows}
	if address == "" {
		users = e.relayUsers(rows)
	}
	for _, address := range slices.Sorted(maps.Keys(users)) {
		parts = append(parts, func() []Check { return e.checkRelay(ctx, address, users[address]) })
	}
	for _, row := range rows {
		parts = append(parts, func() []Check { return []Check{e.checkModel(ctx, row)} })
	}
	return sideBySide(parts)
}

// relayUsers lists the site's relays and those of the agents' groups, each with the agents that need it.
func (e *Engine) relayUsers(rows []Agent) map[string][]Agent {
	e.mu.Lock()
	defer e.mu.Unlock()
	users := map[string][]Agent{}
	for _, address := range e.config.Site.GroupsRelays {
		users[address] = nil
	}
	for _, row := range rows {
		if a, err := e.agentLocked(row.PubKey); err == nil {
			for _, address := range relay.Strings(a.relayURLs()...) {
				users[address] = append(users[address], row)
			}
		}
	}
	return users
}

func sideBySide(parts []func() []Check) []Check {
	found := make([][]Check, len(parts))
	var running sync.WaitGroup
	for i, part := range parts {
		running.Go(func() { found[i] = part() })
	}
	running.Wait()
	return slices.Concat(found...)
}

func (e *Engine) checkFiles(ctx context.Context) []Check {
	keyErr := e.secrets.Check(ctx)
	db, dbErr := e.database()
	if dbErr == nil {
		dbErr = db.Check()
	}
	e.update(func() { _ = errors.Join(e.noteFlawLocked(keyErr), e.noteFlawLocked(dbErr)) }) // the problems below have the others
	keyring := doctor.Judge(doctor.Keyring, "", keyErr, lang.T("Keys can be stored and read."), lang.T("Then start the agents again."))
	var files []Check
	for _, problem := range e.Snapshot().Problems {
		switch {
		case problem.Code == CodeDataFile:
			files = append(files, doctor.Judge(doctor.Files, "", problem.Text, lang.Text{}, lang.T("Move it aside: edufeed-agent config --move-aside")))
		case problem.Code == CodeStorage:
			files = append(files, doctor.Judge(doctor.Files, "", problem.Text, lang.Text{}, lang.T("The app goes on by itself once it can save.")))
		case keyErr == nil:
			keyring.Result, keyring.Text, keyring.Fix = CheckWarning, problem.Text, lang.T("On a desktop, install GNOME Keyring or KWallet.")
		}
	}
	if len(files) == 0 {
		files = []Check{doctor.Judge(doctor.Files, e.options.Paths.Data, nil, lang.T("All data files can be read."), lang.Text{})}
	}
	return append(files, keyring)
}

func (e *Engine) checkSite(ctx context.Context, origin string) Check {
	var err error = lang.T("No site is set.")
	if origin != "" {
		_, err = site.Fetch(ctx, e.client, origin)
	}
	return doctor.Judge(doctor.Site, origin, err, lang.T("Agents are switched on there."), lang.T("Set the right address: edufeed-agent setup URL"))
}

func (e *Engine) checkRelay(ctx context.Context, typed string, rows []Agent) []Check {
	address, err := relay.ParseURL(typed)
	if err != nil {
		return []Check{doctor.Judge(doctor.Relay, "", err, lang.Text{}, lang.T("Use an address such as wss://groups.edufeed.org."))}
	}
	examiner := doctor.Examiner{Dialer: e.shared.Dialer, Log: e.log.Logger}
	checks, reached := examiner.Relay(ctx, address)
	if !reached {
		return checks
	}
	var parts []func() []Check
	for _, row := range rows {
		parts = append(parts, func() []Check {
			key, err := e.signingKey(ctx, row.PubKey)
			if err != nil {
				return []Check{doctor.Judge(doctor.Keyring, row.Name, err, lang.Text{}, lang.T("Make the key readable again, or remove the agent and pair a new one."))}
			}
			found, member := examiner.Agent(ctx, address, row.Name, key)
			if last := &found[len(found)-1]; !member && last.Name == doctor.Membership &&
				slices.ContainsFunc(row.Groups, func(g Group) bool { return relay.URL(g.Relay).Host() != address.Host() }) {
				last.Result = CheckWarning // its groups are elsewhere
			}
			e.locked(func() {
				if a, err := e.agentLocked(row.PubKey); err == nil && a.relays[address] != nil {
					found = append(found, doctor.Refusals(found[0].Subject, a.relays[address].Profile, a.relays[address].Presence)...)
				}
			})
			return found
		})
	}
	return append(checks, sideBySide(parts)...)
}

func (e *Engine) checkModel(ctx context.Context, row Agent) Check {
	fix := lang.T("Change its settings: edufeed-agent agent set, or agent set-key")
	if usesAdapter(row.Runtime) {
		fix = lang.T("See what is missing: edufeed-agent runtime list")
	}
	_, err := e.TestModel(ctx, row.PubKey, Change{})
	if row.Problem != nil && row.Problem.Code == CodeRuntime {
		err, fix = row.Problem.Text, lang.T("Choose another in the agent's editor on the website.")
	}
	return doctor.Judge(doctor.Model, row.Name, err, lang.T("The model answers."), fix)
}

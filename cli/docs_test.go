package cli

import (
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
)

var update = flag.Bool("update", false, "rewrite the generated pages under docs/")

const generated = "<!-- Generated. To refresh: go test ./cli -run Docs -update -->\n\n"

const commandsIntro = `# Commands

The command line does what the window does, for servers and scripts.

| Topic | Rule |
|---|---|
| 'AGENT' | A name in any letter case, an npub, or a hex key or its unique beginning |
| Output | Results go to stdout, progress and errors to stderr. Commands that list or show take '--json' |
| Exit code | 0 for success, 1 for failure, 2 for wrong usage |
| Input | Keys come from stdin, never from arguments. Nothing asks unless stdin is a terminal |
| One engine | A command runs inside the window or 'run' if one is open. Otherwise it opens the data itself and starts no agent. If the app starts or ends meanwhile, the command goes on |

From nothing to a first answer, with a local model:

'''sh
edufeed-agent setup edufeed.org
edufeed-agent run &
edufeed-agent pair      # then name and save the agent on the website
edufeed-agent agent set Lehrbot provider=openai-compatible base-url=` + settings.OllamaURL + ` model=llama3.2
edufeed-agent status
'''

In 'status --json', the 'state' of an agent is 'stopped', 'starting', 'running', 'needs-setup', 'paused', 'offline', 'failed' or 'removed'.
Its 'problem' is null, or has a 'code' for scripts and a 'text' for people. The keys of 'agent set' and 'config' are in [Settings](settings.md).
`

func commandsPage() string {
	var page strings.Builder
	page.WriteString(generated + strings.ReplaceAll(commandsIntro, "'", "`"))
	describeCommand(&page, rootCommand(&kit.App{Output: kit.Output{Out: io.Discard, Err: io.Discard}}))
	return page.String()
}

func describeCommand(page *strings.Builder, command *cobra.Command) {
	if command.Name() == "help" {
		return
	}
	if command.Name() == "completion" {
		page.WriteString("\n## `completion bash|zsh|fish|powershell`\n\nPrints the script that completes commands and agents' names.\n")
		return
	}
	if command.HasParent() && command.HasSubCommands() {
		for _, sub := range command.Commands() {
			describeCommand(page, sub)
		}
		return
	}
	command.DisableFlagsInUseLine = true
	text, _, _ := strings.Cut(command.Long, "\n\n") // the rest is a table of settings
	if text == "" {
		text = command.Short + "."
	}
	use := command.UseLine()
	if command.HasParent() {
		use = strings.TrimPrefix(use, "edufeed-agent ")
	}
	fmt.Fprintf(page, "\n## `%s`\n\n%s\n", use, text)
	gap := "\n"
	command.Flags().VisitAll(func(option *pflag.Flag) {
		if value, usage := pflag.UnquoteUsage(option); !option.Hidden {
			fmt.Fprintf(page, "%s- `%s`: %s\n", gap, strings.TrimSpace("--"+option.Name+" "+value), usage)
			gap = ""
		}
	})
	if command.Example != "" {
		fmt.Fprintf(page, "\n```sh%s\n```\n", strings.ReplaceAll("\n"+command.Example, "\n  ", "\n"))
	}
	for _, sub := range command.Commands() {
		describeCommand(page, sub)
	}
}

func settingsPage() string {
	var page strings.Builder
	page.WriteString(generated + "# Settings\n\nThe window and the command line change the same settings. An empty value restores the default.\n")
	for _, part := range []struct {
		intro string
		table settings.Table
	}{
		{"## An agent's settings\n\n`edufeed-agent agent set AGENT KEY=VALUE...` sets them. They stay on this computer. " +
			"The name, instructions, runtime and groups are set on the website.", settings.Agent},
		{"## The app's preferences\n\n`edufeed-agent config KEY=VALUE...` sets them.", settings.App},
	} {
		fmt.Fprintf(&page, "\n%s\n\n| Key | In the window | Values | Default | Meaning |\n|---|---|---|---|---|\n", part.intro)
		for _, s := range part.table {
			only := map[settings.Scope]string{settings.OwnKeyOnly: " Own API key only.", settings.SubscriptionOnly: " Claude Code and Codex only."}
			fmt.Fprintf(&page, "| `%s` | %v | %s | %s | %v%s |\n", s.Key, s.Label, allowedValues(s), s.Default, s.Help, only[s.Scope])
		}
	}
	return page.String()
}

func TestDocsAreCurrent(t *testing.T) {
	for path, want := range map[string]string{"../docs/commands.md": commandsPage(), "../docs/settings.md": settingsPage()} {
		if *update {
			if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if got, _ := os.ReadFile(path); string(got) != want {
			t.Errorf("%s is out of date. Run: go test ./cli -run Docs -update", path)
		}
	}
}

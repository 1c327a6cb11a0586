package kit

import (
	"fmt"
	"regexp"
	"strings"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
)

// NotRunning tells how to bring the agents online.
const NotRunning = "Edufeed Agent is not running, so no agent answers. To start it: edufeed-agent run"

var shellWord = regexp.MustCompile(`^[\pL\pN][\pL\pN._-]*$`)

// Handle is how to name an agent in a command that the user will paste.
func (j Job) Handle(agent engine.Agent) string {
	if found, err := j.Engine.Find(agent.Name); err == nil && found.PubKey == agent.PubKey && shellWord.MatchString(agent.Name) {
		return agent.Name
	}
	return agent.PubKey.Short()
}

// ShellQuote makes one word of a stranger's text, in a command that the user will paste.
func ShellQuote(text string) string {
	if strings.ContainsAny(text, "\"$`\\!") {
		return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	}
	return `"` + text + `"`
}

// Row prints an agent's state, and its problem with the fix.
func (j Job) Row(agent engine.Agent) {
	line, running := agent.Name, j.Engine.Snapshot().Running
	if !strings.Contains(line, agent.PubKey.Short()) {
		line += " (" + agent.PubKey.Short() + ")"
	}
	line += ": " + string(agent.State)
	if len(agent.Groups) > 0 {
		line += ", in " + groupNames(agent)
	}
	if agent.Waiting > 0 {
		line += fmt.Sprintf(", %d waiting", agent.Waiting)
	}
	j.Say("%s", line)
	if agent.Problem != nil {
		j.Say("  %s", agent.Problem.Text)
		j.Say("  Next: %s", Remedy(*agent.Problem, agent, j.Handle(agent)))
		if agent.Problem.Fix == engine.FixEditor && !running {
			j.Say("  What you change there arrives once the app runs: edufeed-agent run")
		}
	} else if agent.State == engine.Stopped && running {
		j.Say("  To start it: edufeed-agent agent start %s", j.Handle(agent))
	} else if agent.Site == "" && len(agent.Groups) == 0 {
		j.Say("  Next: %s", Remedy(engine.Problem{Fix: engine.FixGroups}, agent, j.Handle(agent)))
	}
}

func groupNames(agent engine.Agent) string {
	names := make([]string, len(agent.Groups))
	for i, group := range agent.Groups {
		if names[i] = group.Name; group.Name == "" {
			names[i] = group.ID
		}
	}
	return List(names)
}

// NextSteps prints the problems of the whole app, or else what a newcomer does next.
func (o Output) NextSteps(snapshot engine.Snapshot) {
	blocked := false
	for _, problem := range snapshot.Problems {
		o.Say("\n%s", problem.Text)
		if problem.Code != engine.CodeKeysInFile {
			blocked = true
			o.Say("  Next: %s", Remedy(problem, engine.Agent{}, ""))
		}
	}
	switch {
	case blocked || len(snapshot.Agents) > 0:
	case snapshot.Site == "":
		o.Say("No site is set. Next: edufeed-agent setup URL")
		o.Say("For an agent that needs no website: edufeed-agent agent new")
	default:
		o.Say("There is no agent yet. Next: edufeed-agent pair")
	}
}

// withRemedy adds the fix to an error that is due to an unusable file.
func (j Job) withRemedy(err error) error {
	for _, problem := range j.Engine.Snapshot().Problems {
		if err != nil && problem.Fix == engine.FixMoveAside && strings.Contains(err.Error(), problem.Target) {
			return fmt.Errorf("%w\nNext: %s", err, Remedy(problem, engine.Agent{}, ""))
		}
	}
	return err
}

// Remedy is the command line's counterpart of the button beside a problem.
func Remedy(problem engine.Problem, agent engine.Agent, handle string) string {
	switch problem.Fix {
	case engine.FixSettings:
		return settingsRemedy(problem, agent, handle)
	case engine.FixRuntimes:
		return RuntimeRemedy(string(problem.Code), problem.Target)
	case engine.FixEditor:
		return "open " + problem.Target
	case engine.FixGroups:
		if len(agent.Pending) > 0 {
			return fmt.Sprintf("ask an admin of %s to add %s", agent.Pending[0].Name, agent.PubKey.Npub())
		}
		return "edufeed-agent group join " + handle + " ADDRESS (to find one: edufeed-agent group discover RELAY)"
	case engine.FixStart, engine.FixConfirmOwner:
		return "edufeed-agent agent start " + handle
	case engine.FixDeleteKey:
		return "edufeed-agent agent remove " + handle + " --delete-key"
	case engine.FixSwitchSite:
		return "edufeed-agent setup " + problem.Target
	case engine.FixMoveAside:
		return "edufeed-agent config --move-aside"
	case engine.FixSharing:
		return fmt.Sprintf("read %s, then decide: edufeed-agent agent set %s share-subscription=on (or off)", problem.Target, handle)
	case engine.FixUseBuiltin:
		return "edufeed-agent agent set " + handle + " harness=builtin"
	}
	return "edufeed-agent doctor"
}

func settingsRemedy(problem engine.Problem, agent engine.Agent, handle string) string {
	set := "edufeed-agent agent set " + handle
	switch provider := agent.Settings.Get(settings.Provider); {
	case problem.Code == engine.CodeAPIKey:
		return "edufeed-agent agent set-key " + handle
	case problem.Code == engine.CodeBudget:
		return set + " answers-per-day=NUMBER"
	case agent.Runtime != engine.OwnKey:
		return set + " model=NAME"
	case provider == "":
		return set + " provider=NAME model=NAME (examples: edufeed-agent agent set --help)"
	case provider == "openai-compatible":
		return set + " base-url=URL model=NAME"
	}
	return set + " model=NAME"
}

// RuntimeRemedy is the command that fixes a problem of Claude Code or Codex.
func RuntimeRemedy(code, runtime string) string {
	install := "edufeed-agent runtime install " + runtime
	switch {
	case strings.HasPrefix(code, "signin:"):
		return "edufeed-agent runtime login " + runtime
	case code == string(engine.CodeNodeMissing):
		return "install Node.js, or name its folder in EDUFEED_AGENT_NODE_DIR; then: " + install
	}
	return install
}

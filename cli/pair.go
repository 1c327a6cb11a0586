package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/terminal"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/instance"
)

func (a *app) setupCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "setup [URL]", Short: "Set the Edufeed site, or show it", Args: cobra.MaximumNArgs(1),
		Long: `Sets the site. Any address on it will do. No scheme means https, or http on this computer.
Switching to another site stops the old site's agents and deletes nothing.`,
		Example: "  edufeed-agent setup edufeed.org",
	}
	yes := command.Flags().BoolP("yes", "y", false, "confirm a switch to another site")
	fromLink := command.Flags().Bool("from-link", false, "a link suggested the site: leave a switch to the user")
	command.Flag("from-link").Hidden = true
	asJSON := jsonFlag(command)
	command.RunE = a.inEngine(func(ctx context.Context, j job, args []string) error {
		err := j.setSite(ctx, args, *yes)
		if change, ok := errors.AsType[*engine.SwitchError](err); ok {
			err = j.switchSite(ctx, change, *fromLink)
		}
		snapshot := j.Engine.Snapshot()
		switch {
		case err != nil:
			return err
		case *asJSON:
			return j.json(map[string]string{"site": snapshot.Site})
		}
		j.say("%s", snapshot.Site)
		output{j.stderr, j.stderr}.nextSteps(snapshot)
		return nil
	})
	return command
}

func (j job) setSite(ctx context.Context, args []string, confirmed bool) error {
	var address string
	var err error
	switch {
	case len(args) > 0:
		address = args[0]
	case j.Engine.Snapshot().Site != "":
		return nil
	case !j.StdinTerminal:
		return usageError("No site is set. Name one: edufeed-agent setup URL")
	default:
		address, err = j.Ask(ctx, instance.Errand{Kind: askLine, Text: "Address of your Edufeed site:"})
	}
	if err == nil {
		_, err = j.Engine.SetSite(ctx, address, confirmed)
	}
	return err
}

func (j job) switchSite(ctx context.Context, change *engine.SwitchError, fromLink bool) error {
	effect := fmt.Sprintf("Switching to %s stops the agents of %s and deletes nothing.", change.To, change.From)
	advice := fmt.Sprintf("%s To confirm: edufeed-agent setup %s --yes", effect, change.To)
	if fromLink {
		j.note("%s", advice)
		return nil
	}
	if !j.StdinTerminal {
		return failure("%s", advice)
	}
	yes, err := j.confirm(ctx, effect+" Switch?")
	if err != nil {
		return err
	}
	if !yes {
		return failure("The site is still %s.", change.From)
	}
	_, err = j.Engine.SetSite(ctx, change.To, true)
	return err
}

func (a *app) pairCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "pair", Short: "Connect a new agent to your account on the site", Args: cobra.NoArgs,
		Long: `Prints a connection link as its first line, opens it in the browser and waits up to ten minutes.
Whoever uses the link owns the agent. On a terminal the link also appears as a QR code,
and you are then asked whether the person who used it is you.`,
	}
	noBrowser := command.Flags().Bool("no-browser", false, "do not open the link")
	command.RunE = a.inEngine(func(ctx context.Context, j job, _ []string) error {
		pairing, err := j.offerLink(ctx)
		if err != nil {
			return err
		}
		if !*noBrowser {
			_, _ = j.Ask(ctx, instance.Errand{Kind: openBrowser, Text: pairing.Link}) // the link is on screen anyway
		}
		agent, err := pairing.Wait()
		if err != nil {
			return err
		}
		if err := j.confirmOwner(ctx, agent, false); err != nil {
			return err
		}
		j.say("Paired agent %s with %s.", agent.PubKey.Short(), person(agent.Owner))
		if j.Engine.Snapshot().Running {
			j.note("Name and save the agent on the website. Then see what it needs: edufeed-agent status")
		} else {
			j.note("Name and save the agent on the website. Then bring it online: edufeed-agent run")
		}
		return nil
	})
	return command
}

// offerLink shows a new link, or goes on with the one that was shown before the engine changed hands.
func (j job) offerLink(ctx context.Context) (*engine.Pairing, error) {
	withQR := j.StdinTerminal && j.StdoutTerminal
	if j.Note != "" {
		pairing, err := j.Engine.ResumePairing(ctx, j.Note)
		if err != nil {
			return nil, err
		}
		if withQR {
			pairing.ShownAsQR()
		}
		j.note("The link is still valid.")
		return pairing, nil
	}
	if snapshot := j.Engine.Snapshot(); snapshot.Site == "" && len(snapshot.Problems) == 0 {
		return nil, failure("No site is set. First: edufeed-agent setup URL")
	}
	pairing, err := j.Engine.Pair(ctx)
	if err != nil {
		return nil, err
	}
	if err := j.Remember(pairing.Link); err != nil {
		return nil, err
	}
	j.say("%s", pairing.Link)
	if withQR {
		if code, err := terminal.QR(pairing.Link); err == nil { // a link too long for a code still works
			pairing.ShownAsQR()
			_, _ = io.WriteString(j.stdout, code)
		}
	}
	j.note("Open the link in a browser and confirm there. Waiting up to ten minutes; Ctrl-C cancels.")
	return pairing, nil
}

// confirmOwner asks "Is this you?" if the agent waits for that.
func (j job) confirmOwner(ctx context.Context, agent engine.Agent, yes bool) (err error) {
	if agent.Problem == nil || agent.Problem.Code != engine.CodeConfirmOwner {
		return nil
	}
	question := fmt.Sprintf("The link was used by %s. Is this you?", terminal.Line(person(agent.Owner)))
	if !yes && !j.StdinTerminal {
		return failure("%s If so: edufeed-agent agent start %s --yes", question, j.handle(agent))
	}
	if !yes {
		if yes, err = j.confirm(ctx, question); err != nil {
			return err
		}
	}
	if err := j.Engine.ConfirmOwner(ctx, agent.PubKey, yes); err != nil || yes {
		return err
	}
	return failure("The agent and its key were removed. To try again: edufeed-agent pair")
}

func person(p engine.Person) string {
	if p.Name == "" {
		return p.PubKey.Npub()
	}
	return fmt.Sprintf("%s (%s)", p.Name, p.PubKey.Npub())
}

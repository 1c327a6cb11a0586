package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/terminal"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/instance"
)

func setupCommand(a *kit.App) *cobra.Command {
	command := &cobra.Command{
		Use: "setup [URL]", Short: "Set the Edufeed site, or show it", Args: cobra.MaximumNArgs(1),
		Long: `Sets the site. Any address on it will do. No scheme means https, or http on this computer.
Switching to another site stops the old site's agents and deletes nothing.`,
		Example: "  edufeed-agent setup edufeed.org",
	}
	yes := command.Flags().BoolP("yes", "y", false, "confirm a switch to another site")
	fromLink := command.Flags().Bool("from-link", false, "a link suggested the site: leave a switch to the user")
	command.Flag("from-link").Hidden = true
	asJSON := kit.JSONFlag(command)
	command.RunE = a.InEngine(func(ctx context.Context, j kit.Job, args []string) error {
		err := setSite(ctx, j, args, *yes)
		if change, ok := errors.AsType[*engine.SwitchError](err); ok {
			err = switchSite(ctx, j, change, *fromLink)
		}
		snapshot := j.Engine.Snapshot()
		switch {
		case err != nil:
			return err
		case *asJSON:
			return j.JSON(map[string]string{"site": snapshot.Site})
		}
		j.Say("%s", snapshot.Site)
		kit.Output{Out: j.Err, Err: j.Err}.NextSteps(snapshot)
		return nil
	})
	return command
}

func setSite(ctx context.Context, j kit.Job, args []string, confirmed bool) error {
	var address string
	var err error
	switch {
	case len(args) > 0:
		address = args[0]
	case j.Engine.Snapshot().Site != "":
		return nil
	case !j.StdinTerminal:
		return kit.UsageError("No site is set. Name one: edufeed-agent setup URL")
	default:
		address, err = j.Ask(ctx, instance.Errand{Kind: kit.AskLine, Text: "Address of your Edufeed site:"})
	}
	if err == nil {
		_, err = j.Engine.SetSite(ctx, address, confirmed)
	}
	return err
}

func switchSite(ctx context.Context, j kit.Job, change *engine.SwitchError, fromLink bool) error {
	effect := fmt.Sprintf("Switching to %s stops the agents of %s and deletes nothing.", change.To, change.From)
	advice := fmt.Sprintf("%s To confirm: edufeed-agent setup %s --yes", effect, change.To)
	if fromLink {
		j.Hint("%s", advice)
		return nil
	}
	if !j.StdinTerminal {
		return kit.Failure("%s", advice)
	}
	yes, err := j.Confirm(ctx, effect+" Switch?")
	if err != nil {
		return err
	}
	if !yes {
		return kit.Failure("The site is still %s.", change.From)
	}
	_, err = j.Engine.SetSite(ctx, change.To, true)
	return err
}

func pairCommand(a *kit.App) *cobra.Command {
	command := &cobra.Command{
		Use: "pair", Short: "Connect a new agent to your account on the site", Args: cobra.NoArgs,
		Long: `Prints a connection link as its first line, opens it in the browser and waits up to ten minutes.
Whoever uses the link owns the agent. On a terminal the link also appears as a QR code,
and you are then asked whether the person who used it is you.`,
	}
	noBrowser := command.Flags().Bool("no-browser", false, "do not open the link")
	command.RunE = a.InEngine(func(ctx context.Context, j kit.Job, _ []string) error {
		pairing, err := offerLink(ctx, j)
		if err != nil {
			return err
		}
		if !*noBrowser {
			_, _ = j.Ask(ctx, instance.Errand{Kind: kit.OpenBrowser, Text: pairing.Link}) // the link is on screen anyway
		}
		agent, err := pairing.Wait()
		if err != nil {
			return err
		}
		if err := confirmOwner(ctx, j, agent, false); err != nil {
			return err
		}
		j.Say("Paired agent %s with %s.", agent.PubKey.Short(), kit.Person(agent.Owner))
		if j.Engine.Snapshot().Running {
			j.Hint("Name and save the agent on the website. Then see what it needs: edufeed-agent status")
		} else {
			j.Hint("Name and save the agent on the website. Then bring it online: edufeed-agent run")
		}
		return nil
	})
	return command
}

// offerLink shows a new link, or goes on with the one that was shown before the engine changed hands.
func offerLink(ctx context.Context, j kit.Job) (*engine.Pairing, error) {
	withQR := j.StdinTerminal && j.StdoutTerminal
	if j.Note != "" {
		pairing, err := j.Engine.ResumePairing(ctx, j.Note)
		if err != nil {
			return nil, err
		}
		if withQR {
			pairing.ShownAsQR()
		}
		j.Hint("The link is still valid.")
		return pairing, nil
	}
	if snapshot := j.Engine.Snapshot(); snapshot.Site == "" && len(snapshot.Problems) == 0 {
		return nil, kit.Failure("No site is set. First: edufeed-agent setup URL")
	}
	pairing, err := j.Engine.Pair(ctx)
	if err != nil {
		return nil, err
	}
	if err := j.Remember(pairing.Link); err != nil {
		return nil, err
	}
	j.Say("%s", pairing.Link)
	if withQR {
		if code, err := terminal.QR(pairing.Link); err == nil { // a link too long for a code still works
			pairing.ShownAsQR()
			_, _ = io.WriteString(j.Out, code)
		}
	}
	j.Hint("Open the link in a browser and confirm there. Waiting up to ten minutes; Ctrl-C cancels.")
	return pairing, nil
}

// confirmOwner asks "Is this you?" if the agent waits for that.
func confirmOwner(ctx context.Context, j kit.Job, agent engine.Agent, yes bool) (err error) {
	if agent.Problem == nil || agent.Problem.Code != engine.CodeConfirmOwner {
		return nil
	}
	question := fmt.Sprintf("The link was used by %s. Is this you?", terminal.Line(kit.Person(agent.Owner)))
	if !yes && !j.StdinTerminal {
		return kit.Failure("%s If so: edufeed-agent agent start %s --yes", question, j.Handle(agent))
	}
	if !yes {
		if yes, err = j.Confirm(ctx, question); err != nil {
			return err
		}
	}
	if err := j.Engine.ConfirmOwner(ctx, agent.PubKey, yes); err != nil || yes {
		return err
	}
	return kit.Failure("The agent and its key were removed. To try again: edufeed-agent pair")
}

package cli

import (
	"context"
	"errors"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/terminal"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/demo"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/instance"
)

const linkScheme = "edufeed-agent:"

func launchCommand(a *kit.App) *cobra.Command {
	var launch instance.Launch
	return &cobra.Command{
		Use:   "edufeed-agent [edufeed-agent://setup?app=URL]",
		Short: "Open or raise the window",
		Long: `Edufeed Agent answers questions in your Edufeed groups from this computer.
Without a command it opens or raises the window.`,
		Example: `  edufeed-agent demo               # try it, with no site, account or key
  edufeed-agent setup edufeed.org  # choose the site
  edufeed-agent pair               # connect a new agent
  edufeed-agent run                # answer questions, without a window
  edufeed-agent status             # see what each agent still needs`,
		SuggestionsMinimumDistance: 2,
		Args: func(command *cobra.Command, args []string) (err error) {
			switch {
			case len(args) == 1 && strings.HasPrefix(strings.ToLower(args[0]), linkScheme):
				launch.Site, err = siteInLink(args[0])
			case len(args) > 0:
				err = needsSubcommand(command, args)
			}
			return err
		},
		RunE: func(command *cobra.Command, _ []string) error { return openWindow(command.Context(), a, launch) },
	}
}

func toggleCommand(a *kit.App) *cobra.Command {
	return &cobra.Command{
		Use: "toggle", Short: "Show or hide the window", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return openWindow(command.Context(), a, instance.Launch{Toggle: true})
		},
	}
}

// siteInLink reads edufeed-agent://setup?app=URL.
func siteInLink(text string) (string, error) {
	link, err := url.Parse(strings.TrimSpace(text))
	if err == nil && strings.EqualFold(strings.Trim(link.Host+link.Path+link.Opaque, "/"), "setup") {
		if site := strings.TrimSpace(link.Query().Get("app")); site != "" {
			return site, nil
		}
	}
	return "", errors.New("the link should look like edufeed-agent://setup?app=https://edufeed.org")
}

func canShowWindow(a *kit.App) bool { return a.Window != nil && terminal.HasDisplay() }

func openWindow(ctx context.Context, a *kit.App, launch instance.Launch) error {
	in := a.Instance(nil)
	holder, err := in.Announce(ctx, launch)
	switch {
	case err != nil && !canShowWindow(a): // a window would show the error
		return err
	case holder == instance.Window:
		return nil
	case launch.Site != "" && (holder == instance.Headless || !canShowWindow(a)):
		return a.Forward(ctx, a.Out, "setup", "--from-link", "--", launch.Site)
	case canShowWindow(a):
		return in.OpenWindow(ctx, launch, a.Window)
	case holder == instance.Headless:
		return kit.Failure("%v To see its agents: edufeed-agent status", &instance.BusyError{Role: holder})
	case a.Window == nil:
		return kit.Failure("This build has no window. To answer questions without one: edufeed-agent run\nAll commands: edufeed-agent --help")
	}
	return kit.Failure("There is no display for the window. To answer questions without one: edufeed-agent run\nAll commands: edufeed-agent --help")
}

func demoCommand(a *kit.App) *cobra.Command {
	command := &cobra.Command{
		Use: "demo", Short: "Try the app with a practice site and group on this computer", Args: cobra.NoArgs,
		Long: `Starts a practice site and group on this computer, in a temporary data directory.
It needs no account or key, and leaves your own agents alone.`,
	}
	headless := command.Flags().Bool("headless", false, "pair an agent and chat with it on stdin and stdout")
	command.RunE = func(command *cobra.Command, _ []string) error {
		practice, err := demo.Start(command.Context(), demo.Options{Version: a.Version})
		if err != nil {
			return err
		}
		return errors.Join(showDemo(command.Context(), a, practice, *headless), practice.Close())
	}
	return command
}

func showDemo(ctx context.Context, a *kit.App, practice *demo.Demo, headless bool) error {
	if !headless && canShowWindow(a) {
		a.Hint("The practice site is at %s", practice.URL)
		return a.Window(ctx, instance.Desktop{
			Version: a.Version, Engine: practice.Engine, PracticeURL: practice.URL,
			TakeOver: func(context.Context) (*engine.Engine, error) { return practice.Engine, nil },
		})
	}
	if err := practice.Chat(ctx, os.Stdin, terminal.Safe(a.Out), terminal.Safe(a.Err)); ctx.Err() == nil {
		return err
	}
	return nil
}

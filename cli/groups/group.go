// Package groups has the commands for an agent's groups: joining, speaking, reading, follows and suggestions.
package groups

import (
	"cmp"
	"context"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
)

// GroupCommand is `group`.
func GroupCommand(a *kit.App) *cobra.Command {
	command := &cobra.Command{
		Use: "group", Short: "Find, join and leave groups, speak in them and read them",
		Long: `GROUP is the id or name of one of the agent's groups, or an address: host'id, ws://host:port/path'id,
a bare host for its group "_", an naddr, or the link to a group on an Edufeed site.
Where it is in brackets, it can be left out for an agent with one group.`,
	}
	a.AddAgentCommands(command,
		groupJoin(a), groupLeave(a), groupList(a), groupInfo(a), groupSay(a), groupSet(a),
		groupMute(a, "mute", "Silence an agent in one group; questions asked meanwhile are skipped", true),
		groupMute(a, "unmute", "Let a muted agent speak again", false),
		groupHistory(a), groupExport(a), groupStats(a),
	)
	command.AddCommand(groupDiscover(a))
	return command
}

// seat is an agent in one of its groups.
type seat struct {
	agent engine.Agent
	group engine.Group
}

// inGroup is OnAgent for a command whose second argument, if there is one, is one of the agent's groups.
func inGroup(a *kit.App, work func(ctx context.Context, j kit.Job, s seat, rest []string) error) kit.RunFunc {
	return a.OnAgent(func(ctx context.Context, j kit.Job, agent engine.Agent, rest []string) error {
		named := min(len(rest), 1)
		group, err := findGroup(ctx, j, agent, rest[:named])
		if err != nil {
			return err
		}
		return work(ctx, j, seat{agent, group}, rest[named:])
	})
}

// findGroup takes one argument or none. While the app is closed, the website may have added groups.
func findGroup(ctx context.Context, j kit.Job, agent engine.Agent, named []string) (engine.Group, error) {
	group, err := j.Engine.FindGroup(agent.PubKey, strings.Join(named, ""))
	if err != nil && agent.Site != "" {
		_, _, _ = j.Engine.Groups(ctx, agent.PubKey) // the second look tells
		return j.Engine.FindGroup(agent.PubKey, strings.Join(named, ""))
	}
	return group, err
}

func groupDiscover(a *kit.App) *cobra.Command {
	command := &cobra.Command{
		Use: "discover RELAY [QUERY]", Short: "List a relay's groups, or search their names and descriptions", Args: cobra.MinimumNArgs(1),
		Example: "  edufeed-agent group discover groups.example.org philosophy",
	}
	asJSON := kit.JSONFlag(command)
	command.RunE = a.InEngine(func(ctx context.Context, j kit.Job, args []string) error {
		groups, err := j.Engine.Discover(ctx, args[0], strings.Join(args[1:], " "))
		switch {
		case err != nil:
			return err
		case *asJSON:
			return j.JSON(groups)
		case len(groups) == 0:
			j.Hint("No group was found. A relay does not list its hidden groups.")
		}
		j.Table(func(t kit.Output) {
			for _, group := range groups {
				t.Say("%s\t%s\t%s\t%.80s", group.Name, group.Place(), flagsOf(group), group.About)
			}
		})
		return nil
	})
	return command
}

func flagsOf(group engine.GroupInfo) string {
	var flags []string
	for _, flag := range group.Flags {
		flags = append(flags, string(flag))
	}
	return cmp.Or(kit.List(flags), "open")
}

func groupJoin(a *kit.App) *cobra.Command {
	command := &cobra.Command{
		Use: "join AGENT GROUP", Short: "Ask to join a group", Args: cobra.ExactArgs(2),
		Long: `Asks to join a group, and reports member, pending or refused (exit code 1). A pending request
takes effect by itself when an admin grants it. An invite code follows any address as ?invite=CODE.`,
		Example: `  edufeed-agent group join Sokrates "groups.example.org'philosophy"
  edufeed-agent group join Sokrates "naddr1…?invite=CODE"`,
	}
	asJSON := kit.JSONFlag(command)
	command.RunE = a.OnAgent(func(ctx context.Context, j kit.Job, agent engine.Agent, rest []string) error {
		joined, err := j.Engine.Join(ctx, agent.PubKey, rest[0])
		if err == nil && *asJSON {
			err, j.Out = j.JSON(joined), io.Discard
		}
		if err != nil {
			return err
		}
		return reportJoin(j.Output, agent, joined)
	})
	return command
}

func reportJoin(o kit.Output, agent engine.Agent, joined engine.Joined) error {
	switch joined.Membership {
	case engine.Member:
		o.Say("%s is a member of %s (%s).", agent.Name, joined.Name, joined.Place())
	case engine.Pending:
		o.Say("The request to join %s is pending. It takes effect when an admin adds %s (%s).", joined.Name, agent.Name, agent.PubKey.Npub())
		if joined.Reason != "" {
			o.Say("The relay says: %s", joined.Reason)
		}
	default:
		return kit.Failure("The request to join %s was refused. The relay says: %q", joined.Name, joined.Reason)
	}
	return nil
}

// JoinAll asks to join each group, and goes on after a failure.
func JoinAll(ctx context.Context, j kit.Job, agent engine.Agent, groups []engine.Group) (failures []error) {
	for _, group := range groups {
		joined, err := j.Engine.Join(ctx, agent.PubKey, group.Place())
		if err == nil {
			err = reportJoin(j.Output, agent, joined)
		}
		if err != nil {
			failures = append(failures, errors.New(group.Name+": "+err.Error()))
		}
	}
	return failures
}

func groupLeave(a *kit.App) *cobra.Command {
	return &cobra.Command{
		Use: "leave AGENT GROUP", Short: "Leave a group, and erase the agent's copy of its messages", Args: cobra.ExactArgs(2),
		RunE: a.OnAgent(func(ctx context.Context, j kit.Job, agent engine.Agent, rest []string) error {
			group, err := findGroup(ctx, j, agent, rest)
			if err != nil {
				// Its relay may still list the agent, after a leave that did not get through.
				info, _ := j.Engine.GroupInfo(ctx, agent.PubKey, rest[0])
				if group = info.Group; info.Membership != engine.Member {
					return err
				}
			}
			if err := j.Engine.Leave(ctx, agent.PubKey, group); err != nil {
				return err
			}
			j.Say("%s has left %s.", agent.Name, group.Name)
			return nil
		}),
	}
}

func groupList(a *kit.App) *cobra.Command {
	command := &cobra.Command{Use: "list AGENT", Short: "List an agent's groups and pending requests", Args: cobra.ExactArgs(1)}
	asJSON := kit.JSONFlag(command)
	command.RunE = a.OnAgent(func(ctx context.Context, j kit.Job, agent engine.Agent, _ []string) error {
		groups, fresh, err := j.Engine.Groups(ctx, agent.PubKey)
		if err != nil {
			return err
		}
		if noteStale(j.Output, fresh); *asJSON {
			return j.JSON(groups)
		}
		if len(groups) == 0 {
			j.Hint("%s is in no group. To find one: edufeed-agent group discover RELAY", agent.Name)
		}
		j.Table(func(t kit.Output) {
			for _, group := range groups {
				t.Say("%s\t%s\t%s\t%s", group.Name, group.Place(), group.Membership, speaking(group.Group))
			}
		})
		return nil
	})
	return command
}

const rateKey = "response-rate"

func speaking(group engine.Group) string {
	rate := rateKey + "=" + cmp.Or(string(group.Rate), engine.Rates()[0].Value)
	if group.Muted {
		return "muted, " + rate
	}
	return rate
}

func groupInfo(a *kit.App) *cobra.Command {
	command := &cobra.Command{
		Use: "info AGENT [GROUP]", Short: "Show a group's description, flags and admins, and whether the agent is in it", Args: cobra.RangeArgs(1, 2),
	}
	asJSON := kit.JSONFlag(command)
	command.RunE = a.OnAgent(func(ctx context.Context, j kit.Job, agent engine.Agent, rest []string) error {
		info, err := j.Engine.GroupInfo(ctx, agent.PubKey, strings.Join(rest, ""))
		if err != nil {
			return err
		}
		if *asJSON {
			return j.JSON(info)
		}
		j.Table(func(t kit.Output) {
			t.Say("Name\t%s\nAbout\t%s\nFlags\t%s", info.Name, info.About, flagsOf(info))
			t.Say("Address\t%s\n\t%s", info.Place(), info.Address)
			for _, admin := range info.Admins {
				t.Say("Admin\t%s", kit.Person(admin))
			}
			if info.Members > 0 {
				t.Say("Members\t%s", info.Members)
			}
			if t.Say("Membership\t%s", info.Membership); info.Membership != engine.Outside {
				t.Say("Speaking\t%s", speaking(info.Group))
			}
		})
		return nil
	})
	return command
}

func groupSay(a *kit.App) *cobra.Command {
	var text string
	command := &cobra.Command{
		Use: "say AGENT GROUP TEXT", Short: "Post a message in the agent's name; TEXT - is read from stdin",
		Args: cobra.MatchAll(cobra.MinimumNArgs(3), func(_ *cobra.Command, args []string) error {
			words, literal := args[2:], args[2] == "--"
			if literal {
				words = words[1:]
			}
			if text = strings.Join(words, " "); !literal && slices.ContainsFunc(words, regexp.MustCompile(`^(-h|--[a-z][a-z-]*(=.*)?)$`).MatchString) {
				return errors.New("a word of the text looks like a flag; to post it, put -- before the text")
			}
			return nil
		}),
		RunE: inGroup(a, func(ctx context.Context, j kit.Job, s seat, _ []string) error {
			text, err := j.Text(ctx, text)
			if err != nil {
				return err
			}
			return j.Once(ctx, "See with `group history` whether the message arrived.", func(ctx context.Context) error {
				err := j.Engine.Say(ctx, s.agent.PubKey, s.group, text)
				if err == nil {
					j.Say("Posted in %s.", s.group.Name)
				}
				return err
			})
		}),
	}
	command.Flags().SetInterspersed(false) // the text may start with a hyphen
	return command
}

func groupMute(a *kit.App, verb, short string, muted bool) *cobra.Command {
	return &cobra.Command{
		Use: verb + " AGENT [GROUP]", Short: short, Args: cobra.RangeArgs(1, 2),
		RunE: inGroup(a, func(_ context.Context, j kit.Job, s seat, _ []string) error {
			err := j.Engine.Mute(s.agent.PubKey, s.group, muted)
			if err == nil {
				j.Say("%s is %sd in %s.", s.agent.Name, verb, s.group.Name)
			}
			return err
		}),
	}
}

func groupSet(a *kit.App) *cobra.Command {
	var rate engine.Rate
	set := inGroup(a, func(_ context.Context, j kit.Job, s seat, _ []string) error {
		err := j.Engine.SetRate(s.agent.PubKey, s.group, rate)
		if s.group.Rate = rate; err == nil {
			j.Say("%s in %s: %s", s.agent.Name, s.group.Name, speaking(s.group))
		}
		return err
	})
	return &cobra.Command{
		Use: "set AGENT [GROUP] response-rate=RATE", Short: "Set how readily an agent joins in unasked",
		Long: `RATE is mentions (the default: the agent speaks only when asked), low, medium or high.
At the last three it may join in after a pause in the talk, within its budgets.`,
		Args: cobra.MatchAll(cobra.RangeArgs(2, 3), func(_ *cobra.Command, args []string) (err error) {
			key, value, found := strings.Cut(args[len(args)-1], "=")
			if !found || !strings.EqualFold(strings.TrimSpace(key), rateKey) {
				return errors.New("the one setting of a group is response-rate=mentions|low|medium|high")
			}
			rate, err = engine.ParseRate(value)
			return err
		}),
		RunE: func(command *cobra.Command, args []string) error { return set(command, args[:len(args)-1]) },
	}
}

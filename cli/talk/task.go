package talk

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/live"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/private"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/tasks"
)

// TaskCommand is `task`.
func TaskCommand(a *kit.App) *cobra.Command {
	command := &cobra.Command{
		Use: "task", Short: "Give an agent longer work, in steps and within a budget",
		Long: "TASK is the number that \"task new\" prints. Every step is a private turn; nothing is posted.",
	}
	a.AddAgentCommands(command, taskNew(a), taskList(a))
	command.AddCommand(taskPlan(a), taskStep(a), taskRun(a), taskShow(a),
		taskAction(a, "pause", "Stop a task, which \"task run\" takes up again", (*tasks.Board).Pause),
		taskAction(a, "remove", "Stop a task and erase it", (*tasks.Board).Delete))
	return kit.TakesText(command)
}

// onTask is inEngine for a command whose first argument is a task.
func onTask(a *kit.App, work func(ctx context.Context, j kit.Job, id tasks.ID, rest []string) error) kit.RunFunc {
	return a.InEngine(func(ctx context.Context, j kit.Job, args []string) error {
		id, err := strconv.ParseInt(strings.Trim(args[0], "# \r\n"), 10, 64)
		if err != nil {
			return kit.UsageError("%q is not a task's number. To see them: edufeed-agent task list", args[0])
		}
		return work(ctx, j, tasks.ID(id), args[1:])
	})
}

// budgetFlags returns what the flags change about a budget.
func budgetFlags(command *cobra.Command, defaults tasks.Amount) func() (tasks.Amount, error) {
	flags := command.Flags()
	turns := flags.Int("turns", defaults.Turns, "the task's budget of turns, the plan included")
	tokens := flags.Int64("tokens", defaults.Tokens, "the task's budget of tokens, read and written")
	minutes := flags.Float64("minutes", defaults.Time.Minutes(), "the task's budget of working time")
	return func() (tasks.Amount, error) {
		budget := tasks.Amount{Turns: *turns, Tokens: *tokens, Time: time.Duration(min(*minutes, 1e6) * float64(time.Minute))}
		return budget, errors.Join(positive(command, "turns", *turns > 0), positive(command, "tokens", *tokens > 0), positive(command, "minutes", budget.Time > 0))
	}
}

func positive(command *cobra.Command, flag string, ok bool) error {
	if ok || !command.Flags().Changed(flag) {
		return nil
	}
	return kit.UsageError("--%s must be above zero", flag)
}

func taskNew(a *kit.App) *cobra.Command {
	command := &cobra.Command{
		Use: "new AGENT GOAL", Short: "Make a task and print its number", Args: cobra.MinimumNArgs(2),
		Long:    "With a folder and no level, the task may only read there. With neither, it has no tools. GOAL - is read from stdin.",
		Example: `  edufeed-agent task new Lehrbot "Write a quiz for each worksheet" --folder ~/Lessons --level ask --minutes 15`,
	}
	asJSON, budget := kit.JSONFlag(command), budgetFlags(command, tasks.DefaultBudget())
	level, folder := toolFlags(command)
	steps := command.Flags().StringArray("step", nil, "a step, instead of the model's plan; may be repeated; - reads one in each line from stdin")
	command.RunE = a.OnAgent(func(ctx context.Context, j kit.Job, agent engine.Agent, goal []string) (err error) {
		draft := tasks.Draft{Agent: agent.PubKey, Level: private.Level(*level), Folder: j.Path(*folder)}
		if draft.Folder != "" && !command.Flags().Changed("level") {
			draft.Level = private.ReadOnly
		}
		if draft.Budget, err = budget(); err != nil {
			return err
		}
		if draft.Goal, err = j.Text(ctx, goal...); err != nil {
			return err
		}
		if draft.Steps, err = j.Text(ctx, strings.Join(*steps, "\n")); err != nil {
			return err
		}
		task, err := j.Engine.Tasks().New(ctx, draft)
		if err != nil {
			return err
		}
		if remindOfSwitch(j, task.Level); *asJSON {
			return j.JSON(task)
		}
		j.Say("%s", task.ID)
		j.Hint("Next: edufeed-agent task run %s", task.ID)
		return nil
	})
	return command
}

func taskPlan(a *kit.App) *cobra.Command {
	command := &cobra.Command{
		Use: "plan TASK [STEP…]", Short: "Have the model split the goal into steps, or list them yourself", Args: cobra.MinimumNArgs(1),
		Long: "Your steps replace those that are not finished; - reads one in each line from stdin. A task that has steps keeps them otherwise.",
	}
	asJSON := kit.JSONFlag(command)
	command.RunE = onTask(a, func(ctx context.Context, j kit.Job, id tasks.ID, steps []string) error {
		board := j.Engine.Tasks()
		task, err := board.Show(id)
		if len(steps) > 0 && err == nil {
			var list string
			if list, err = j.Text(ctx, strings.Join(steps, "\n")); err == nil {
				err = board.SetSteps(id, list)
			}
		} else if len(task.Steps) == 0 && err == nil {
			_, err = attend(ctx, j, id, true, func() (*tasks.Run, error) { return board.Plan(id) })
		}
		if err == nil {
			task, err = board.Show(id)
		}
		switch {
		case err != nil:
			return err
		case len(task.Steps) == 0:
			return task.Why
		case *asJSON:
			return j.JSON(task)
		}
		for _, step := range task.Steps {
			j.Say("%s. %s", step.Number, step.Text)
		}
		return nil
	})
	return command
}

func taskStep(a *kit.App) *cobra.Command {
	return working(a, &cobra.Command{Use: "step TASK", Short: "Work on a task's next step"}, new(1))
}

func taskRun(a *kit.App) *cobra.Command {
	command := &cobra.Command{
		Use: "run TASK", Short: "Work on a task until it is done or its budget is used up",
		Long: `Plans first if the task has no steps. Ctrl-C pauses it. A finished step is never repeated.
The exit code is 1 if the task stops early; the budget flags then let it go on.`,
	}
	return working(a, command, command.Flags().Int("max-steps", 0, "pause after this many steps"))
}

func working(a *kit.App, command *cobra.Command, maxSteps *int) *cobra.Command {
	asJSON, budget := kit.JSONFlag(command), budgetFlags(command, tasks.Amount{})
	command.Args = cobra.ExactArgs(1)
	command.RunE = onTask(a, func(ctx context.Context, j kit.Job, id tasks.ID, _ []string) error {
		board := j.Engine.Tasks()
		change, err := budget()
		if err = errors.Join(err, positive(command, "max-steps", *maxSteps > 0)); err != nil {
			return err
		}
		if err := board.SetBudget(id, change); err != nil {
			return err
		}
		task, err := attend(ctx, j, id, *asJSON, func() (*tasks.Run, error) { return board.Start(id, *maxSteps) })
		if err == nil && *asJSON {
			err = j.JSON(task)
		}
		switch {
		case err != nil:
			return err
		case task.State == tasks.OutOfBudget:
			return kit.Failure("%v\nTo go on, raise it: edufeed-agent task run %d --turns N --tokens N --minutes N", task.Why, id)
		case !task.AsAsked:
			remindOfSwitch(j, task.Level)
			return task.Why
		}
		j.Hint("%s", task.Why)
		return nil
	})
	return command
}

// attend follows a run to its end. After a handover it goes on with the same run, under the same limit.
func attend(ctx context.Context, j kit.Job, id tasks.ID, quiet bool, start func() (*tasks.Run, error)) (tasks.Task, error) {
	board := j.Engine.Tasks()
	if j.Note != "" {
		j.Hint("The app started or ended meanwhile. The task goes on.")
		start = func() (*tasks.Run, error) { return board.Continue(id) }
	}
	run, err := start()
	if err != nil {
		return tasks.Task{}, err
	}
	_ = j.Remember("begun") // a caller that is gone cancels the command
	printer := newPrinter(ctx, j, quiet)
	defer printer.Close()
	for i := 0; ctx.Err() == nil; i++ {
		event, found := run.Event(ctx, i)
		if !found {
			break
		}
		if turn := event.Turn; turn == nil {
			j.Hint("%s", event.Why)
		} else if step := turn.Progress().Step; step == 0 {
			j.Hint("Planning…")
		} else if task, err := board.Show(id); err == nil && step <= len(task.Steps) {
			j.Hint("Step %s of %s: %s", step, len(task.Steps), task.Steps[step-1].Text)
			printer.Follow(turn)
		}
	}
	if cause := context.Cause(ctx); errors.Is(cause, engine.ErrHandover) {
		return tasks.Task{}, cause
	} else if cause != nil {
		return tasks.Task{}, errors.Join(cause, board.Pause(id))
	}
	task, err := run.Wait()
	if task.State == tasks.Interrupted {
		err = awaitHandover(ctx, private.ErrLeaving)
	}
	return task, err
}

func taskAction(a *kit.App, verb, short string, act func(*tasks.Board, tasks.ID) error) *cobra.Command {
	return &cobra.Command{
		Use: verb + " TASK", Short: short, Args: cobra.ExactArgs(1),
		RunE: onTask(a, func(_ context.Context, j kit.Job, id tasks.ID, _ []string) error { return act(j.Engine.Tasks(), id) }),
	}
}

func taskList(a *kit.App) *cobra.Command {
	command := &cobra.Command{Use: "list [AGENT]", Short: "List the tasks, newest first", Args: cobra.MaximumNArgs(1)}
	asJSON := kit.JSONFlag(command)
	command.RunE = a.InEngine(func(_ context.Context, j kit.Job, args []string) (err error) {
		var agent engine.Agent
		if len(args) > 0 {
			if agent, err = j.Engine.Find(args[0]); err != nil {
				return err
			}
		}
		all, err := j.Engine.Tasks().List(agent.PubKey)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return j.JSON(all)
		case len(all) == 0:
			j.Hint("There are no tasks. To make one: edufeed-agent task new AGENT GOAL")
			return nil
		}
		j.Table(func(o kit.Output) {
			o.Say("TASK\tAGENT\tSTATE\tSTEPS\tGOAL")
			for _, task := range all {
				agent, _ := j.Engine.Find(string(task.Agent)) // its tasks go with it
				o.Say("%s\t%s\t%s\t%s/%s\t%s", task.ID, agent.Name, task.State, task.Done, len(task.Steps), private.Title(task.Goal))
			}
		})
		return nil
	})
	return command
}

func taskShow(a *kit.App) *cobra.Command {
	command := &cobra.Command{Use: "show TASK", Short: "Show a task's steps, results, usage and log", Args: cobra.ExactArgs(1)}
	asJSON := kit.JSONFlag(command)
	command.RunE = onTask(a, func(_ context.Context, j kit.Job, id tasks.ID, _ []string) error {
		task, err := j.Engine.Tasks().Show(id)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return j.JSON(task)
		}
		return live.PrintTask(j.Out, task)
	})
	return command
}

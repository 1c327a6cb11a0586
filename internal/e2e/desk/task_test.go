package desk

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/tasks"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/turntest"
)

func (o owner) mustHaveAsked(steps string) {
	o.t.Helper()
	if got := o.stepsAsked(); got != steps {
		o.t.Fatalf("the model was asked for %q, want %q", got, steps)
	}
}

func TestATaskIsPlannedAndDoneStepByStep(t *testing.T) {
	o := newOwner(t)
	o.model.SetScript(worker(""))
	id := o.newTask()
	for range 2 {
		if plan := o.Must("task", "plan", id); plan != "1. Read\n2. Write\n3. Check\n" {
			t.Errorf("the plan is %q", plan)
		}
	}
	o.expect(o.Run("task", "step", id), 0, "Step 1 of 3: Read", "Result 1")
	o.expect(o.Run("task", "run", id, "--max-steps", "1"), 0, "Result 2")
	if !strings.Contains(o.last().Prompt, "Result 1") {
		t.Errorf("step 2 does not know of step 1: %s", o.last().Prompt)
	}
	o.expect(o.Run("task", "list"), 0, "Tutor", "paused", "2/3")
	o.expect(o.RunWithInput("- Proofread\r\n\r\n- Print\r\n", "task", "plan", id, "-"), 0, "2. Write\n3. Proofread\n4. Print\n")
	for range 2 {
		o.expect(o.Run("task", "run", id), 0, "All steps are finished.")
	}
	o.mustHaveAsked("plan 1 2 3 4")
	if task := o.task(id); task.State != tasks.Done || task.Used.Turns != 5 || task.Used.Tokens != 75 || task.Steps[3].Result != "Result 4" {
		t.Errorf("%+v", task)
	}
	o.expect(o.Run("task", "show", id), 0, "5 of 20 turns", "4. [done] Print", "Step 4 is finished.")
	o.Must("task", "remove", id)
	o.expect(o.Run("task", "run", id), 1, "There is no task")
	o.expect(o.Run("task", "show", "seven"), 2)
	o.expect(o.Run("task", "new", "Tutor", "Goal", "--turns", "0"), 2, "--turns")
	o.expect(o.Run("task", "new", "Tutor", "Goal", "--minutes", "NaN"), 2, "--minutes")
}

// stopsAtItsTokens expects a model that reports 15 tokens for each turn.
func (o owner) stopsAtItsTokens() {
	o.t.Helper()
	o.model.SetScript(worker(""))
	id := o.newTask("--tokens", "25")
	o.expect(o.Run("task", "run", id), 1, "the budget for tokens (25) is used up")
	if task := o.task(id); task.State != tasks.OutOfBudget || task.Done != 1 || task.Used.Turns != 2 {
		o.t.Errorf("%+v", task)
	}
}

func TestATaskStopsAtEachBudgetAndSaysWhich(t *testing.T) {
	o := newOwner(t)
	o.model.SetScript(worker(""))
	id := o.newTask("--turns", "2")
	for range 2 {
		o.expect(o.Run("task", "run", id), 1, "the budget for turns (2) is used up")
	}
	o.expect(o.Run("task", "run", id, "--turns", "4"), 0, "All steps are finished.")
	o.mustHaveAsked("plan 1 2 3")

	o.stopsAtItsTokens()

	o.model.SetScript(worker("1"))
	id = o.newTask("--minutes", "0.005", "--step", "Think")
	o.expect(o.Run("task", "run", id), 1, "the budget for minutes (0.005) is used up")
	o.wait("the model call to end", func() bool { return o.open.Load() == 0 })

	// A step that calls tools without end is cut short within the turn.
	o.model.SetScript(modelmock.Always(modelmock.Call("list", `{"path":"."}`)))
	id = o.newTask("--tokens", "40", "--step", "Look", "--folder", turntest.Folder(t))
	o.expect(o.Run("task", "run", id), 1, "tools are switched off", "config tools=on")
	o.Must("config", "tools=on")
	o.expect(o.Run("task", "run", id), 1, "the budget for tokens (40) is used up")
	if task := o.task(id); task.Done != 0 || task.Used.Tokens != 45 {
		t.Errorf("%+v", task)
	}
}

// survivesAKill kills the process that holds the engine in the middle of step 2.
func (o owner) survivesAKill() {
	o.t.Helper()
	o.model.SetScript(worker("2"))
	id, before := o.newTask(), len(o.model.Requests())
	run := o.Start("task", "run", id)
	run.WaitOutput("Halfway")
	run.Kill()
	if task := o.task(id); task.State != tasks.Interrupted || task.Done != 1 || task.Used.Turns != 3 {
		o.t.Fatalf("after the kill: %+v", task)
	}
	o.model.SetScript(worker(""))
	o.expect(o.Run("task", "run", id), 0, "Result 2", "Result 3")
	if steps := strings.Fields(o.stepsAsked())[before:]; strings.Join(steps, " ") != "plan 1 2 2 3" {
		o.t.Errorf("the model was asked for %v", steps)
	}
}

func TestAKilledTaskGoesOnWithoutRepeatingAFinishedStep(t *testing.T) {
	o := newOwner(t)
	o.survivesAKill()
	if again := o.model.Requests()[3].Prompt; !strings.Contains(again, "was cut short") {
		t.Errorf("the second attempt is not told of the first: %s", again)
	}
}

func TestTheAppResumesATaskUnderItsLimitButNotAPausedOne(t *testing.T) {
	o := newOwner(t)
	o.model.SetScript(worker("2"))
	app := o.StartEngine()
	pausedID := o.newTask()
	run := o.Start("task", "run", pausedID)
	run.WaitOutput("Halfway")
	o.expect(run.Interrupt(), 1, "Cancelled.")

	id := o.newTask()
	o.Start("task", "run", id, "--max-steps", "2").WaitOutput("Halfway")
	app.Kill()
	o.model.SetScript(worker(""))
	o.StartEngine()
	o.wait("step 2", func() bool { return o.task(id).State == tasks.Paused })
	o.mustHaveAsked("plan 1 2 plan 1 2 2")
	if task := o.task(pausedID); task.State != tasks.Paused || task.Done != 1 {
		t.Errorf("%+v", task)
	}
}

func TestATaskMovesWithTheEngine(t *testing.T) {
	o := newOwner(t)
	o.model.SetScript(worker("2"))
	run := o.Start("task", "run", o.newTask(), "--max-steps", "2")
	run.WaitOutput("Halfway")
	o.model.SetScript(worker(""))
	o.StartEngine()
	o.expect(run.Wait(), 0, "The task goes on.", "Step 2 is finished.")
	o.mustHaveAsked("plan 1 2 2")
}

func TestAFailedTurnStopsTheTaskAndSaysWhy(t *testing.T) {
	t.Parallel()
	o := newOwner(t)
	id := o.newTask()
	o.expect(o.Run("task", "plan", id), 1, "no usable list of steps")
	o.Must("task", "plan", id, "Read", "Write")
	o.model.SetScript(modelmock.Always(modelmock.Reply{Status: http.StatusInternalServerError}))
	o.expect(o.Run("task", "run", id), 1, "has trouble at the moment")
	o.mustHaveAsked("plan 1 1 1 1")
	if task := o.task(id); task.State != tasks.Failed || task.Done != 0 {
		t.Errorf("%+v", task)
	}
	o.model.SetScript(worker(""))
	o.expect(o.Run("task", "run", id), 0, "Result 1", "Result 2")
}

func limited(seconds string) modelmock.Reply {
	return modelmock.Reply{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {seconds}}}
}

func TestATaskOutlastsPassingFailures(t *testing.T) {
	t.Parallel()
	o := newOwner(t)
	troubles := map[int]modelmock.Reply{
		1: {Status: http.StatusBadGateway}, 3: limited("2"), 5: {Text: "Half", End: modelmock.Broken}, 7: {Status: http.StatusServiceUnavailable},
	}
	var limitEnds atomic.Pointer[time.Time]
	o.model.SetScript(func(request modelmock.Request) modelmock.Reply {
		if request.Number == 3 {
			limitEnds.Store(new(time.Now().Add(2 * time.Second)))
		} else if request.Number == 4 && time.Now().Before(*limitEnds.Load()) {
			t.Error("the task did not wait as long as the provider asked")
		}
		if trouble, due := troubles[request.Number]; due {
			return trouble
		}
		return worker("")(request)
	})
	o.expect(o.Run("task", "run", o.newTask()), 0, "Next attempt in 2 s", "All steps are finished.")
	o.mustHaveAsked("plan plan 1 1 2 2 3 3")
}

func TestATaskTriesAgainOnlyWhereThatCanHelp(t *testing.T) {
	t.Parallel()
	o := newOwner(t)
	o.model.SetScript(modelmock.Always(modelmock.Reply{Status: http.StatusUnauthorized}))
	o.expect(o.Run("task", "run", o.newTask()), 1, "API key")
	o.model.SetScript(modelmock.Always(limited("600")))
	o.expect(o.Run("task", "run", o.newTask("--minutes", "5")), 1, "usage limit")
	o.expect(o.Run("task", "run", o.newTask("--turns", "1")), 1, "usage limit")

	id := o.newTask()
	run := o.Start("task", "run", id)
	o.wait("the pause", func() bool { return strings.HasPrefix(o.task(id).Why, "Next attempt") })
	o.Must("task", "pause", id)
	o.expect(run.Wait(), 1, "The task was paused.")
	o.mustHaveAsked("plan plan plan plan")
}

func TestTheLogNamesADeniedCallButNotOneThatAPauseEnded(t *testing.T) {
	o := newOwner(t)
	o.Must("config", "tools=on")
	o.model.SetScript(modelmock.Steps(shell("ls"), finish()))
	id := o.newTask("--step", "Look", "--level", "ask", "--folder", turntest.Folder(t))
	run := o.StartOnTerminal("task", "run", id)
	run.WaitOutput("[y/n]")
	o.Must("task", "pause", id)
	o.expect(run.Wait(), 1, "The task was paused.")
	o.expect(o.Run("task", "run", id), 0, "[denied]")
	if log := o.Must("task", "show", id); strings.Count(log, "Not allowed") != 1 || !strings.Contains(log, "Not allowed in step 1: shell ls\n") {
		t.Error(log)
	}
}

package scenario

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/private"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/tasks"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/turntest"
)

func (s *school) send(prompt string) *private.Turn {
	turn, err := s.app.Private().Send(s.t.Context(), private.Draft{Agent: s.agent, Prompt: prompt})
	s.ok(err)
	s.pass(0)
	return turn
}

// oneAtATime takes two minutes for a request, and meanwhile queues others or turns them away with a status.
func oneAtATime(turnsAway int, served chan<- string) modelmock.Script {
	busy := make(chan struct{}, 1)
	return func(request modelmock.Request) modelmock.Reply {
		select {
		case busy <- struct{}{}:
		default:
			if turnsAway != 0 {
				return modelmock.Reply{Status: turnsAway}
			}
			busy <- struct{}{}
		}
		served <- map[bool]string{true: "private", false: "group"}[strings.Contains(request.System, "private chat")]
		<-time.After(2 * time.Minute)
		<-busy
		return echo(request)
	}
}

func TestPrivateTurnsLeaveRoomForTheClass(t *testing.T) {
	for name, turnsAway := range map[string]int{"queues": 0, "says 503": http.StatusServiceUnavailable} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(s *school) {
				served := make(chan string, 20)
				s.model.SetScript(oneAtATime(turnsAway, served))
				task, err := s.app.Tasks().New(s.t.Context(), tasks.Draft{Agent: s.agent, Goal: "Work", Steps: "a\nb\nc"})
				s.ok(err)
				run, err := s.app.Tasks().Start(task.ID, 0)
				s.ok(err)
				s.pass(5 * time.Second)
				turn := s.send("And this?")
				s.expect(turn.Progress().Waiting, "the second private turn does not wait")
				var questions []nostr.Event
				for _, pupil := range s.pupils(4) {
					questions = append(questions, s.ask(pupil))
				}
				s.pass(25 * time.Minute)
				s.expectAnswered(questions...)
				_, err = turn.Wait()
				s.ok(err)
				task, err = run.Wait()
				s.expect(err == nil && task.State == tasks.Done, "%v: %+v", err, task)
				var order []string
				for len(served) > 0 {
					order = append(order, <-served)
				}
				s.expect(strings.Join(order, " ") == "private group group group group private private private", "served %v", order)
				s.expect(s.row().Today.Turns == 4, "the class was charged %d turns", s.row().Today.Turns)
			})
		})
	}
}

func TestAnUnansweredRequestIsDenied(t *testing.T) {
	scenario(t, func(s *school) {
		desk, folder := s.app.Private(), turntest.Folder(s.t)
		s.ok(s.app.SetPreferences(settings.Values{settings.Tools: settings.On}))
		s.ok(desk.SetSetup(s.t.Context(), s.agent, private.Setup{Level: private.AskFirst, Folder: folder}))
		write := func(name string) modelmock.Reply {
			return modelmock.Call("write", fmt.Sprintf(`{"path":%q,"content":"x"}`, name))
		}
		s.model.SetScript(modelmock.Steps(write("first"), write("second"), modelmock.Reply{Text: "Done."}))
		overviews := desk.Watch(s.t.Context())
		turn := s.send("Write")
		first := (<-overviews).Requests[0]
		s.pass(time.Until(first.Deadline))
		desk.Decide(first.ID, true)
		s.pass(time.Second)
		open := (<-overviews).Requests
		s.expect(len(open) == 1 && open[0].ID != first.ID, "open: %+v", open)
		desk.Decide(open[0].ID, true)
		x, err := turn.Wait()
		s.ok(err)
		s.expect(x.Activity[0].Call.State == private.CallDenied && x.Activity[1].Call.State == private.CallDone, "%+v", x)
		s.expect(turntest.Content(folder, "first")+"|"+turntest.Content(folder, "second") == "|x", "the wrong file was written")
	})
}

func TestASilentModelDoesNotHoldAChatForever(t *testing.T) {
	scenario(t, func(s *school) {
		s.model.SetScript(modelmock.Always(modelmock.Reply{Text: "So far", End: modelmock.Stall}))
		turn := s.send("Go")
		s.pass(14 * time.Minute)
		s.expect(turn.Progress().State == private.Answering, "it ended early")
		x, err := turn.Wait()
		s.expect(err != nil && x.State == private.Failed && x.Answer == "So far" && x.Took <= 15*time.Minute, "%v: %+v", err, x)

		tried, err := s.app.Private().Send(s.t.Context(), private.Draft{Agent: s.agent, Prompt: "Go", AsClass: true})
		s.ok(err)
		x, _ = tried.Wait()
		s.expect(x.Took == 3*time.Minute && x.Problem == "The model took too long.", "as the class sees it: %+v", x)
	})
}

func TestQuittingKeepsWhatWasWrittenAndResumesTheTask(t *testing.T) {
	scenario(t, func(s *school) {
		s.model.SetScript(modelmock.Always(modelmock.Reply{Text: "So far", End: modelmock.Stall}))
		task, err := s.app.Tasks().New(s.t.Context(), tasks.Draft{Agent: s.agent, Goal: "Work", Steps: "a", Budget: tasks.Amount{Time: 10 * time.Minute}})
		s.ok(err)
		_, err = s.app.Tasks().Start(task.ID, 0)
		s.ok(err)
		turn := s.send("Go")
		s.pass(7 * time.Minute)
		s.restart()
		page, err := s.app.Private().Exchanges(turn.Chat, 0, 10)
		s.expect(err == nil && page[0].State == private.Interrupted && page[0].Answer == "So far", "%v: %+v", err, page)

		s.pass(3*time.Minute + time.Second)
		task, err = s.app.Tasks().Show(task.ID)
		s.expect(err == nil && task.State == tasks.OutOfBudget && task.Used.Turns == 2, "the time before the restart must count. %v: %+v", err, task)
		resumed := func(entry tasks.Entry) bool { return strings.Contains(entry.Text.Error(), "goes on") }
		s.expect(slices.ContainsFunc(task.Log, resumed), "log: %v", task.Log)
	})
}

package chat

import (
	"context"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/private"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/tasks"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/chat/taskpane"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/look"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
)

// listed is how many chats are read at a time.
const listed = 50

// sidebar has the agent switcher and the agent's chats or tasks.
type sidebar struct {
	*tab
	content            fyne.CanvasObject
	agents             *kit.Choice[ident.PubKey]
	chatsTab, tasksTab *kit.Button
	search             *kit.Entry
	create             *kit.Button
	note               *kit.Text
	list               *kit.List[private.ChatID, entry]
	page               *kit.Page

	found listing
	limit int
	// reads counts, so that an earlier read cannot replace a later one. answered is the one on show.
	reads, answered int
	// awaited is a new task, which opens once it is listed.
	awaited tasks.ID
}

type listing struct {
	chats   []private.Chat
	tasks   []tasks.Task
	failure error
}

// entry is a line of the list. A task is known by its chat.
type entry struct {
	chat           private.ChatID
	title, facts   string
	state          kit.Mark
	current        bool
	open, onDelete func()
}

func newSidebar(t *tab) *sidebar {
	s := &sidebar{tab: t, note: kit.Muted("").Centred()}
	s.agents = kit.NewChoice(t.Kit, func(agent ident.PubKey) {
		t.place.TurnTo(agent)
		t.show()
	})
	section := func(name string, showsTasks bool) *kit.Button {
		return t.Button(name, nil, func() {
			t.place.showsTasks = showsTasks
			t.show()
		})
	}
	s.chatsTab, s.tasksTab = section(t.T("Chats"), false), section(t.T("Tasks"), true)
	s.search = t.Entry(t.T("Search"), "", func(string) {
		s.page.ScrollToTop()
		s.read()
	})
	s.search.OnEnter = func() {
		if entries := s.entries(); len(entries) > 0 {
			entries[0].open()
		}
	}
	s.create = t.Button("", nil, t.onNew)
	s.list = kit.NewList(2, func(e entry) private.ChatID { return e.chat }, s.newRow)
	s.list.OnEnd = func() {
		if len(s.found.chats) == s.limit {
			s.limit += listed
			s.read()
		}
	}
	s.page = s.list.On(kit.NewPage(12, kit.Tight, kit.Column(kit.Gap, s.note, s.list.Column)))
	controls := kit.Column(kit.Gap, s.agents.Button, kit.Line(kit.Tight, kit.Grow(s.chatsTab), kit.Grow(s.tasksTab)), s.create, s.search)
	s.content = kit.NewPanel(kit.Surface{Fill: look.Paper}, kit.Column(0, kit.Pad(12, kit.Gap, controls), kit.Grow(s.page)))
	return s
}

func (s *sidebar) restart() {
	s.found, s.limit, s.answered = listing{}, listed, 0
	s.search.Put("")
	s.read()
}

func (s *sidebar) query() string { return strings.TrimSpace(s.search.Text) }

func (s *sidebar) read() {
	s.reads++
	desk, board, read := s.desk, s.Engine.Tasks(), s.reads
	agent, showsTasks, query, limit := s.place.agent, s.place.showsTasks, s.query(), s.limit
	kit.Fetch(s.ctx, s.Kit, func() (found listing, err error) {
		if showsTasks {
			found.tasks, err = board.List(agent)
		} else {
			found.chats, err = desk.Chats(agent, query, limit)
		}
		return found, err
	}, func(found listing, err error) {
		if read != s.reads {
			return
		}
		found.failure, s.answered = err, read
		if s.found = found; showsTasks && err == nil {
			s.chooseTask()
		}
		s.tab.show()
	})
}

func (s *sidebar) task(id tasks.ID) (tasks.Task, bool) {
	if i := slices.IndexFunc(s.found.tasks, func(task tasks.Task) bool { return task.ID == id }); i >= 0 {
		return s.found.tasks[i], true
	}
	return tasks.Task{}, false
}

func (s *sidebar) await(id tasks.ID) {
	s.awaited = id
	s.search.Put("")
	s.read()
}

// chooseTask opens a new task, or else the latest if the open one has gone.
func (s *sidebar) chooseTask() {
	_, arrived := s.task(s.awaited)
	if arrived {
		s.place.task, s.awaited = s.awaited, 0
	}
	task, exists := s.task(s.place.task)
	if !exists && len(s.found.tasks) > 0 {
		task = s.found.tasks[0]
	}
	if s.place.task = task.ID; task.Chat == s.pane.chat {
		return
	}
	hadFocus := s.inPane()
	s.staged.task = task.ID
	if s.restage(); arrived || hadFocus {
		s.focus()
	}
}

func (s *sidebar) show() {
	var agents []kit.Option[ident.PubKey]
	for _, agent := range s.Snapshot.Agents {
		agents = append(agents, kit.Option[ident.PubKey]{Value: agent.PubKey, Label: s.AgentName(agent)})
	}
	s.agents.Offer(agents, s.place.agent)
	current, other, create, empty := s.chatsTab, s.tasksTab, s.T("New chat"), s.T("Your chats with this agent appear here.")
	if s.place.showsTasks {
		current, other, create, empty = other, current, s.T("New task"), s.T("The tasks of this agent appear here.")
	}
	current.As(kit.CurrentTab)
	other.As(kit.Tab)
	s.create.Set(create, theme.ContentAddIcon())
	entries := s.entries()
	s.list.Set(entries)
	if s.query() != "" {
		empty = s.T("Nothing found. Try other words.")
	}
	if s.found.failure != nil {
		empty = s.Explain(s.found.failure)
	}
	s.note.Set(empty)
	kit.Show(s.note, len(entries) == 0 && s.answered > 0)
}

func (s *sidebar) entries() (entries []entry) {
	for _, chat := range s.found.chats {
		e := entry{chat: chat.ID, title: chat.Title, facts: s.Time(chat.Updated), current: chat.ID == s.place.chat}
		if slices.ContainsFunc(s.overview.Turns, func(turn *private.Turn) bool { return turn.Chat == chat.ID }) {
			e.state = kit.Busy(s.T("Working"))
		}
		e.open, e.onDelete = func() { s.openChat(chat.ID) }, func() { s.askToDelete(chat.ID, chat.Title) }
		entries = append(entries, e)
	}
	query := strings.ToLower(s.query())
	for _, task := range s.found.tasks {
		e := entry{chat: task.Chat, title: private.Title(task.Goal), state: taskpane.State(s.Window, task.State), current: task.ID == s.place.task}
		if len(task.Steps) > 0 {
			e.facts = s.T("%s of %s", s.Number(int64(task.Done)), s.Number(int64(len(task.Steps))))
		}
		e.onDelete = func() { taskpane.AskToDelete(s.Window, task) }
		e.open = func() {
			s.place.task = task.ID
			s.tab.show()
			s.focus()
		}
		if query == "" || strings.Contains(strings.ToLower(task.Goal), query) {
			entries = append(entries, e)
		}
	}
	for i, e := range entries {
		if slices.ContainsFunc(s.overview.Requests, func(r private.Request) bool { return r.Chat == e.chat }) {
			entries[i].state = kit.Warning(s.T("Waits for you"))
		}
	}
	return entries
}

func (s *sidebar) newRow() (fyne.CanvasObject, func(entry)) {
	title, facts, icon := kit.Plain("").Lines(1), kit.Muted("").Lines(1), kit.NewIcon(16, nil, "")
	row := s.FlatRow(kit.Column(0, title, kit.Line(kit.Tight, icon.Container, kit.Grow(facts))))
	return row, func(e entry) {
		title.Set(e.title)
		facts.Set(view.Facts(e.state.Word, e.facts))
		icon.Set(e.state.Icon, e.state.Tone.Text())
		row.OnClick, row.OnEnter, row.OnDelete = e.open, e.open, e.onDelete
		surface := kit.Surface{Radius: look.FieldRadius}
		if e.current {
			surface.Fill, surface.Stroke = look.Hover, look.Border
		}
		row.Paint(surface)
	}
}

func (t *tab) askToDelete(chat private.ChatID, title string) {
	t.Ask(t.ctx, kit.Question{
		Title: t.T("Delete this chat?"), Text: t.T("“%s” is erased from this computer, with its attachments.", title),
		Yes: t.T("Delete"), Style: kit.Danger, OnYes: func() {
			delete(t.place.drafts, draftKey{t.place.agent, chat})
			if t.place.chat == chat {
				t.openChat(0)
			}
			t.Command(func(_ context.Context, e *engine.Engine) error { return e.Private().Delete(chat) })
		},
	})
}

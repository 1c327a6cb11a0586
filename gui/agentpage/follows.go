package agentpage

import (
	"context"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/files"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
)

// following is the section of the people whose notes are the agent's background.
type following struct {
	*page
	key    ident.PubKey
	status *kit.Note
	npub   *kit.Entry
	list   *kit.List[ident.PubKey, engine.Followed]
	shown  []ident.PubKey
	// known has names and counts, which come from relays and later than the keys.
	known   map[ident.PubKey]engine.Followed
	endRead context.CancelFunc
}

func (p *page) follows() (*kit.Page, func()) {
	f := &following{page: p, key: p.agent.PubKey, status: kit.NewNotice(), known: map[ident.PubKey]engine.Followed{}, endRead: func() {}}
	f.npub = p.Entry(p.T("A person's public key (npub1…)"), "", func(string) { f.status.Set(kit.Mark{}) })
	f.npub.OnEnter = f.onFollow
	f.list = kit.NewList(10, func(person engine.Followed) ident.PubKey { return person.PubKey }, f.newRow)
	more := p.IconButton(theme.MoreHorizontalIcon(), nil)
	more.OnPress = func() {
		p.Menu(more, 0,
			kit.Action{Label: p.T("Follow everyone whom this person follows"), Icon: theme.ContentAddIcon(), Do: f.onImportPerson},
			kit.Action{Label: p.T("Import a follow list from a file…"), Icon: theme.FolderOpenIcon(), Do: f.onImportFile},
			kit.Action{Label: p.T("Fetch the notes again"), Icon: theme.ViewRefreshIcon(), Do: f.onRefresh})
	}
	card := kit.Card(kit.Column(10, kit.Line(kit.Gap, kit.Grow(f.npub), p.Button(p.T("Follow"), nil, f.onFollow).As(kit.Primary), more),
		kit.Muted(p.T("The agent gets the recent public notes of these people as background for its answers.")), f.status.Panel))
	empty := kit.Empty(theme.AccountIcon(), p.T("It follows nobody yet"), p.T("Copy a public key from a person's profile and paste it above."))
	return f.list.On(view.NewPage(card, empty, f.list.Column)), func() {
		kit.Show(empty, len(p.agent.Follows) == 0)
		if !slices.Equal(f.shown, p.agent.Follows) {
			f.shown = p.agent.Follows
			f.show()
			f.read()
		}
	}
}

func (f *following) show() {
	people := make([]engine.Followed, len(f.shown))
	for i, key := range f.shown {
		people[i] = f.known[key]
		people[i].PubKey = key
	}
	f.list.Set(people)
}

func (f *following) read() {
	f.endRead()
	ctx, cancel := context.WithCancel(f.ctx)
	f.endRead = cancel
	kit.Fetch(ctx, f.Kit, func() ([]engine.Followed, error) { return f.Engine.Followed(ctx, f.key) }, func(people []engine.Followed, err error) {
		if err != nil {
			f.status.Set(f.Failure(err))
		}
		for _, person := range people {
			f.known[person.PubKey] = person
		}
		f.show()
	})
}

func (f *following) newRow() (fyne.CanvasObject, func(engine.Followed)) {
	name, facts, unfollow := kit.Strong("").Lines(1), kit.Muted("").Lines(1), f.Button(f.T("Unfollow"), nil, nil)
	row := f.Row(kit.Line(kit.Gap, kit.Grow(kit.Column(0, name, facts)), unfollow))
	return row, func(person engine.Followed) {
		name.Set(view.PersonName(person.Person))
		facts.Set(view.Facts(f.T("Notes: %d", person.Notes), person.PubKey.Npub()))
		unfollow.OnPress = func() {
			f.Command(func(_ context.Context, e *engine.Engine) error { return e.Unfollow(f.key, person.PubKey) })
		}
		row.OnDelete = unfollow.OnPress
	}
}

// add runs work that adds people, and then fetches their notes.
func (f *following) add(work func() (added int, err error)) {
	view.Attempt(f.Ctx, f.Window, f.status, f.T("Saving…"), work, func(added int) {
		f.npub.Put("")
		f.status.Set(kit.Success(f.T("Added: %d", added)))
		f.Go(f.ctx, func() error {
			_, err := f.Engine.RefreshNotes(f.ctx, f.key)
			return err
		}, func(error) { f.read() }) // the engine keeps trying
	})
}

func (f *following) onFollow() {
	people, err := engine.ParsePeople(f.npub.Text)
	if err != nil {
		f.status.Set(f.Failure(err))
		return
	}
	before := len(f.agent.Follows)
	f.add(func() (int, error) {
		if err := f.Engine.Follow(f.key, people...); err != nil {
			return 0, err
		}
		agent, err := f.Engine.Find(string(f.key))
		return len(agent.Follows) - before, err
	})
}

func (f *following) onImportPerson() {
	npub := f.npub.Text
	f.add(func() (int, error) { return f.Engine.ImportFollows(f.Ctx, f.key, npub) })
}

func (f *following) onImportFile() {
	files.Open(f.Window, f.T("Import a follow list"), []string{".json"}, func(path string) {
		f.add(func() (int, error) {
			list, err := files.Read(path, engine.ReadText)
			if err != nil {
				return 0, err
			}
			return f.Engine.ImportFollows(f.Ctx, f.key, list)
		})
	})
}

func (f *following) onRefresh() {
	view.Attempt(f.ctx, f.Window, f.status, f.T("Asking the relay…"), func() (int, error) { return f.Engine.RefreshNotes(f.ctx, f.key) },
		func(notes int) {
			f.status.Set(kit.Success(f.T("Notes: %d", notes)))
			f.read()
		})
}

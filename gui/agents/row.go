package agents

import (
	"context"
	"image"
	"reflect"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/theme"
	"github.com/rivo/uniseg"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/form"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/look"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
)

const avatarSide = 48

type row struct {
	*view.Window
	ctx   context.Context
	agent engine.Agent

	card                  *kit.Row
	avatar                *fyne.Container
	name, model, work     *kit.Text
	state                 *kit.Note
	problem               *ProblemNotice
	power, settings, more *kit.Button
}

func newRow(ctx context.Context, w *view.Window) *row {
	r := &row{
		Window: w, ctx: ctx, avatar: kit.Grow(), state: kit.NewBadge(), problem: NewProblemNotice(w),
		name: kit.Title("").Lines(1), model: kit.Muted("").Lines(1), work: kit.Muted("").Lines(2),
	}
	r.power = w.Button("", nil, r.onPower)
	r.settings = w.Button(w.T("Settings"), nil, func() { form.Open(w, r.agent) })
	r.more = w.IconButton(theme.MoreHorizontalIcon(), r.onMore)
	r.card = w.Row(kit.Column(10,
		kit.TopLine(12, kit.Pad(0, 2, kit.Fixed(avatarSide, avatarSide, r.avatar)), kit.Grow(kit.Column(0,
			kit.Line(kit.Gap, kit.Grow(kit.Line(kit.Gap, r.name, r.state.Panel)), r.power, r.settings, r.more),
			r.model, r.work))),
		r.problem.Panel))
	r.card.OnClick = func() { r.openPage(view.Groups) }
	r.card.OnEnter = r.onMore
	r.card.OnDelete = func() { askToRemove(w, r.agent) }
	return r
}

func (r *row) show(agent engine.Agent) {
	if reflect.DeepEqual(r.agent, agent) {
		return
	}
	before := r.agent
	r.agent = agent
	if before.PubKey == "" || before.Picture != agent.Picture || r.AgentName(before) != r.AgentName(agent) {
		r.showAvatar()
	}
	r.name.Set(r.AgentName(agent))
	r.state.Set(r.State(agent.State))
	r.model.Set(r.describeModel())
	r.work.Set(r.describeWork())
	kit.Show(r.work, agent.Runtime != "")
	r.problem.Put(agent, agent.Problem)
	if r.isOff() {
		r.power.Set(r.T("Start"), theme.MediaPlayIcon())
	} else {
		r.power.Set(r.T("Stop"), theme.MediaStopIcon())
	}
	kit.Show(r.power, agent.State != engine.Removed)
	kit.Show(r.settings, agent.State != engine.Removed)
}

func (r *row) isOff() bool { return r.agent.State == engine.Stopped || r.agent.State == engine.Failed }

func (r *row) describeModel() string {
	agent := r.agent
	if agent.Runtime == "" {
		return r.T("Agent key %s", agent.PubKey.Short())
	}
	runtime, harness := string(agent.Runtime), ""
	for _, known := range r.Runtimes() {
		if known.Value == agent.Runtime {
			runtime = known.Label
		}
	}
	audience := r.T("Answers only you")
	if agent.Harness == settings.Buzz {
		harness = "Buzz"
	} else if agent.RespondTo == engine.Anyone {
		audience = r.T("Open to group members")
	}
	return view.Facts(runtime, agent.Settings.Get(settings.Model), harness, audience)
}

func (r *row) describeWork() string {
	const named = 3
	var groups []string
	for _, group := range r.agent.Groups[:min(named, len(r.agent.Groups))] {
		if group.Muted {
			groups = append(groups, r.T("%s (muted)", view.GroupName(group)))
		} else {
			groups = append(groups, view.GroupName(group))
		}
	}
	if rest := len(r.agent.Groups) - named; rest > 0 {
		groups = append(groups, r.T("%d more", rest))
	}
	return view.Facts(r.T("Answers today: %s", r.Number(int64(r.agent.Today.Answers))),
		r.T("Waiting: %d", r.agent.Waiting), strings.Join(groups, ", "))
}

// showAvatar shows the name's first letter until the picture is there.
func (r *row) showAvatar() {
	url, pictures := r.agent.Picture, r.Pictures
	if picture := pictures.Kept(url); picture != nil {
		kit.Fill(r.avatar, &canvas.Image{Image: picture, CornerRadius: avatarSide / 2})
		return
	}
	initial, _, _, _ := uniseg.FirstGraphemeClusterInString(strings.ToUpper(r.AgentName(r.agent)), -1)
	kit.Fill(r.avatar, kit.NewPanel(kit.Surface{Fill: look.Brand.Tint(), Radius: avatarSide / 2},
		kit.Centre(kit.Title(initial).In(look.Brand.Text()).Rigid())))
	if url == "" {
		return
	}
	kit.Fetch(r.ctx, r.Kit, func() (image.Image, error) { return pictures.Load(r.ctx, url) }, func(_ image.Image, err error) {
		if err == nil && r.agent.Picture == url {
			r.showAvatar()
		}
	})
}

// hasPage is false until the agent is saved, and once it is removed.
func (r *row) hasPage() bool { return r.agent.Runtime != "" && r.agent.State != engine.Removed }

func (r *row) openPage(section view.Section) {
	if r.hasPage() {
		r.OpenAgent(r.agent.PubKey, section)
	}
}

func (r *row) onPower() {
	if key := r.agent.PubKey; r.isOff() {
		start(r.Window, key)
	} else {
		r.Command(func(_ context.Context, e *engine.Engine) error { return e.Stop(key) })
	}
}

func (r *row) onMore() {
	agent := r.agent
	var actions []kit.Action
	if agent.Problem != nil {
		if fix := fixFor(r.Window, agent, *agent.Problem); fix.Do != nil {
			actions = append(actions, fix)
		}
	}
	if agent.State != engine.Removed && agent.State != engine.Stopped {
		actions = append(actions,
			kit.Action{Label: r.T("Pause for a lesson…"), Icon: theme.MediaPauseIcon(), Do: func() { askToPause(r.Window, agent) }})
	}
	actions = append(actions, kit.Action{Label: r.T("Show activity"), Icon: theme.ListIcon(), Do: func() { r.OpenActivity(agent.PubKey) }})
	if r.hasPage() {
		actions = append(actions,
			kit.Action{Label: r.T("Try it in a chat"), Icon: theme.MailComposeIcon(), Do: func() { r.OpenChat(agent.PubKey) }},
			kit.Action{Label: r.T("Groups and follows"), Icon: theme.AccountIcon(), Do: func() { r.openPage(view.Groups) }},
			kit.Action{Label: r.T("Character and export"), Icon: theme.DocumentIcon(), Do: func() { r.openPage(view.Character) }})
	}
	if agent.State != engine.Removed && agent.EditorURL != "" {
		actions = append(actions,
			kit.Action{Label: r.T("Edit on the website"), Icon: theme.DocumentCreateIcon(), Do: func() { r.Browse(agent.EditorURL) }})
	}
	r.Menu(r.more, 0, append(actions,
		kit.Action{Label: r.T("Remove…"), Icon: theme.DeleteIcon(), Do: func() { askToRemove(r.Window, agent) }})...)
}

package form

import (
	"slices"
	"strings"

	"fyne.io/fyne/v2"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
)

func (f *agentForm) onChooseModel() {
	f.pick(settings.Model, f.T("Choose a model"), func(models []engine.Model) []engine.Model { return models })
}

// onChooseEffort lists the efforts of the chosen model, or of all models while none is chosen.
func (f *agentForm) onChooseEffort() {
	chosen := f.fields[settings.Model].value
	f.pick(settings.Effort, f.fields[settings.Effort].Label.In(f.Language), func(models []engine.Model) (efforts []engine.Model) {
		for _, model := range models {
			for _, effort := range model.Efforts {
				if chosen == "" || chosen == model.ID {
					efforts = append(efforts, engine.Model{ID: effort})
				}
			}
		}
		return efforts
	})
}

// pick fills a field from the runtime's list of models, of which there can be hundreds.
func (f *agentForm) pick(key settings.Key, title string, entries func([]engine.Model) []engine.Model) {
	if !f.valid() {
		return
	}
	d, ctx := f.Dialog(f.ctx, title, kit.Narrow)
	var all, matching []engine.Model
	choose := func(id string) {
		d.Close()
		f.fields[key].set(id)
		f.refresh()
	}
	list := kit.NewList(2, func(model engine.Model) string { return model.ID }, func() (fyne.CanvasObject, func(engine.Model)) {
		item := f.Item("", nil, nil)
		return item, func(model engine.Model) {
			item.OnPress = func() { choose(model.ID) }
			if item.Set(model.ID, nil); model.Name != model.ID {
				item.Set(view.Facts(model.Name, model.ID), nil)
			}
		}
	})
	filter := func(text string) {
		text = strings.ToLower(strings.TrimSpace(text))
		matching = slices.DeleteFunc(slices.Clone(all), func(model engine.Model) bool {
			return !strings.Contains(strings.ToLower(model.Name+" "+model.ID), text)
		})
		if list.Set(matching); len(matching) == 0 {
			d.Status.Set(kit.Hint(f.T("Nothing like that is listed. You can also type a name into the form.")))
		} else {
			d.Status.Set(kit.Mark{})
		}
	}
	search := f.Entry(f.T("Search"), "", filter)
	list.On(d.Page)
	d.Head(search)
	f.Focus(search)
	d.Body(kit.Fixed(0, 280, list.Column))
	d.Buttons(d.Cancel())
	d.OnSubmit(func() {
		if len(matching) > 0 {
			choose(matching[0].ID)
		}
	})
	d.Status.Set(kit.Busy(f.T("Asking for the list of models…")))
	target, draft := f.Engine, f.draft()
	kit.Fetch(ctx, f.Kit, func() ([]engine.Model, error) { return target.Models(ctx, f.agent.PubKey, draft) },
		func(models []engine.Model, err error) {
			all = unique(entries(models))
			if filter(search.Text); err != nil {
				d.Status.Set(f.Failure(err))
			}
		})
}

func unique(models []engine.Model) []engine.Model {
	seen := map[string]bool{}
	return slices.DeleteFunc(models, func(model engine.Model) bool {
		repeated := seen[model.ID]
		seen[model.ID] = true
		return repeated
	})
}

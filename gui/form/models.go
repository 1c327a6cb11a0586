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

// onChooseModel lists the provider's models, of which there can be hundreds.
func (f *agentForm) onChooseModel() {
	if !f.valid() {
		return
	}
	d, ctx := f.Dialog(f.ctx, f.T("Choose a model"), kit.Narrow)
	var all, matching []engine.Model
	choose := func(id string) {
		d.Close()
		f.fields[settings.Model].set(id)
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
			d.Status.Set(kit.Hint(f.T("No such model is listed. You can type a model's name into the form.")))
		} else {
			d.Status.Set(kit.Mark{})
		}
	}
	search := f.Entry(f.T("Search"), "", filter)
	list.On(d.Page)
	d.Body(search, kit.Fixed(0, 280, list.Column))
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
			all = unique(models)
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

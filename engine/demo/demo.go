// Package demo runs the real engine against the practice site, in a temporary directory.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/demo/practice"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

// Options are passed on to the engine.
type Options struct {
	Version string
	LogTo   io.Writer
	// Preferences carry the language and appearance over from the user's real data directory.
	Preferences settings.Values
}

// Demo is a running engine whose site is the practice site.
type Demo struct {
	Engine *engine.Engine
	URL    string // the practice site's

	site     *practice.Site
	dir      string
	watching sync.WaitGroup
}

// Start opens the demo. It touches neither the user's data nor the keyring.
func Start(ctx context.Context, options Options) (*Demo, error) {
	dir, err := os.MkdirTemp("", "edufeed-agent-demo-")
	if err != nil {
		return nil, fmt.Errorf("start the demo: %w", err)
	}
	d := &Demo{dir: dir}
	if err := d.open(ctx, options); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

func (d *Demo) open(ctx context.Context, options Options) (err error) {
	d.Engine, err = engine.Open(engine.Options{Paths: engine.PathsUnder(d.dir), Version: options.Version, LogTo: options.LogTo, NoKeyring: true})
	if err != nil {
		return err
	}
	if err := d.Engine.SetPreferences(settings.Values{
		settings.Language: options.Preferences[settings.Language], settings.Theme: options.Preferences[settings.Theme],
	}); err != nil {
		return err
	}
	if d.site, err = practice.Start(practice.Options{Language: d.Engine.Snapshot().Language}); err != nil {
		return err
	}
	if d.URL, err = d.Engine.SetSite(ctx, d.site.URL, true); err != nil {
		return err
	}
	d.watching.Go(func() { d.lendModel(context.WithoutCancel(ctx)) })
	return d.Engine.StartAgents()
}

// Close stops the agents and the site, and deletes everything.
func (d *Demo) Close() (err error) {
	if d.Engine != nil {
		err = d.Engine.Close()
	}
	d.watching.Wait()
	if d.site != nil {
		d.site.Close()
	}
	return errors.Join(err, os.RemoveAll(d.dir))
}

// lendModel runs until the engine closes.
func (d *Demo) lendModel(ctx context.Context) {
	for snapshot := range d.Engine.Watch(ctx) {
		for _, agent := range snapshot.Agents {
			if changes := modelChanges(agent, d.site.ModelURL); agent.Site == d.URL && len(changes) > 0 {
				_ = d.Engine.Configure(ctx, agent.PubKey, engine.Change{Settings: changes}) // the row says what is missing
			}
		}
	}
}

// modelChanges gives the practice model to an agent without one, and clears what is left of it once the user has chosen another.
func modelChanges(agent engine.Agent, modelURL string) settings.Values {
	provider, address, model := agent.Settings[settings.Provider], agent.Settings[settings.BaseURL], agent.Settings[settings.Model]
	ownKey, compatible := agent.Runtime == "" || agent.Runtime == engine.OwnKey, string(runtimes.OpenAICompatible)
	if ownKey && provider+address+model == "" {
		return settings.Values{settings.Provider: compatible, settings.BaseURL: modelURL, settings.Model: practice.Model}
	}
	changes := settings.Values{}
	if ownKey && provider == compatible && address == modelURL {
		return changes
	}
	if model == practice.Model {
		changes[settings.Model] = ""
	}
	if address == modelURL {
		changes[settings.BaseURL] = ""
		if provider == compatible {
			changes[settings.Provider] = ""
		}
	}
	return changes
}

package engine

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/buzz"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/prompt"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/supervisor"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

// sidecar is what is known of one sidecar, across its restarts.
type sidecar struct {
	buzz.Status
	obstacle error  // why it was not started
	output   string // the last words of the attempt before
	gaveUp   bool
}

// sidecarStartTime is how long a sidecar may take to become ready.
const sidecarStartTime = time.Minute

func (a *agent) workDir() string {
	return filepath.Join(a.engine.options.Paths.Data, "buzz", string(a.key))
}

func (a *agent) sidecarConfig(address relay.URL) (config buzz.Config, wanted bool) {
	var ids []string
	for _, group := range a.groupsOn(address) {
		if !a.choice(group).Muted.Open() {
			ids = append(ids, group.ID)
		}
	}
	config = buzz.Config{
		Dir: buzz.Dir(), WorkDir: filepath.Join(a.workDir(), url.QueryEscape(address.Host())),
		Relay: string(address), Groups: strings.Join(ids, ","), Key: a.keys.signing.Secret, Owner: a.Owner,
		Instructions: prompt.Persona(a.definition.Instructions, a.Character), Runtime: a.definition.Runtime,
		Model: a.values.Get(settings.Model), Effort: a.values.Get(settings.Effort),
	}
	if a.usesAdapter() {
		found := a.subscription().adapter
		config.Adapter = buzz.NewAdapter(found.Spec.Path, found.Spec.Args, found.PathDirs, found.Vars)
	} else {
		config.Provider, config.BaseURL, config.APIKey = runtimes.Provider(a.values.Get(settings.Provider)), a.values.Get(settings.BaseURL), a.apiKey()
	}
	return config, len(ids) > 0
}

// retrySidecars starts those again that wait for the owner.
func (a *agent) retrySidecars() {
	a.harnessTasks.Want(slices.DeleteFunc(slices.Clone(a.harnesses), func(spec harnessSpec) bool {
		state := a.sidecars[spec]
		stuck := state != nil && (state.gaveUp || state.obstacle != nil || state.SignedOut || state.LastError.Kind != "")
		if stuck {
			delete(a.sidecars, spec)
		}
		return stuck
	})...)
}

func (a *agent) runSidecar(ctx context.Context, spec harnessSpec) error {
	var state *sidecar
	a.engine.locked(func() {
		if state = a.sidecars[spec]; state == nil {
			if state = new(sidecar); ctx.Err() == nil {
				a.sidecars[spec] = state
			}
		}
	})
	if ready, err := a.checkSidecar(ctx, spec.sidecar, state); !ready {
		return err
	}
	attempt, stop := context.WithCancel(ctx)
	defer stop()
	hung := false
	watchdog := time.AfterFunc(sidecarStartTime, func() {
		a.engine.locked(func() {
			if hung = !state.Ready && !state.RelayLost; hung {
				stop()
			}
		})
	})
	exit := buzz.Run(attempt, spec.sidecar, func(status buzz.Status) {
		a.update(func() {
			status.Ready = status.Ready || state.Ready
			state.Status = status
		})
	})
	watchdog.Stop()
	offline := exit.Kind == buzz.Network
	a.update(func() {
		link := a.relays[relay.URL(spec.sidecar.Relay)]
		offline = offline || (!hung && (link == nil || link.Conn == nil))
		state.Status, state.output = buzz.Status{RelayLost: offline}, exit.Output
	})
	switch {
	case ctx.Err() != nil:
		return nil
	case exit.Kind == buzz.Shutdown:
		a.shutDown(time.Now())
		return nil
	case offline:
		return errors.New("the sidecar lost its relay")
	}
	a.log.Warn("the sidecar ended", "relay", spec.sidecar.Relay)
	return fmt.Errorf("sidecar: %w", supervisor.ErrCrashed)
}

// checkSidecar returns an error only for what may pass by itself.
func (a *agent) checkSidecar(ctx context.Context, config buzz.Config, state *sidecar) (ready bool, err error) {
	obstacle := buzz.Check(ctx, config.Dir)
	if obstacle == nil {
		err = buzz.CheckRelay(ctx, a.engine.client, config.Relay, strings.Split(config.Groups, ","))
		if errors.As(err, new(*buzz.UnsuitableError)) {
			obstacle, err = err, nil
		}
	}
	if ctx.Err() != nil {
		return false, nil
	}
	a.update(func() { state.obstacle, state.RelayLost = obstacle, err != nil })
	return obstacle == nil && err == nil, err
}

func (a *agent) giveUp(spec harnessSpec, _ error) {
	a.update(func() {
		if state := a.sidecars[spec]; state != nil {
			state.gaveUp = true
		}
	})
}

func (a *agent) sidecarOn(address relay.URL) *sidecar {
	for spec, state := range a.sidecars {
		if spec.sidecar.Relay == string(address) {
			return state
		}
	}
	return new(sidecar)
}

func (a *agent) sidecarOnline(address relay.URL) { a.sidecarOn(address).Ready = true }

package engine

import (
	"context"
	"sync"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/proc"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/adapters"
)

// RuntimeStatus is the state of Claude Code or Codex on this computer.
type RuntimeStatus = adapters.Status

// RuntimeProgress is how far an install has come.
type RuntimeProgress = adapters.Progress

// RuntimePart is one line of a RuntimeStatus.
type RuntimePart = adapters.Part

// A part's states and actions.
const (
	PartReady      = adapters.Ready
	PartMissing    = adapters.Missing
	PartUnverified = adapters.Unverified
	PartSignedOut  = adapters.SignedOut

	ActionInstall   = adapters.ActionInstall
	ActionInstaller = adapters.ActionInstaller
	ActionLogin     = adapters.ActionLogin
)

// subscription is the latest check of a runtime that works through an adapter.
type subscription struct {
	round   int // raised to have it checked again
	checked bool
	status  RuntimeStatus
	adapter adapters.Adapter
}

type probeSpec struct {
	runtime Runtime
	round   int
}

func usesAdapter(runtime Runtime) bool {
	return runtime == Claude || runtime == Codex || (runtime == OwnKey && len(adapters.Override()) > 0)
}

func (a *agent) usesAdapter() bool { return usesAdapter(a.definition.Runtime) }

func (a *agent) subscription() *subscription {
	return a.engine.subscriptionLocked(a.definition.Runtime)
}

func (e *Engine) subscriptionLocked(runtime Runtime) *subscription {
	if e.subscribed[runtime] == nil {
		e.subscribed[runtime] = new(subscription)
	}
	return e.subscribed[runtime]
}

// probe checks once. It is not repeated by itself, because each check starts processes.
func (e *Engine) probe(ctx context.Context, spec probeSpec) error {
	e.checkAndRetry(ctx, spec.runtime)
	return nil
}

// check keeps its result, because who may ask depends on the adapter that the next turn would get.
func (e *Engine) check(ctx context.Context, runtime Runtime) RuntimeStatus {
	status := e.adapters.Check(ctx, runtime)
	adapter, _ := e.adapters.Find(ctx, runtime) // the status has the same problem
	if ctx.Err() == nil {
		e.update(func() {
			known := e.subscriptionLocked(runtime)
			known.checked, known.status, known.adapter = true, status, adapter
		})
	}
	return status
}

// adapterProblem checks again only if the last check found a problem, or there was none.
func (e *Engine) adapterProblem(ctx context.Context, runtime Runtime) error {
	var known subscription
	if e.locked(func() { known = *e.subscriptionLocked(runtime) }); !known.checked || known.status.Problem != nil {
		known.status = e.check(ctx, runtime)
	}
	if problem := known.status.Problem; problem != nil {
		return problem.Text
	}
	return nil
}

// checkAndRetry has the runtime's agents try again in any case: a probe also passes with a login that has expired.
func (e *Engine) checkAndRetry(ctx context.Context, runtime Runtime) RuntimeStatus {
	e.pool.Restart(runtime)
	status := e.check(ctx, runtime)
	e.update(func() {
		for _, a := range e.agents {
			if a.definition.Runtime == runtime {
				a.revision++
				a.retrySidecars()
			}
		}
	})
	return status
}

// Runtimes checks Claude Code and Codex now. Agents that were waiting for them try again.
func (e *Engine) Runtimes(ctx context.Context) []RuntimeStatus {
	all := adapters.All()
	statuses := make([]RuntimeStatus, len(all))
	var checks sync.WaitGroup
	for i, runtime := range all {
		checks.Go(func() { statuses[i] = e.checkAndRetry(ctx, runtime) })
	}
	checks.Wait()
	return statuses
}

// InstallRuntime installs the app's own adapter. A failure or cancellation keeps the one before.
func (e *Engine) InstallRuntime(ctx context.Context, runtime Runtime, progress func(RuntimeProgress)) error {
	if err := e.adapters.Install(ctx, runtime, progress); err != nil {
		return err
	}
	e.log.Info("installed an adapter", "runtime", runtime)
	e.checkAndRetry(context.WithoutCancel(ctx), runtime)
	return nil
}

// LoginCommand signs in to a runtime. Run it on a terminal, and then call Runtimes.
func (e *Engine) LoginCommand(ctx context.Context, runtime Runtime) (proc.Spec, error) {
	return e.adapters.LoginCommand(ctx, runtime)
}

// InstallerCommand is the maker's installer, and the line to show before running it.
func (*Engine) InstallerCommand(runtime Runtime) (spec proc.Spec, shown string) {
	return adapters.InstallerCommand(runtime)
}

func (a *agent) adapterObstacle() condition {
	known := a.subscription()
	if !known.checked {
		return condition{state: Starting}
	}
	if problem := known.status.Problem; problem != nil {
		return because(NeedsSetup, Code(problem.Code), problem.Text, FixRuntimes, string(a.definition.Runtime))
	}
	return condition{}
}

// personalLimit is why only the owner may ask, whatever the website says. It has no Fix once the owner has decided so.
// While the runtime needs set-up there is none: questions wait, and are judged again before their turn.
func (a *agent) personalLimit() *Problem {
	if !a.usesAdapter() || a.adapterObstacle().state != "" {
		return nil
	}
	runtime, status := a.definition.Runtime, a.subscription().status
	switch sharing, decided := a.values[settings.ShareSubscription]; {
	case !status.Verified:
		return &Problem{
			Code: Code("adapter:" + runtime), Fix: FixRuntimes, Target: string(runtime),
			Text: lang.T("Answers only you: this version of the %s adapter has not been checked for safety in groups.", status.Title),
		}
	case !status.Subscription || sharing == settings.On:
		return nil
	case decided:
		return &Problem{Code: CodeShareSubscription}
	}
	return &Problem{
		Code: CodeShareSubscription, Fix: FixSharing, Target: adapters.TermsURL(runtime),
		Text: lang.T("Answers only you, because a subscription is personal. For a class, use an API key or a local model."),
	}
}

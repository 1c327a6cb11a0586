package instance

import (
	"context"
	"errors"
	"sync"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
)

// Launch is one start of the app. The zero value raises the window.
type Launch struct {
	Toggle bool   `json:"toggle,omitempty"` // hide the window if it is shown
	Site   string `json:"site,omitempty"`   // from a deep link, unchecked
}

// Desktop is what the window gets to work with.
type Desktop struct {
	Version string
	// Engine has its agents started. It is nil when Err is set.
	Engine *engine.Engine
	// Err is why there is no engine. A *BusyError means that one runs without a window.
	Err error
	// TakeOver stops the engine that runs elsewhere, if any, and tries again. It blocks.
	TakeOver func(context.Context) (*engine.Engine, error)
	// Launches has this launch if it came from a deep link, then every later one.
	Launches <-chan Launch
	// PracticeURL is the practice site's address in the demo, and otherwise empty.
	PracticeURL string
}

// ShowWindow shows the window until the user quits or the context ends.
type ShowWindow func(context.Context, Desktop) error

// OpenWindow runs the window with the engine, or hands the launch to a window that is open already.
func (in Instance) OpenWindow(ctx context.Context, launch Launch, show ShowWindow) error {
	host, err := in.Hold(ctx, Window)
	if busy, ok := errors.AsType[*BusyError](err); ok && busy.Role == Window {
		_, err = in.Announce(ctx, launch)
		return err
	}
	ctx, quit := context.WithCancel(ctx)
	w := &window{instance: in, launches: make(chan Launch, 16), ended: ctx.Done(), quit: quit}
	if launch.Site != "" {
		w.launches <- launch
	}
	desktop := Desktop{Version: in.Options.Version, Err: err, TakeOver: w.takeOver, Launches: w.launches}
	if err == nil {
		desktop.Engine = w.adopt(host)
	}
	err = show(ctx, desktop)
	quit()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.host == nil {
		return err
	}
	return errors.Join(err, w.host.Close())
}

// window ties a window to its engine, which it may get only later.
type window struct {
	instance Instance
	launches chan Launch
	ended    <-chan struct{}
	quit     func()
	mu       sync.Mutex
	host     *Host
}

func (w *window) takeOver(ctx context.Context) (*engine.Engine, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.host != nil {
		return w.host.Engine, nil
	}
	if _, err := w.instance.Stop(ctx); err != nil {
		return nil, err
	}
	host, err := w.instance.Hold(ctx, Window)
	if err != nil {
		return nil, err
	}
	return w.adopt(host), nil
}

func (w *window) adopt(host *Host) *engine.Engine {
	w.host = host
	go func() {
		defer w.quit()
		for {
			select {
			case launch := <-host.launches:
				select {
				case w.launches <- launch:
				default: // the window is behind; the user will click again
				}
			case <-host.stopped:
				return
			case <-w.ended:
				return
			}
		}
	}()
	return host.Engine
}

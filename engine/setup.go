package engine

import (
	"context"
	"errors"
	"net/http"
	"reflect"
	"sync/atomic"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/pairing"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/site"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store"
)

const (
	// pairingTime leaves room for logging in.
	pairingTime = 10 * time.Minute
	maxPicture  = 2 << 20
)

// SwitchError asks for confirmation before another site replaces the current one.
type SwitchError struct{ From, To string }

func (e *SwitchError) Error() string { return e.Unwrap().Error() }

// Unwrap lets front ends translate the question.
func (e *SwitchError) Unwrap() error {
	return lang.T("Switch to %s? Agents on this computer will stop.", e.To)
}

// Update is a newer version of the app, which the site offers.
type Update = site.Update

func (e *Engine) offeredUpdateLocked() *Update {
	return site.UpdateAt(e.config.Site.DownloadURL, e.options.Version)
}

// SiteOrigin reduces an address as people type or paste it to the site's origin.
func SiteOrigin(address string) (string, error) { return site.Origin(address) }

// SetSite checks a site and makes it the current one. The old site's agents stop, and keep everything.
func (e *Engine) SetSite(ctx context.Context, address string, confirmed bool) (origin string, err error) {
	if origin, err = site.Origin(address); err != nil {
		return "", err
	}
	found, err := site.Fetch(ctx, e.client, origin)
	if err != nil {
		return "", err
	}
	err = e.editConfig(func(config *store.Config) error {
		if from := config.Site.Origin; from != "" && from != origin && !confirmed {
			return &SwitchError{From: from, To: origin}
		}
		config.Site = found
		return nil
	})
	if err != nil {
		return "", err
	}
	return origin, e.saveAgents()
}

var errUnchanged = errors.New("unchanged")

// refreshSite keeps the cached configuration current. The agents never wait for it.
func (e *Engine) refreshSite(ctx context.Context, origin string) error {
	for origin != "" {
		found, err := site.Fetch(ctx, e.client, origin)
		if errors.Is(err, site.ErrUnreachable) {
			return err
		}
		if err == nil {
			err = e.editConfig(func(config *store.Config) error {
				if config.Site.Origin != origin || reflect.DeepEqual(config.Site, found) {
					return errUnchanged
				}
				config.Site = found
				return nil
			})
		}
		if err != nil && !errors.Is(err, errUnchanged) {
			e.log.Warn("keeping the site's cached configuration", "error", err)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(6 * time.Hour):
		}
	}
	return nil
}

// Picture downloads an agent's picture, up to 2 MiB.
func (e *Engine) Picture(ctx context.Context, address string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	status, picture, err := site.Download(ctx, e.client, address, maxPicture)
	if err == nil && (status != http.StatusOK || len(picture) > maxPicture) {
		return nil, errors.New("the picture is missing or over 2 MiB")
	}
	return picture, err
}

// ErrHandover keeps a link valid for ResumePairing, when it is the cause that ends the pairing's context.
var ErrHandover = errors.New("another process takes the engine over")

// Pairing is a connection link that waits to be used.
type Pairing struct {
	Link string

	shown atomic.Bool
	done  chan struct{}
	agent Agent
	err   error
}

// ShownAsQR must be called before the link is drawn. Anyone in the room may scan it,
// so the agent then waits for ConfirmOwner.
func (p *Pairing) ShownAsQR() { p.shown.Store(true) }

// Wait returns the new agent.
func (p *Pairing) Wait() (Agent, error) {
	<-p.done
	return p.agent, p.err
}

// Pair stores a new key and returns once a relay listens for the answer. Ending ctx cancels the pairing.
func (e *Engine) Pair(ctx context.Context) (*Pairing, error) {
	key := relay.NewKey()
	var current store.Site
	var err error
	e.update(func() {
		paths := e.options.Paths
		current, err = e.config.Site, errors.Join(e.flawLocked(paths.ConfigFile()), e.flawLocked(paths.AgentsFile()))
		if err == nil && current.Origin == "" {
			err = lang.T("Enter the website's address first.")
		}
	})
	if err == nil {
		err = e.storeSecret(ctx, signingKeyName(key.Public), key.Secret)
	}
	if err != nil {
		return nil, err
	}
	e.update(func() {
		a := e.newAgent(store.Agent{PubKey: key.Public, Stage: store.Pairing, Site: current.Origin, Created: time.Now().Round(0)})
		a.keys.signing, e.agents, e.unsaved = key, append(e.agents, a), true
	})
	if err := e.saveAgents(); err != nil {
		e.discard(key.Public)
		return nil, err
	}
	return e.awaitOwner(ctx, key, pairing.Invite(key.Public, current.PairingRelays))
}

// ResumePairing listens again for a link that was handed over.
func (e *Engine) ResumePairing(ctx context.Context, link string) (*Pairing, error) {
	invitation, err := pairing.ReadLink(link)
	if err != nil {
		return nil, err
	}
	if row, err := e.Find(string(invitation.Agent)); err == nil {
		paired := &Pairing{Link: link, agent: row, done: make(chan struct{})}
		close(paired.done)
		return paired, nil
	}
	key, err := e.signingKey(ctx, invitation.Agent)
	if err != nil {
		return nil, err
	}
	return e.awaitOwner(ctx, key, invitation)
}

func (e *Engine) awaitOwner(ctx context.Context, key relay.Key, invitation pairing.Invitation) (*Pairing, error) {
	p := &Pairing{done: make(chan struct{})}
	listening := make(chan error, 1)
	e.locked(func() {
		a, err := e.agentLocked(key.Public)
		if err = errors.Join(err, e.life.Err()); err != nil {
			listening <- err
			return
		}
		p.Link = invitation.Link(a.Site)
		deadline := a.Created.Add(pairingTime)
		e.background.Go(func() {
			defer close(p.done)
			ctx, cancel := context.WithDeadline(ctx, deadline)
			defer cancel()
			defer context.AfterFunc(e.life, cancel)()
			handshake, err := pairing.Listen(ctx, e.shared.Dialer, key, invitation, a.log)
			if err != nil {
				listening <- e.abandon(ctx, key.Public, err)
				return
			}
			listening <- nil
			if owner, err := handshake.Wait(); err != nil {
				p.err = e.abandon(ctx, key.Public, err)
			} else {
				p.agent, p.err = e.adopt(key.Public, owner, p.shown.Load())
			}
		})
	})
	if err := <-listening; err != nil {
		return nil, err
	}
	return p, nil
}

func (e *Engine) abandon(ctx context.Context, key ident.PubKey, err error) error {
	if errors.Is(context.Cause(ctx), ErrHandover) {
		return ErrHandover
	}
	e.discard(key)
	if errors.Is(err, context.DeadlineExceeded) {
		return lang.T("Nobody used the connection link within ten minutes. Connect again for a new one.")
	}
	return err
}

func (e *Engine) adopt(key ident.PubKey, owner pairing.Owner, confirmFirst bool) (Agent, error) {
	err := e.edit(key, func(a *agent) error {
		if a.Owner, a.OwnerName, a.Stage = owner.Key, owner.Name, store.Paired; confirmFirst {
			a.Stage = store.Unconfirmed
		}
		a.log.Info("paired", "owner", owner.Key.Short())
		return nil
	})
	if err != nil {
		return Agent{}, err
	}
	return e.Find(string(key))
}

// ConfirmOwner answers "Is this you?". A no removes the agent with its key.
func (e *Engine) ConfirmOwner(ctx context.Context, key ident.PubKey, isMe bool) error {
	err := e.edit(key, func(a *agent) error {
		if a.Stage != store.Unconfirmed && !isMe {
			return lang.T("This agent's owner has been confirmed already.")
		}
		if a.Stage == store.Unconfirmed && isMe {
			a.Stage = store.Paired
		}
		return nil
	})
	if err != nil || isMe {
		return err
	}
	return e.Remove(ctx, key, true)
}

package practice

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"

	"github.com/nbd-wtf/go-nostr"
	"github.com/nbd-wtf/go-nostr/nip44"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
)

// rpc is a NIP-46 request or response.
type rpc struct {
	ID     string `json:"id"`
	Method string `json:"method,omitempty"`
	Result string `json:"result,omitempty"`
	Error  string `json:"error,omitempty"`
}

// provider is the browser's side of one pairing. A throwaway key signs for it, never the owner's.
type provider struct {
	signer       *Person
	owner, agent ident.PubKey
	cipher       [32]byte
}

// parseLink reads the connect page's address, its fragment, or a bare nostrconnect URI.
func parseLink(link string) (agent ident.PubKey, secret string, err error) {
	link = strings.TrimSpace(link)
	if _, fragment, ok := strings.Cut(link, "#"); ok {
		link = fragment
	}
	if !strings.HasPrefix(link, "nostrconnect://") {
		link, _ = url.PathUnescape(link) // empty on an error, and refused below
	}
	uri, err := url.Parse(link)
	if err != nil || uri.Scheme != "nostrconnect" || !nostr.IsValid32ByteHex(uri.Host) || !nostr.IsValidPublicKey(uri.Host) ||
		uri.Query().Get("secret") == "" || uri.Query().Get("relay") == "" {
		return "", "", lang.T("This is not a connection link. Click Connect in Edufeed Agent to get one.")
	}
	return ident.PubKey(uri.Host), uri.Query().Get("secret"), nil
}

// Pair is the teacher pressing Connect on the link's page. It returns the agent's key once the agent has asked for its owner.
func (s *Site) Pair(ctx context.Context, link string) (ident.PubKey, error) {
	return s.Teacher.Pair(ctx, link)
}

// Pair is Site.Pair for whoever has got hold of the link.
func (p *Person) Pair(ctx context.Context, link string) (ident.PubKey, error) {
	agent, secret, err := parseLink(link)
	if err != nil {
		return "", err
	}
	browser := provider{signer: p.site.newKey(), owner: p.PubKey, agent: agent}
	browser.signer.Skew = p.Skew
	if browser.cipher, err = nip44.GenerateConversationKey(string(agent), string(browser.signer.Secret)); err != nil {
		return "", err
	}
	// Like a page that stays open, the provider answers repeated requests after Pair has returned.
	requests := p.site.Relay.Watch(context.WithoutCancel(ctx), nostr.Filter{
		Kinds: []int{nostr.KindNostrConnect}, Authors: []string{string(agent)}, Tags: nostr.TagMap{"p": {string(browser.signer.PubKey)}},
	})
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	told := make(chan struct{}, 1)
	p.site.running.Go(func() {
		defer stop()
		browser.serve(requests, told)
	})
	if err := browser.send(rpc{ID: rand.Text()[:8], Result: secret}); err != nil {
		return "", err
	}
	select {
	case <-told:
		return agent, nil
	case <-ctx.Done():
		return "", fmt.Errorf("%w (%w)", lang.T("Edufeed Agent did not answer. A link works only once: click Connect there again."), ended(ctx))
	}
}

func (p provider) serve(requests <-chan nostr.Event, told chan<- struct{}) {
	for event := range requests {
		var request rpc
		plain, err := nip44.Decrypt(event.Content, p.cipher)
		if err != nil || json.Unmarshal([]byte(plain), &request) != nil {
			continue
		}
		if request.Method != "get_public_key" {
			_ = p.send(rpc{ID: request.ID, Error: "Denied"}) // the agent's wait has a deadline
		} else if p.send(rpc{ID: request.ID, Result: string(p.owner)}) == nil && len(told) == 0 {
			told <- struct{}{}
		}
	}
}

func (p provider) send(message rpc) error {
	content, err := nip44.Encrypt(toJSON(message), p.cipher)
	if err != nil {
		return err
	}
	_, err = p.signer.Publish(nostr.Event{Kind: nostr.KindNostrConnect, Tags: nostr.Tags{{"p", string(p.agent)}}, Content: content})
	return err
}

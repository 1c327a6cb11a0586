// Package site knows an Edufeed website: its address, its configuration, its pages and its records of agents.
package site

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store"
)

const (
	maxConfig    = 64 << 10
	maxRelays    = 16
	fetchTimeout = 15 * time.Second
)

// ErrUnreachable marks a failure that may pass.
var ErrUnreachable = errors.New("unreachable")

// Origin reduces an address as people type or paste it, or any page of the site, to the site's origin.
func Origin(address string) (string, error) {
	if strings.TrimSpace(address) == "" {
		return "", lang.T("Type the website's address, such as edufeed.org.")
	}
	parsed, err := relay.ParseOrigin(address)
	if err != nil {
		return "", err
	}
	return parsed.Scheme + "://" + parsed.Host, nil
}

// Fetch reads a site's configuration for agents, and tells apart why there may be none.
func Fetch(ctx context.Context, client *http.Client, origin string) (store.Site, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	var config struct {
		AppName       string   `json:"appName"`
		GroupsRelays  []string `json:"groupsRelays"`
		PairingRelays []string `json:"pairingRelays"`
		DownloadURL   string   `json:"downloadUrl"`
	}
	status, body, err := get(ctx, client, origin, "/api/agent-config")
	switch {
	case err != nil:
		return store.Site{}, err
	case status == http.StatusNotFound && isEdufeed(ctx, client, origin):
		return store.Site{}, lang.T("Agents are switched off at %s. Ask the people who run that site.", origin)
	case status == http.StatusOK && len(body) > maxConfig && body[0] == '{':
		return store.Site{}, lang.T("The configuration of %s is too large: over 64 KiB.", origin)
	case status != http.StatusOK || json.Unmarshal(body, &config) != nil || config.GroupsRelays == nil:
		return store.Site{}, lang.T("%s is not an Edufeed site. Check the address.", origin)
	}
	site := store.Site{Origin: origin, Name: relay.OneLine(cmp.Or(config.AppName, "Edufeed")), DownloadURL: usableDownload(config.DownloadURL)}
	if site.GroupsRelays, err = usableRelays(origin, config.GroupsRelays); err != nil {
		return store.Site{}, err
	}
	if site.PairingRelays = site.GroupsRelays; len(config.PairingRelays) > 0 {
		site.PairingRelays, err = usableRelays(origin, config.PairingRelays)
	}
	return site, err
}

// isEdufeed asks for the browser's configuration, which a site serves whether agents are on or off.
func isEdufeed(ctx context.Context, client *http.Client, origin string) bool {
	var config struct {
		AppName string `json:"appName"`
	}
	status, body, err := get(ctx, client, origin, "/api/config")
	return err == nil && status == http.StatusOK && json.Unmarshal(body, &config) == nil && config.AppName != ""
}

func usableRelays(origin string, addresses []string) ([]string, error) {
	var usable []relay.URL
	var flaw error = lang.T("Its list of relays is empty.")
	for _, address := range addresses {
		parsed, err := relay.ParseURL(address)
		if err != nil {
			flaw = err
		} else if len(usable) < maxRelays && !slices.ContainsFunc(usable, func(u relay.URL) bool { return u.Host() == parsed.Host() }) {
			usable = append(usable, parsed)
		}
	}
	if len(usable) == 0 {
		return nil, lang.T("%s names no relay that agents can use. %s", origin, flaw)
	}
	return relay.Strings(usable...), nil
}

func get(ctx context.Context, client *http.Client, origin, path string) (status int, body []byte, err error) {
	status, body, err = Download(ctx, client, origin+path, maxConfig)
	if err == nil && (status >= http.StatusInternalServerError || status == http.StatusTooManyRequests) {
		err = fmt.Errorf("HTTP %d", status)
	}
	if err != nil {
		if failure, ok := errors.AsType[*url.Error](err); ok {
			err = failure.Err
		}
		err = unreachableError{lang.T("%s is unreachable. Check the address and your internet connection. (%s)", origin, err)}
	}
	return status, body, err
}

type unreachableError struct{ lang.Text }

func (e unreachableError) Unwrap() []error { return []error{e.Text, ErrUnreachable} }

// Download reads at most one byte more than the limit, and never over plain HTTP from another computer.
func Download(ctx context.Context, client *http.Client, address string, limit int64) (status int, body []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return 0, nil, err
	}
	request.Close = true
	careful := *client
	careful.CheckRedirect = func(next *http.Request, earlier []*http.Request) error {
		if len(earlier) > 5 {
			return errors.New("too many redirects")
		}
		_, err := relay.ParseOrigin(next.URL.String())
		return err
	}
	if err := careful.CheckRedirect(request, nil); err != nil {
		return 0, nil, err
	}
	response, err := careful.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer func() { _ = response.Body.Close() }()
	body, err = io.ReadAll(io.LimitReader(response.Body, limit+1))
	return response.StatusCode, body, err
}

// EditorURL is the page on which the owner saves an agent, for the first time or again.
func EditorURL(origin string, agent ident.PubKey, saved bool) string {
	if saved {
		return origin + "/c/agents/" + string(agent)
	}
	return origin + "/c/agents/new?agent=" + string(agent)
}

// MessageURL is a message in its group's chat.
func MessageURL(origin string, at relay.URL, group string, message ident.EventID) string {
	address := string(at)
	if address == "wss://"+at.Host() && !strings.Contains(at.Host(), ":") {
		address = at.Host()
	}
	query := url.Values{"channel": {group}, "message": {string(message)}}
	return origin + "/groups/" + url.PathEscape(address+"'"+group) + "?" + query.Encode()
}

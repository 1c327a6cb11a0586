// Package pairing learns who owns a new agent, through a nostrconnect link (NIP-46).
package pairing

import (
	"crypto/rand"
	"errors"
	"net/url"
	"strings"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
)

// Invitation is what a connection link holds. Whoever uses it becomes the agent's owner.
type Invitation struct {
	Agent  ident.PubKey
	Secret string
	Relays []string
}

// Invite makes an invitation with a new secret.
func Invite(agent ident.PubKey, relays []string) Invitation {
	return Invitation{Agent: agent, Secret: strings.ToLower(rand.Text()), Relays: relays}
}

// Link is the site's connect page, with the invitation in the fragment, which reaches no server.
func (i Invitation) Link(origin string) string {
	query := url.Values{"relay": i.Relays, "secret": {i.Secret}, "name": {"Edufeed Agent"}}
	return origin + "/agents/connect#" + url.QueryEscape("nostrconnect://"+string(i.Agent)+"?"+query.Encode())
}

// ReadLink is the reverse of Link.
func ReadLink(link string) (Invitation, error) {
	_, fragment, _ := strings.Cut(link, "#")
	inner, _ := url.QueryUnescape(fragment)
	parsed, err := url.Parse(inner)
	if err != nil || parsed.Scheme != "nostrconnect" || parsed.Query().Get("secret") == "" {
		return Invitation{}, errors.New("not a connection link")
	}
	invitation := Invitation{Agent: ident.PubKey(parsed.Host), Secret: parsed.Query().Get("secret")}
	for _, address := range parsed.Query()["relay"] {
		clean, err := relay.ParseURL(address)
		if err != nil {
			return Invitation{}, err
		}
		invitation.Relays = append(invitation.Relays, string(clean))
	}
	return invitation, nil
}

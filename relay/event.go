package relay

import (
	"slices"
	"time"

	"github.com/btcsuite/btcd/btcec/v2/schnorr"
	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
)

// The event kinds that the app reads or writes.
const (
	KindProfile     = 0
	KindNote        = 1
	KindFollows     = 3
	KindDeletion    = 5
	KindReaction    = 7
	KindChat        = 9
	KindPutUser     = 9000
	KindRemoveUser  = 9001
	KindDeleteEvent = 9005
	KindJoin        = 9021
	KindLeave       = 9022
	KindRelayList   = 10002
	KindGroupList   = 10009
	KindPresence    = 20001
	KindAuth        = 22242
	KindConnect     = 24133
	KindPersona     = 30175
	KindAgentRecord = 30177
	KindMetadata    = 39000
	KindAdmins      = 39001
	KindMembers     = 39002
)

// Key signs events.
type Key struct {
	Public ident.PubKey
	Secret ident.Secret
}

// NewKey makes a key from the system's randomness.
func NewKey() Key {
	key, _ := KeyFrom(ident.Secret(nostr.GeneratePrivateKey())) // a generated secret is well-formed
	return key
}

// KeyFrom reads a secret key in hex.
func KeyFrom(secret ident.Secret) (Key, error) {
	public, err := nostr.GetPublicKey(string(secret))
	if err != nil || !nostr.IsValid32ByteHex(string(secret)) {
		return Key{}, lang.T("The stored key is damaged.")
	}
	return Key{Public: ident.PubKey(public), Secret: secret}, nil
}

// Sign makes an event.
func (k Key) Sign(kind int, at time.Time, content string, tags ...nostr.Tag) *nostr.Event {
	event := &nostr.Event{Kind: kind, CreatedAt: nostr.Timestamp(at.Unix()), Content: content, Tags: tags}
	// FastSign leaves out the check of the new signature, which the relay makes anyway.
	_ = event.Sign(string(k.Secret), schnorr.FastSign()) // KeyFrom has checked the secret
	return event
}

// Tag is the value of the first tag of this name, or "".
func Tag(event *nostr.Event, name string) string {
	for _, tag := range event.Tags {
		if len(tag) > 1 && tag[0] == name {
			return tag[1]
		}
	}
	return ""
}

// Tags are the values of all tags of this name.
func Tags[T ~string](event *nostr.Event, name string) []T {
	var values []T
	for _, tag := range event.Tags {
		if len(tag) > 1 && tag[0] == name {
			values = append(values, T(tag[1]))
		}
	}
	return values
}

// Names reports whether the event has a p tag for the key.
func Names(event *nostr.Event, key ident.PubKey) bool {
	return event.Tags.ContainsAny("p", []string{string(key)})
}

// Thread reads a chat message's marked e tags. Both results are empty for a top-level message.
func Thread(event *nostr.Event) (root, parent ident.EventID) {
	for _, tag := range slices.Backward(event.Tags) {
		if len(tag) < 4 || tag[0] != "e" || !nostr.IsValid32ByteHex(tag[1]) {
			continue
		}
		switch tag[3] {
		case "root":
			root = ident.EventID(tag[1])
		case "reply":
			parent = ident.EventID(tag[1])
		}
	}
	if parent == "" {
		parent = root
	}
	return root, parent
}

// ReplyTags place a message under parent, the way the website does.
func ReplyTags(group string, root, parent ident.EventID) nostr.Tags {
	tags := nostr.Tags{{"h", group}}
	if root != parent {
		tags = append(tags, nostr.Tag{"e", string(root), "", "root"})
	}
	return append(tags, nostr.Tag{"e", string(parent), "", "reply"})
}

// Replaces reports whether event is a newer version than old, which may be nil. On a tie the lower id wins.
func Replaces(event, old *nostr.Event) bool {
	return old == nil || event.CreatedAt > old.CreatedAt || (event.CreatedAt == old.CreatedAt && event.ID < old.ID)
}

// Since is a filter's time bound.
func Since(t time.Time) *nostr.Timestamp { return new(nostr.Timestamp(t.Unix())) }

// ByTag is a filter's condition on one tag.
func ByTag[T ~string](name string, values ...T) nostr.TagMap {
	return nostr.TagMap{name: Strings(values...)}
}

// Strings converts keys or ids for a filter.
func Strings[T ~string](values ...T) []string {
	plain := make([]string, len(values))
	for i, value := range values {
		plain[i] = string(value)
	}
	return plain
}

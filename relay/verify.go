package relay

import (
	"crypto/sha256"
	"sync"

	"github.com/nbd-wtf/go-nostr"
)

// memory remembers recent digests, in two generations so that it stays small.
type memory struct {
	mu           sync.Mutex
	young, older map[[sha256.Size]byte]struct{}
}

const generationSize = 4096

func (m *memory) has(text string) bool {
	digest := sha256.Sum256([]byte(text))
	m.mu.Lock()
	defer m.mu.Unlock()
	_, young := m.young[digest]
	_, older := m.older[digest]
	if older && !young {
		m.addLocked(digest)
	}
	return young || older
}

func (m *memory) add(text string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.addLocked(sha256.Sum256([]byte(text)))
}

func (m *memory) addLocked(digest [sha256.Size]byte) {
	if m.young == nil || len(m.young) >= generationSize {
		m.young, m.older = map[[sha256.Size]byte]struct{}{}, m.young
	}
	m.young[digest] = struct{}{}
}

// Verified lists the digests of the signatures that have been checked, for Trust in a later run.
func (d *Dialer) Verified() (digests []byte) {
	d.verified.mu.Lock()
	defer d.verified.mu.Unlock()
	for _, generation := range []map[[sha256.Size]byte]struct{}{d.verified.older, d.verified.young} {
		for digest := range generation {
			digests = append(digests, digest[:]...)
		}
	}
	return digests
}

// Trust saves checking the same rosters, records and recent messages again, which is most of the work of a start.
func (d *Dialer) Trust(digests []byte) {
	d.verified.mu.Lock()
	defer d.verified.mu.Unlock()
	for ; len(digests) >= sha256.Size; digests = digests[sha256.Size:] {
		d.verified.addLocked([sha256.Size]byte(digests))
	}
}

// genuine checks id and signature. A signature is checked once, however many agents and polls see it.
func (c *Conn) genuine(event *nostr.Event) bool {
	if event.GetID() != event.ID {
		c.Ignore(event, "its id does not match its content")
		return false
	}
	if c.dialer.verified.has(event.ID + event.Sig) {
		return true
	}
	if valid, _ := event.CheckSignature(); !valid || !nostr.IsValid32ByteHex(event.PubKey) {
		c.Ignore(event, "its signature is wrong")
		return false
	}
	c.dialer.verified.add(event.ID + event.Sig)
	return true
}

// Ignore logs once why an event was not used, however often the relay sends it.
func (c *Conn) Ignore(event *nostr.Event, why string) {
	if seen := event.ID + event.Sig + why; !c.dialer.ignored.has(seen) {
		c.dialer.ignored.add(seen)
		c.log.Warn("ignored an event", "why", why, "kind", event.Kind, "id", event.GetID()[:12])
	}
}

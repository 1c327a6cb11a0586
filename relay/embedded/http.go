package embedded

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/nbd-wtf/go-nostr"
	"github.com/nbd-wtf/go-nostr/nip11"
)

const maxHTTPAuthSkew = 60 // seconds

// ServeHTTP serves the WebSocket and the NIP-11 document at / and /c/<root>, and below each Buzz's POST /query and /events.
func (r *Relay) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	root, route := "", strings.Trim(request.URL.Path, "/")
	if rest, ok := strings.CutPrefix(route, "c/"); ok {
		root, route, _ = strings.Cut(rest, "/")
	}
	r.mu.Lock()
	faults, known, now := r.faults, r.groups[root] != nil, r.nowLocked()
	r.mu.Unlock()
	w.Header().Set("Date", now.Time().UTC().Format(http.TimeFormat))
	switch {
	case faults.RefuseConnections:
		http.Error(w, "the relay is down", http.StatusServiceUnavailable)
	case root != "" && (!known || faults.NoEndpoints):
		http.NotFound(w, request)
	case route == "" && request.Header.Get("Upgrade") != "":
		r.serveSocket(w, request, root)
	case route == "":
		r.serveInformation(w)
	case (route == "query" || route == "events") && request.Method == http.MethodPost && !faults.NoBridge:
		r.serveBridge(w, request, root, route)
	default:
		http.NotFound(w, request)
	}
}

func (r *Relay) serveInformation(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/nostr+json")
	_ = json.NewEncoder(w).Encode(struct {
		nip11.RelayInformationDocument
		Self string `json:"self"`
	}{
		nip11.RelayInformationDocument{
			Name: "Practice relay", SupportedNIPs: []int{1, 9, 11, 29, 42},
			Limitation: &nip11.RelayLimitationDocument{MaxMessageLength: maxContent, MaxLimit: maxResults, RestrictedWrites: true},
		},
		r.key,
	})
}

func (r *Relay) serveBridge(w http.ResponseWriter, request *http.Request, root, route string) {
	body, err := io.ReadAll(http.MaxBytesReader(w, request.Body, maxFrame))
	if err != nil {
		http.Error(w, err.Error(), http.StatusRequestEntityTooLarge)
		return
	}
	from := visitor{key: r.signer(request, body), root: root}
	if from.key == "" {
		http.Error(w, "auth-required: NIP-98", http.StatusUnauthorized)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	if route == "query" {
		r.bridgeQuery(w, from, body)
	} else {
		r.bridgeEvent(w, from, body)
	}
}

func (r *Relay) bridgeQuery(w http.ResponseWriter, from visitor, body []byte) {
	var filters nostr.Filters
	if err := json.Unmarshal(body, &filters); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	r.mu.Lock()
	events, err := r.storedLocked(from, filters)
	r.mu.Unlock()
	if err != nil {
		http.Error(w, err.Error(), http.StatusForbidden)
		return
	}
	_ = json.NewEncoder(w).Encode(events)
}

func (r *Relay) bridgeEvent(w http.ResponseWriter, from visitor, body []byte) {
	var event nostr.Event
	if err := json.Unmarshal(body, &event); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	outcome, answered := r.receiveRemote(from, &event)
	if !answered {
		http.Error(w, "no answer", http.StatusGatewayTimeout)
		return
	}
	_ = json.NewEncoder(w).Encode(struct {
		EventID  string `json:"event_id"`
		Accepted bool   `json:"accepted"`
		Message  string `json:"message"`
	}{outcome.EventID, outcome.OK, outcome.Reason})
}

// signer is the key that a request's NIP-98 header proves, or empty.
func (r *Relay) signer(request *http.Request, body []byte) string {
	var proof nostr.Event
	data, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(request.Header.Get("Authorization"), "Nostr "))
	if err != nil || json.Unmarshal(data, &proof) != nil || !isGenuine(&proof) {
		return ""
	}
	hash, payload := sha256.Sum256(body), tagValue(&proof, "payload")
	r.mu.Lock()
	defer r.mu.Unlock()
	if proof.Kind != nostr.KindHTTPAuth || !r.isNearNowLocked(&proof, maxHTTPAuthSkew) || tagValue(&proof, "method") != request.Method ||
		!namesAddress(tagValue(&proof, "u"), request.Host+request.URL.Path) || (payload != "" && payload != hex.EncodeToString(hash[:])) {
		return ""
	}
	return proof.PubKey
}

package follows

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
)

func TestAStrangersListNamesOnlyPublicRelays(t *testing.T) {
	list := &nostr.Event{Tags: nostr.Tags{
		{"r", "wss://notes.example"},
		{"r", "wss://inbox.example", "read"},
		{"r", "ws://localhost:7777"},
		{"r", "wss://192.168.0.1"},
		{"r", "wss://printer.local"},
		{"r", "wss://127.1"},
		{"r", "ws://plain.example"},
		{"r"},
		{"r", "wss://10.0.0.1"},
	}}
	search := Search{Home: map[relay.URL]relay.Key{"wss://10.0.0.1": {}}}
	if got := search.writeRelays(list, false); !slices.Equal(got, []target{{"wss://notes.example", false}, {"wss://10.0.0.1", true}}) {
		t.Errorf("got %v", got)
	}
}

func TestPublicClientStaysOffThisComputer(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("it was reached") }))
	defer server.Close()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL, nil)
	if response, err := PublicClient().Do(request); err == nil {
		_ = response.Body.Close()
		t.Error("no error")
	}
}

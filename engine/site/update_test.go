package site

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestOnlyANewerVersionAtASafeAddressIsAnUpdate(t *testing.T) {
	const releases = "https://git.example.org/app/releases"
	for download, want := range map[string]string{
		`"` + releases + `/download/v0.10.0/edufeed-agent_0.10.0_amd64.AppImage"`: "0.10.0",
		`" ` + releases + `/tag/v1.0.0\n"`:                                        "1.0.0",
		`"HTTPS://example.org/2.0.0/Edufeed%20Agent-0.9.2.AppImage?at=3.0.0"`:     "0.9.2",
		`"` + releases + `/download/v0.9.1/edufeed-agent_0.9.1_amd64.AppImage"`:   "",
		`"` + releases + `/tag/v0.8.20"`:                                          "",
		`"` + releases + `/latest"`:                                               "",
		`"https://10.1.2.3/mirror/10.1.2.3/app"`:                                  "",
		`"` + releases + `/tag/v99999999999999999999.0.0"`:                        "",
		`"http://example.org/1.0.0"`:                                              "",
		`"file:///tmp/1.0.0"`:                                                     "",
		`"example.org/1.0.0"`:                                                     "",
		`null`:                                                                    "",
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = fmt.Fprintf(w, `{"groupsRelays":["wss://groups.example.org"],"downloadUrl":%s}`, download)
		}))
		found, err := Fetch(t.Context(), server.Client(), server.URL)
		server.Close()
		var got string
		if update := UpdateAt(found.DownloadURL, "0.9.1"); update != nil {
			got = update.Version
		}
		if err != nil || got != want {
			t.Errorf("%s gave %q, %v", download, got, err)
		}
	}
}

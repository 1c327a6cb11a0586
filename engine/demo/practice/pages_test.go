package practice_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/demo/practice"
)

// visit gets a page, or posts a form to it. The header is pairs of name and value.
func visit(t *testing.T, site *practice.Site, path string, form url.Values, header ...string) *httptest.ResponseRecorder {
	t.Helper()
	request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, site.URL+path, strings.NewReader(form.Encode()))
	if form != nil {
		request.Method = http.MethodPost
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	for i := 0; i < len(header); i += 2 {
		if request.Header.Set(header[i], header[i+1]); header[i] == "Host" {
			request.Host = header[i+1]
		}
	}
	response := httptest.NewRecorder()
	site.ServeHTTP(response, request)
	return response
}

func expect(t *testing.T, response *httptest.ResponseRecorder, status int, texts ...string) {
	t.Helper()
	if response.Code != status {
		t.Fatalf("status %d, want %d:\n%s", response.Code, status, response.Body)
	}
	for _, text := range texts {
		if !strings.Contains(response.Body.String(), text) {
			t.Errorf("no %q in:\n%s", text, response.Body)
		}
	}
}

func classPath(site *practice.Site) string {
	return "/groups/" + url.QueryEscape(site.RelayURL+"'"+site.Class.ID)
}

func TestConfigurationTellsWhetherAgentsAreOn(t *testing.T) {
	on, off := newSite(t), must(practice.New("https://off.test", practice.Options{AgentsOff: true}))
	defer off.Close()
	expect(t, visit(t, on, "/api/agent-config", nil), 200, `"groupsRelays":["ws://127.0.0.1:8000"]`, `"downloadUrl":null`)
	expect(t, visit(t, off, "/api/agent-config", nil), 404)
	expect(t, visit(t, off, "/api/config", nil), 200, `"agents":{"enabled":false`, `"wss://off.test"`)
	expect(t, visit(t, on, "/", nil, "Accept", "application/nostr+json"), 200, `"self":"`+string(on.Relay.PubKey()))
}

func TestPagesFollowTheBrowsersLanguage(t *testing.T) {
	site := newSite(t)
	for header, title := range map[string]string{
		"": "My agents", "de-AT,de;q=0.9": "Meine Agenten", "fr, de;q=0.8, en;q=0.5": "Meine Agenten", "en, de;q=0.5": "My agents",
	} {
		expect(t, visit(t, site, "/c/agents", nil, "Accept-Language", header), 200, title)
	}
}

func TestOtherOriginsCannotPost(t *testing.T) {
	site, form := newSite(t), url.Values{"text": {"hello"}}
	expect(t, visit(t, site, classPath(site), form, "Sec-Fetch-Site", "cross-site"), 403)
	expect(t, visit(t, site, classPath(site), form, "Sec-Fetch-Site", "same-site"), 403)
	expect(t, visit(t, site, classPath(site), form, "Origin", "https://elsewhere.test"), 403)
	expect(t, visit(t, site, classPath(site), form, "Sec-Fetch-Site", "same-origin", "Host", "elsewhere.test:8000"), 421)
	if posted := site.Relay.Query(nostr.Filter{Kinds: []int{9}}); len(posted) != 0 {
		t.Errorf("posted %v", posted)
	}
	expect(t, visit(t, site, classPath(site), form, "Sec-Fetch-Site", "same-origin", "Host", "localhost:8000"), 303)
}

func TestEditorKeepsWhatItCannotSave(t *testing.T) {
	site, key := newSite(t), string(newBot().key)
	expect(t, visit(t, site, "/c/agents/new?agent="+key, nil), 200, key[:12])
	expect(t, visit(t, site, "/c/agents/nonsense", nil), 400, "not a public key")
	expect(t, visit(t, site, "/agents/connect", url.Values{"link": {"nonsense"}}), 400, "not a connection link")
	expect(t, visit(t, site, "/c/agents/"+key, url.Values{"name": {" "}, "instructions": {"Be kind."}}), 400, "a name", "Be kind.")
	long := strings.Repeat("x", 10_001)
	expect(t, visit(t, site, "/c/agents/"+key, url.Values{"name": {"A"}, "instructions": {long}}), 400, "content is too big", long)

	form := url.Values{"name": {"<b>Tutor</b>"}, "instructions": {"One.\r\nTwo."}, "runtime": {"codex"}, "group": {site.Class.ID}}
	expect(t, visit(t, site, "/c/agents/"+key, form), 303)
	expect(t, visit(t, site, "/c/agents", nil), 200, "&lt;b&gt;Tutor", "offline")
	expect(t, visit(t, site, "/c/agents/"+key, nil), 200, "One.\nTwo.", `"codex" selected`, "checked", "Remove")
	expect(t, visit(t, site, "/c/agents/"+key, url.Values{"remove": {""}}), 303)
	expect(t, visit(t, site, "/c/agents", nil), 200, "no agent yet")
}

func TestChatMentionsFoldsAndEscapes(t *testing.T) {
	site, agent := newSite(t), newBot()
	check(site.Save(practice.Agent{PubKey: agent.key, Name: "Tutor", Groups: []practice.Group{site.Class}}))
	for text, picked := range map[string]string{"Why?": string(agent.key), "@tutor Why?": "", "@TUTOR Why?": string(agent.key)} {
		expect(t, visit(t, site, classPath(site), url.Values{"text": {text}, "as": {"pupil"}, "mention": {picked}}), 303)
	}
	questions := site.Relay.Query(nostr.Filter{Kinds: []int{9}, Authors: []string{string(site.Pupil.PubKey)}})
	for i := range 3 {
		if got := questions[i].Content; got != practice.Mention(agent.key)+" Why?" {
			t.Errorf("posted %q", got)
		}
	}
	agent.publish(site, nostr.Event{
		Kind: 9, Tags: nostr.Tags{{"h", site.Class.ID}, {"e", questions[0].ID, "", "reply"}},
		Content: "# Title\n\n**Because** <script>1</script> [x](javascript:1) " + practice.Mention(site.Pupil.PubKey),
	})
	timeline := visit(t, site, classPath(site), nil)
	if expect(t, timeline, 200, "1 reply"); strings.Contains(timeline.Body.String(), "Because") {
		t.Error("a reply shows in the timeline")
	}
	expect(t, visit(t, site, classPath(site)+"?channel="+site.Class.ID+"&message="+questions[0].ID, nil), 200,
		"<p># Title</p>", "<strong>Because</strong> &lt;script&gt;", `<a href="">x</a> @Pupil 1`, ">Agent</span>")
	expect(t, visit(t, site, classPath(site), url.Values{"text": {" \r\n"}}), 400, "Write a message")
	expect(t, visit(t, site, "/groups/elsewhere'id", nil), 400, "no such group")
}

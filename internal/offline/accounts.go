package offline

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Account is the e-mail address of the made-up subscriptions.
const Account = "teacher@example.org"

// RenewedToken is what Codex stores when it renews its made-up sign-in.
const RenewedToken = "made-up-again" //nolint:gosec // opens nothing

// WriteFile writes a file and its folders.
func WriteFile(t *testing.T, path, content string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte(content), 0o600))
}

// WriteProgram writes a shell script and its folders.
func WriteProgram(t *testing.T, path, script string) {
	t.Helper()
	WriteFile(t, path, "#!/bin/sh\n"+script+"\n")
	check(t, os.Chmod(path, 0o700)) //nolint:gosec // a program
}

// SignInToClaude stores a made-up subscription in a home directory, as `claude auth login` would.
func SignInToClaude(t *testing.T, home string) {
	t.Helper()
	WriteFile(t, filepath.Join(home, ".claude", ".credentials.json"), `{"claudeAiOauth": {"accessToken": "made-up",
		"expiresAt": 4102444800000, "scopes": ["user:inference", "user:profile"], "subscriptionType": "max"}}`)
	WriteFile(t, filepath.Join(home, ".claude.json"),
		`{"oauthAccount": {"accountUuid": "1", "organizationUuid": "2", "emailAddress": "`+Account+`"}}`)
}

// SignInToCodex stores a made-up subscription in a CODEX_HOME, as `codex login` would.
func SignInToCodex(t *testing.T, codexHome string) {
	t.Helper()
	claims := `{"email": "` + Account + `", "exp": 4102444800,
		"https://api.openai.com/auth": {"chatgpt_plan_type": "plus", "chatgpt_account_id": "1", "chatgpt_user_id": "2"}}`
	token := "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".made-up"
	WriteFile(t, filepath.Join(codexHome, "auth.json"), fmt.Sprintf(`{"auth_mode": "chatgpt", "last_refresh": %q,
		"tokens": {"id_token": %q, "access_token": %[2]q, "refresh_token": "made-up", "account_id": "1"}}`, time.Now().Format(time.RFC3339), token))
}

// serveCodexAccount stands in for the server at which Codex looks up the made-up subscription.
func serveCodexAccount(t *testing.T) string {
	t.Helper()
	mux := http.NewServeMux()
	mux.HandleFunc("/api/codex/accounts/check", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"accounts": [{"id": "1", "plan_type": "plus", "structure": "personal",
			"workspace_backend_origin": "https://127.0.0.1", "account_routing_override": "NO_CONSTRAINT"}]}`)
	})
	mux.HandleFunc("/oauth/token", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"refresh_token": "`+RenewedToken+`"}`)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

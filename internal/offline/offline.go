// Package offline lets tests install and run the real adapters in a network namespace that has only loopback.
package offline

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/gofrs/flock"
)

const (
	nodeVersion = "22.23.3"
	npmVersion  = "10.9.8"
	// insideVariable holds the kit's directory in the process that runs inside the namespace.
	insideVariable = "EDUFEED_TEST_OFFLINE"
)

// Inside reports whether the test is in the namespace. If not, it has just been run there, and should return.
func Inside(t *testing.T) bool {
	t.Helper()
	if os.Getenv(insideVariable) != "" {
		run(t, "", "ip", "link", "set", "lo", "up")
		if links := run(t, "", "ip", "-oneline", "link", "show", "up"); strings.Contains(links, "\n") {
			t.Fatalf("the namespace has more than loopback:\n%s", links)
		}
		return true
	}
	dir := download(t)
	test := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.timeout=15m", "-test.run=^"+t.Name()+"$")
	test.Env = append(os.Environ(), insideVariable+"="+dir, "PATH="+os.Getenv("PATH")+":/usr/sbin:/sbin",
		"npm_config_registry="+run(t, "", "npm", "config", "get", "registry"))
	test.Stdout, test.Stderr, test.SysProcAttr = os.Stdout, os.Stderr, newNamespace()
	if err := test.Run(); err != nil {
		t.Errorf("in the namespace: %v", err)
	}
	return false
}

// download gets Node, and fills an npm cache with what the app's lockfiles name. It runs nothing of the adapters.
func download(t *testing.T) string {
	t.Helper()
	root := filepath.Dir(run(t, "", "go", "env", "GOMOD"))
	dir := filepath.Join(root, "build", "offline")
	check(t, os.MkdirAll(filepath.Join(dir, "node"), 0o700))
	lock := flock.New(filepath.Join(dir, "lock"))
	check(t, lock.Lock())
	defer lock.Close()

	npm := func(prefix string, args ...string) {
		run(t, prefix, "npm", append(args, "--prefix="+prefix, "--cache="+filepath.Join(dir, "cache"), "--ignore-scripts", "--no-audit")...)
	}
	npm(filepath.Join(dir, "node"), "install", "--prefer-offline", nodePackage()+"@"+nodeVersion, "npm@"+npmVersion)
	for _, name := range []string{"claude", "codex"} {
		source, prefix := filepath.Join(root, "runtimes", "adapters", "locks", name), filepath.Join(dir, name)
		wanted, err := os.ReadFile(filepath.Join(source, "package-lock.json"))
		check(t, err)
		if cached, _ := os.ReadFile(filepath.Join(prefix, "cached")); bytes.Equal(cached, wanted) {
			continue
		}
		check(t, os.RemoveAll(prefix))
		check(t, os.CopyFS(prefix, os.DirFS(source)))
		npm(prefix, "ci")
		check(t, os.RemoveAll(filepath.Join(prefix, "node_modules")))
		check(t, os.WriteFile(filepath.Join(prefix, "cached"), wanted, 0o600))
	}
	return dir
}

func nodePackage() string { return "node-linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1) }

// Env makes the app with this data directory install from the cache, and both runtimes ask the model server at modelURL.
func Env(t *testing.T, dataDir, modelURL string) []string {
	t.Helper()
	dir, nodeDir := os.Getenv(insideVariable), t.TempDir()
	modules, bin := filepath.Join(dir, "node", "node_modules"), filepath.Join(nodeDir, "bin")
	// The app has no setting for Codex's address, so Node hands the adapter a Codex that has it.
	// Uncompressed requests can be searched.
	WriteProgram(t, filepath.Join(bin, "node"),
		`export CODEX_CONFIG='{"features": {"enable_request_compression": false}}'`+"\n"+
			fmt.Sprintf(`CODEX_PATH='%s/local-codex' exec '%s/%s/bin/node' "$@"`, bin, modules, nodePackage()))
	WriteProgram(t, filepath.Join(bin, "local-codex"), fmt.Sprintf(
		"export CODEX_REFRESH_TOKEN_URL_OVERRIDE=%[3]s/oauth/token\n"+
			`exec '%[1]s'/adapters/codex/node_modules/@openai/codex-*/vendor/*/bin/codex -c openai_base_url=%[2]s/v1 -c chatgpt_base_url=%[3]s "$@"`,
		dataDir, modelURL, serveCodexAccount(t)))
	check(t, os.Symlink(filepath.Join(modules, "npm", "bin", "npm-cli.js"), filepath.Join(bin, "npm")))
	return []string{
		"EDUFEED_AGENT_NODE_DIR=" + nodeDir, "ANTHROPIC_BASE_URL=" + modelURL, "no_proxy=127.0.0.1", "NO_PROXY=127.0.0.1",
		"npm_config_offline=true", "npm_config_cache=" + filepath.Join(dir, "cache"), "npm_config_registry=" + os.Getenv("npm_config_registry"),
	}
}

func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir, command.Stderr = dir, &stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, &stderr)
	}
	return strings.TrimSpace(string(output))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

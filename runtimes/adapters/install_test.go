package adapters

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

func TestLockfilesPinTheVerifiedVersions(t *testing.T) {
	for _, runtime := range All() {
		p, _ := productOf(runtime)
		data, _ := locks.ReadFile("locks/" + string(runtime) + "/package-lock.json")
		var lock struct {
			Packages map[string]struct{ Version, Integrity string }
		}
		if err := json.Unmarshal(data, &lock); err != nil || lock.Packages["node_modules/"+p.pkg].Version != p.version {
			t.Errorf("%s is not pinned to %s: %v", p.pkg, p.version, err)
		}
		for name, pkg := range lock.Packages {
			if name != "" && pkg.Integrity == "" {
				t.Errorf("%s has no hash", name)
			}
		}
		if strings.Contains(string(data), "://") {
			t.Errorf("the lockfile of %s names an address", runtime)
		}
	}
}

// withOldAdapter has an adapter of an earlier release, and the new one in $HOME/registry.
func withOldAdapter(t *testing.T, npm string) computer {
	t.Helper()
	c := newComputer(t)
	c.npmPrefix("data/adapters/claude", "0.1.0", claudeCLI("2.0.0", signedIn))
	c.npmPrefix("registry", "0.117.1", claudeCLI("2.1.341", signedIn))
	c.program("node/bin/npm", npm)
	return c
}

func (c computer) mustHaveOnly(version string) {
	c.t.Helper()
	entries, _ := os.ReadDir(c.path("data/adapters"))
	if got := c.mustHave("").Adapter.Version; got != version || len(entries) != 1 {
		c.t.Errorf("version %s in %v, want %s alone", got, entries, version)
	}
}

func TestInstall(t *testing.T) {
	c := withOldAdapter(t, `test -f package-lock.json && env >"$HOME/env" && cp -a "$HOME/registry/node_modules" .`)
	t.Setenv("npm_config_registry", "http://127.0.0.1:1/")
	t.Setenv("ANTHROPIC_API_KEY", "stray")
	var fractions []float64
	if err := c.Install(t.Context(), runtimes.Claude, func(p Progress) { fractions = append(fractions, p.Fraction) }); err != nil {
		t.Fatal(err)
	}
	c.mustHaveOnly("0.117.1")
	if len(fractions) < 2 || fractions[len(fractions)-1] != 1 {
		t.Errorf("progress %v", fractions)
	}
	if env, _ := os.ReadFile(c.path("env")); !strings.Contains(string(env), "npm_config_registry=http://127.0.0.1:1/") || strings.Contains(string(env), "stray") {
		t.Errorf("npm's environment:\n%s", env)
	}
}

func TestFailedInstallKeepsThePreviousOne(t *testing.T) {
	for npm, cause := range map[string]string{
		`echo "npm error code ENOSPC" >&2; exit 1`:                              "ENOSPC",
		`cp -a "$HOME/registry/node_modules" .; rm -r node_modules/@anthropic*`: "incomplete",
		`echo "npm http fetch GET http://user:password@127.0.0.1:1/zod attempt 1 failed with ECONNREFUSED
npm error Exit handler never called!"; exit 1`: "http://127.0.0.1:1: ECONNREFUSED",
	} {
		c := withOldAdapter(t, npm)
		if err := c.Install(t.Context(), runtimes.Claude, nil); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %s", err, cause)
		}
		c.mustHaveOnly("0.1.0")
	}
}

func TestCancelledInstallKeepsThePreviousOne(t *testing.T) {
	c := withOldAdapter(t, "head -c 3000000 /dev/zero >part; sleep 600")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := c.Install(ctx, runtimes.Claude, func(p Progress) {
		if p.Fraction == 0 {
			return
		}
		if err := c.Install(t.Context(), runtimes.Claude, nil); err == nil || !strings.Contains(err.Error(), "already") {
			t.Errorf("a second install: %v", err)
		}
		cancel()
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	c.mustHaveOnly("0.1.0")
}

package rules

import (
	"path"
	"slices"
	"strings"
	"testing"
)

const module = "git.edufeed.org/edufeed/edufeed-agent-connect/"

func within(dir string, parents ...string) bool {
	return slices.ContainsFunc(parents, func(parent string) bool { return strings.HasPrefix(dir+"/", parent+"/") })
}

func mayImport(dir, imported string) bool {
	target, ours := strings.CutPrefix(imported, module)
	testKits := []string{"internal/e2e", "internal/interop", "internal/bench"}
	switch {
	case strings.HasPrefix(imported, "fyne.io/"):
		return within(dir, "gui")
	case within(target, "store/chats", "engine/private", "runtimes/tools") && within(dir, "engine/chat", "engine/prompt", "store/history"):
		return false // a group turn has no way to private chats or tools
	case !ours || within(dir, testKits...):
		return true
	case within(target, testKits...):
		return false
	}
	layer, _, _ := strings.Cut(dir, "/")
	below := map[string][]string{
		".":      {"gui", "cli", "engine"},
		"gui":    {"engine", "docs"},
		"cli":    {"engine"},
		"engine": {"runtimes", "relay", "store"},
	}
	return within(target, append(below[layer], layer, "internal")...)
}

func TestImportsPointOneWay(t *testing.T) {
	for name, file := range sources(t) {
		for _, spec := range file.Imports {
			if imported := strings.Trim(spec.Path.Value, `"`); !mayImport(path.Dir(name), imported) {
				t.Errorf("%s may not import %s", name, imported)
			}
		}
	}
}

func TestTheRuleRefusesEachWrongDirection(t *testing.T) {
	for _, wrong := range [][2]string{
		{"engine", module + "cli"},
		{"cli", module + "gui"},
		{"engine/chat", module + "store/chats"},
		{"gui/form", module + "store"},
		{"relay", module + "store/history"},
		{"runtimes/api", module + "engine/settings"},
		{"internal/proc", module + "store"},
		{"engine", module + "internal/e2e"},
		{"engine", "fyne.io/fyne/v2"},
	} {
		if mayImport(wrong[0], wrong[1]) {
			t.Errorf("%s is allowed to import %s", wrong[0], wrong[1])
		}
	}
}

package rules

import (
	"encoding/json"
	"go/ast"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// phrases maps the first argument of each call of a function or method named T to its file.
func phrases(t *testing.T) map[string]string {
	t.Helper()
	found := map[string]string{}
	for name, file := range sources(t) {
		for node := range ast.Preorder(file) {
			call, ok := node.(*ast.CallExpr)
			if !ok || len(call.Args) == 0 {
				continue
			}
			if callee, ok := call.Fun.(*ast.SelectorExpr); !ok || callee.Sel.Name != "T" {
				continue
			}
			if phrase, ok := constant(call.Args[0]); ok {
				found[phrase] = name
			} else if !call.Ellipsis.IsValid() { // a wrapper named T passes its own arguments on
				t.Errorf("%s: T needs a literal phrase", name)
			}
		}
	}
	return found
}

func constant(expr ast.Expr) (string, bool) {
	switch expr := expr.(type) {
	case *ast.BasicLit:
		text, err := strconv.Unquote(expr.Value)
		return text, err == nil
	case *ast.BinaryExpr:
		left, leftOK := constant(expr.X)
		right, rightOK := constant(expr.Y)
		return left + right, leftOK && rightOK
	}
	return "", false
}

func german(t *testing.T) map[string]string {
	t.Helper()
	all, origin := map[string]string{}, map[string]string{}
	names, _ := filepath.Glob(filepath.Join(root, "internal/lang/de/*.json"))
	for _, name := range names {
		var catalog map[string]string
		data, err := os.ReadFile(name)
		if err == nil {
			err = json.Unmarshal(data, &catalog)
		}
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		for phrase, translation := range catalog {
			if earlier, ok := all[phrase]; ok && earlier != translation {
				t.Errorf("%q is %q in %s, but %q in %s", phrase, earlier, origin[phrase], translation, filepath.Base(name))
			}
			all[phrase], origin[phrase] = translation, filepath.Base(name)
		}
	}
	return all
}

var verbPattern = regexp.MustCompile(`%([-+#0-9.]*)(?:\[(\d+)\])?([a-zA-Z%])`)

// verbs maps each argument's position to its verb, so that a translation may reorder them with %[n]s.
func verbs(format string) map[int]string {
	byArgument, position := map[int]string{}, 0
	for _, match := range verbPattern.FindAllStringSubmatch(format, -1) {
		if match[3] == "%" {
			continue
		}
		if position++; match[2] != "" {
			position, _ = strconv.Atoi(match[2])
		}
		byArgument[position] = match[1] + match[3]
	}
	return byArgument
}

func TestEveryPhraseHasOneGermanTranslation(t *testing.T) {
	used, translations := phrases(t), german(t)
	for phrase, file := range used {
		translation := translations[phrase]
		if strings.TrimSpace(translation) == "" {
			t.Errorf("%s: no German for %q", file, phrase)
		} else if !maps.Equal(verbs(phrase), verbs(translation)) {
			t.Errorf("%s: %q and %q take different arguments", file, phrase, translation)
		}
	}
	for phrase := range translations {
		if used[phrase] == "" {
			t.Errorf("nothing uses the translation of %q", phrase)
		}
	}
}

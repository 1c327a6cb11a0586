// Package rules tests what the compiler does not: the direction of imports, and that every phrase is translated.
package rules

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"
)

const root = "../.."

// sources parses the module's Go files, whatever their build tags, and keys them by their path from the root.
func sources(t *testing.T) map[string]*ast.File {
	t.Helper()
	files := map[string]*ast.File{}
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name == ".git" || name == "build" || entry.Name() == "node_modules" || entry.Name() == "testdata":
			if entry.IsDir() {
				return fs.SkipDir
			}
		case strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go"):
			files[name], err = parser.ParseFile(token.NewFileSet(), path.Join(root, name), nil, parser.SkipObjectResolution)
		}
		return err
	})
	if err != nil || files["main.go"] == nil {
		t.Fatalf("cannot read the source: %v", err)
	}
	return files
}

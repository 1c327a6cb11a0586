package attach

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

func TestLoad(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.dat")
	for content, want := range map[string]string{
		"\ufeffGröße": "text Größe",
		"Gr\xf6\xdfe": `"a.dat" is not text in UTF-8; save it as UTF-8`,
		strings.Repeat("ö", runtimes.MaxAttached): `"a.dat" is too large (the limit is 1 MB)`,
		"\xff\xfeG\x00r\x00\xf6\x00":              "text Grö",
		"%PDF-1.7":                                "pdf %PDF-1.7",
		"GIF89a":                                  "image GIF89a",
		"":                                        `"a.dat" is empty`,
		"PK\x03\x04\x00":                          `"a.dat" is not a text, a PDF or a PNG, JPEG, GIF or WebP image`,
		strings.Repeat("x", maxText+1):            `"a.dat" is too large (the limit is 1 MB)`,
		"GIF89a" + strings.Repeat("x", maxImage):  `"a.dat" is too large (the limit is 5 MB)`,
		"%PDF-" + strings.Repeat("x", runtimes.MaxAttached): `"a.dat" is too large (the limit is 20 MB)`,
	} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		file, err := Load(path)
		if fmt.Sprint(err) != want && fmt.Sprintf("%s %s", file.Kind, file.Data) != want {
			t.Errorf("%.20q: %s, %v", content, file.Kind, err)
		}
	}
	if _, err := Load(filepath.Dir(path)); err == nil {
		t.Error("a folder was taken")
	}
}

func TestFitKeepsTheNewest(t *testing.T) {
	can := runtimes.Abilities{Attachments: []runtimes.AttachmentKind{runtimes.TextFile, runtimes.ImageFile}}
	image := runtimes.Attachment{Name: "a.png", Kind: runtimes.ImageFile, Data: make([]byte, maxImage)}
	pdf := runtimes.Attachment{Name: "b.pdf", Kind: runtimes.PDFFile, Data: []byte("x")}
	var history []runtimes.Exchange
	for i := range 2000 {
		history = append(history, runtimes.Exchange{Prompt: fmt.Sprintf("%1000d", i), Attachments: []runtimes.Attachment{image, pdf}})
	}
	turn, err := Fit(runtimes.Turn{History: history, Attachments: []runtimes.Attachment{image}}, can)
	if err != nil || len(turn.History) != 200 {
		t.Fatalf("%d exchanges, %v", len(turn.History), err)
	}
	newest := turn.History[199]
	first := slices.IndexFunc(turn.History, func(earlier runtimes.Exchange) bool { return earlier.Attachments != nil })
	if first != 197 || !strings.HasSuffix(newest.Prompt, " 1999") || !strings.Contains(newest.Prompt, `"b.pdf" is no longer attached`) || newest.Answer == "" {
		t.Errorf("images from exchange %d on; the newest prompt is %q", first, newest.Prompt)
	}
	if _, err := Fit(runtimes.Turn{Attachments: slices.Repeat([]runtimes.Attachment{image}, 5)}, can); !strings.Contains(fmt.Sprint(err), "too much") {
		t.Errorf("25 MB of images: %v", err)
	}
}

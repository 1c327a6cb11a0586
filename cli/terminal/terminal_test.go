package terminal

import (
	"encoding/json"
	"io"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzTextCannotSteerTheTerminal(f *testing.F) {
	for _, seed := range []string{"\x1b]0;title\a", "a\r\nb\tc", "\u009b2J\x7f", "\u202egnp.exe", "\x9b", "Lehrbot"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var safe strings.Builder
		_, _ = io.WriteString(Safe(&safe), text)
		encoded, _ := json.Marshal(text)
		for _, shown := range []string{Line(text), safe.String(), JSON(string(encoded))} {
			if strings.ContainsAny(shown, "\x00\a\b\r\x1b\x7f\u009b\u202e") || !utf8.ValidString(shown) {
				t.Errorf("%q is shown as %q", text, shown)
			}
		}
		if strings.ContainsAny(Line(text), "\n\t") {
			t.Errorf("%q leaves its line", text)
		}
		var decoded string
		if err := json.Unmarshal([]byte(JSON(string(encoded))), &decoded); err != nil || decoded != string([]rune(text)) {
			t.Errorf("JSON changes %q to %q: %v", text, decoded, err)
		}
	})
}

func TestOrdinaryTextIsKept(t *testing.T) {
	const name = "Größe 👩\u200d🏫 مرحبا 100%"
	if got := Line(name); got != name {
		t.Errorf("got %q", got)
	}
}

func TestKeyAsEditorsSaveIt(t *testing.T) {
	for _, saved := range []string{"sk-1", " sk-1\r\n\r\n", "\ufeffsk-1\n", "\xff\xfes\x00k\x00-\x001\x00\r\x00\n\x00"} {
		if got, err := readSecret(strings.NewReader(saved)); got != "sk-1" {
			t.Errorf("%q gives %q, %v", saved, got, err)
		}
	}
	if _, err := readSecret(strings.NewReader(strings.Repeat("x", maxSecret+1))); err == nil {
		t.Error("an oversized key was cut instead of refused")
	}
}

// Package lang translates what the app says, in the window and in groups. The English phrase is the key.
package lang

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"sync"
)

// Language is a language that the app speaks.
type Language string

// The app's languages.
const (
	English Language = "en"
	German  Language = "de"
)

// Text is a phrase that is translated when it is shown. It is also an error, in English.
type Text struct {
	phrase string
	args   []any
}

// T makes a Text. The phrase is a literal format string with an entry in a file under de/.
// An argument that is a Text is translated too.
func T(phrase string, args ...any) Text { return Text{phrase: phrase, args: args} }

// T translates a phrase at once.
func (l Language) T(phrase string, args ...any) string { return Text{phrase, args}.In(l) }

// Explain words an error for the user: the Text that it wraps, or else its own message.
func (l Language) Explain(err error) string { return Cause(err).In(l) }

// Cause is the Text that an error wraps, or else its own message as one.
func Cause(err error) Text {
	if text, ok := errors.AsType[Text](err); ok {
		return text
	}
	return Text{"%s", []any{err.Error()}}
}

// In words the text in a language.
func (t Text) In(l Language) string {
	phrase := t.phrase
	if l == German {
		if translated, ok := german()[phrase]; ok {
			phrase = translated
		}
	}
	args := make([]any, len(t.args))
	for i, arg := range t.args {
		if inner, ok := arg.(Text); ok {
			arg = inner.In(l)
		}
		args[i] = arg
	}
	return fmt.Sprintf(phrase, args...)
}

// IsZero reports whether the text is unset.
func (t Text) IsZero() bool { return t.phrase == "" }

func (t Text) Error() string { return t.In(English) }

// MarshalText gives the English wording, which scripts can rely on.
func (t Text) MarshalText() ([]byte, error) { return []byte(t.Error()), nil }

// UnmarshalText keeps wording that is already complete.
func (t *Text) UnmarshalText(wording []byte) error {
	*t = Text{"%s", []any{string(wording)}}
	return nil
}

//go:embed de/*.json
var catalogs embed.FS

var german = sync.OnceValue(func() map[string]string {
	phrases := map[string]string{}
	// The files are compiled in, and a test reads each of them.
	names, _ := fs.Glob(catalogs, "de/*.json")
	for _, name := range names {
		data, _ := catalogs.ReadFile(name)
		_ = json.Unmarshal(data, &phrases)
	}
	return phrases
})

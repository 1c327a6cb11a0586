package settings

import (
	"strings"
	"unicode"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
)

// CleanKey takes an API key as it is copied from a page or from a line such as OPENAI_API_KEY="…". It may be empty.
func CleanKey(pasted ident.Secret) (ident.Secret, error) {
	const wrapping = " \t\r\n\u00a0\u200b\ufeff\"'"
	text := string(pasted)
	name, value, _ := strings.Cut(text, "=")
	if name = strings.TrimSpace(name); strings.HasSuffix(name, "_KEY") || strings.HasSuffix(name, "_TOKEN") {
		text = value
	}
	text = strings.Trim(text, wrapping)
	if len(text) > 4096 || (text == "") != (pasted == "") || strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }) {
		return "", lang.T("That is not an API key. Paste only the key: one word, without spaces.")
	}
	return ident.Secret(text), nil
}

package portable

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store"
)

// The limits, in characters, keep every export small enough to import.
const (
	maxName         = 100
	maxPicture      = 2000
	maxInstructions = 65_536
	maxDescription  = 4000 // the traits together, the worldview, the style
)

// Clean checks a character as people type it and returns its stored form.
func Clean(c store.Character, owner ident.PubKey) (store.Character, error) {
	c, err := CleanManner(c)
	if err != nil {
		return c, err
	}
	if err := cmp.Or(checkText(lang.T("Name"), c.Name, maxName), checkText(lang.T("Instructions"), c.Instructions, maxInstructions)); err != nil {
		return c, err
	}
	c.Name, c.Instructions = line(c.Name), paragraphs(c.Instructions)
	switch {
	case c.Name == "":
		return c, lang.T("Give the agent a name.")
	case c.OwnerOnly && owner == "":
		return c, lang.T("With no owner, nobody could ask an agent that answers only its owner. Name an owner, or let the members ask.")
	}
	if c.Picture, err = CleanPicture(c.Picture); err != nil {
		return c, err
	}
	c.Runtime, err = CleanRuntime(c.Runtime)
	return c, err
}

// CleanManner is Clean for what no website manages: traits, worldview and style.
func CleanManner(c store.Character) (store.Character, error) {
	err := cmp.Or(checkText(lang.T("Traits"), strings.Join(c.Traits, ""), maxDescription),
		checkText(lang.T("Worldview"), c.Worldview, maxDescription), checkText(lang.T("Communication style"), c.Style, maxDescription))
	if err != nil {
		return c, err
	}
	var traits []string
	for _, trait := range c.Traits {
		if trait = line(trait); trait != "" && !slices.Contains(traits, trait) {
			traits = append(traits, trait)
		}
	}
	c.Traits, c.Worldview, c.Style = traits, paragraphs(c.Worldview), paragraphs(c.Style)
	return c, nil
}

// CleanPicture checks a picture's address, which may be empty.
func CleanPicture(address string) (string, error) {
	if address = strings.TrimSpace(address); address == "" {
		return "", nil
	}
	parsed, err := url.Parse(address)
	if err != nil || len(address) > maxPicture || !utf8.ValidString(address) || parsed.Hostname() == "" || parsed.User != nil ||
		(parsed.Scheme != "https" && (parsed.Scheme != "http" || !relay.IsLoopback(parsed.Hostname()))) {
		return "", lang.T("The picture must be a web address that starts with https.")
	}
	return address, nil
}

// CleanRuntime reads a runtime's name. Empty is the one that needs no subscription.
func CleanRuntime(name string) (string, error) {
	runtime := cmp.Or(runtimes.Name(strings.ToLower(strings.TrimSpace(name))), runtimes.OwnKey)
	if !slices.Contains([]runtimes.Name{runtimes.OwnKey, runtimes.Claude, runtimes.Codex}, runtime) {
		return "", lang.T("The runtime must be buzz-agent (your own API key or a local model), claude or codex.")
	}
	return string(runtime), nil
}

// OwnerOnly reads who may ask. Empty is the members of the agent's groups.
func OwnerOnly(audience string) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(audience)) {
	case "", anyone, "members":
		return false, nil
	case ownerOnly, "owner":
		return true, nil
	}
	return false, lang.T("Who may ask must be anyone (the members of its groups) or owner-only.")
}

// SplitTraits reads traits that were typed as one list.
func SplitTraits(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ';' || r == '\n' })
}

func checkText(field lang.Text, text string, limit int) error {
	switch {
	case !utf8.ValidString(text):
		return lang.T("%s: the text is not in UTF-8.", field)
	case utf8.RuneCountInString(text) > limit:
		return lang.T("%s: use at most %d characters.", field, limit)
	}
	return nil
}

func line(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}

func paragraphs(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)))
}

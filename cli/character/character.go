// Package character takes an agent's character from flags, or from an interview on the terminal.
package character

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
)

// field is one part of a character, as text.
type field struct {
	flag, usage string
	question    string // empty for what the interview leaves out
	local       bool   // no website manages it
	get         func(*engine.Character) string
	set         func(*engine.Character, string) error
}

func textField[T ~string](f field, place func(*engine.Character) *T) field {
	f.get = func(c *engine.Character) string { return string(*place(c)) }
	f.set = func(c *engine.Character, text string) error {
		*place(c) = T(text)
		return nil
	}
	return f
}

func fields() []field {
	return []field{
		textField(field{flag: "name", usage: "the `NAME` that the group sees", question: "Name"},
			func(c *engine.Character) *string { return &c.Name }),
		textField(field{flag: "instructions", usage: "who the agent is and what it should do, as `TEXT`", question: "Who is it, and what should it do?"},
			func(c *engine.Character) *string { return &c.Instructions }),
		{
			flag: "traits", usage: "a `LIST` with commas, such as \"curious, patient\"", question: "Traits, with commas", local: true,
			get: func(c *engine.Character) string { return strings.Join(c.Traits, ", ") },
			set: func(c *engine.Character, text string) error {
				c.Traits = engine.SplitTraits(text)
				return nil
			},
		},
		textField(field{flag: "worldview", usage: "what it believes and values, as `TEXT`", question: "Worldview", local: true},
			func(c *engine.Character) *string { return &c.Worldview }),
		textField(field{flag: "style", usage: "its communication style, as `TEXT`", question: "Communication style", local: true},
			func(c *engine.Character) *string { return &c.Style }),
		textField(field{
			flag: "runtime", usage: "the `RUNTIME` that writes its answers: buzz-agent (the default: your own API key or a local model), claude or codex",
			question: "Runtime: buzz-agent (own API key or local model), claude or codex",
		}, func(c *engine.Character) *engine.Runtime { return &c.Runtime }),
		{
			flag: "owner", usage: "the `NPUB` of the person who has no limits and may give it orders", question: "Your npub, to be its owner",
			get: ownerOf, set: setOwner,
		},
		textField(field{flag: "respond-to", usage: "`WHO` may ask: anyone (the default: the members of its groups) or owner-only"},
			func(c *engine.Character) *engine.Audience { return &c.RespondTo }),
		textField(field{flag: "picture", usage: "the `URL` of its picture"}, func(c *engine.Character) *string { return &c.Picture }),
	}
}

func ownerOf(c *engine.Character) string {
	if c.Owner == "" {
		return ""
	}
	return c.Owner.Npub()
}

func setOwner(c *engine.Character, text string) (err error) {
	if c.Owner = ""; strings.TrimSpace(text) != "" {
		c.Owner, err = ident.ParsePubKey(text)
	}
	return err
}

// Flags are a command's flags for a character.
type Flags struct{ set *pflag.FlagSet }

// AddFlags declares them.
func AddFlags(set *pflag.FlagSet) Flags {
	for _, f := range fields() {
		set.String(f.flag, "", f.usage)
	}
	return Flags{set}
}

// Given reports whether the user has passed any.
func (flags Flags) Given() bool {
	return slices.ContainsFunc(fields(), func(f field) bool { return flags.set.Changed(f.flag) })
}

// Apply changes what the user has passed a flag for.
func (flags Flags) Apply(c engine.Character) (engine.Character, error) {
	for _, f := range fields() {
		if flag := flags.set.Lookup(f.flag); flag.Changed {
			if err := f.set(&c, flag.Value.String()); err != nil {
				return c, fmt.Errorf("--%s: %w", f.flag, err)
			}
		}
	}
	return c, nil
}

// Interview asks for a character, field by field.
type Interview struct {
	// Ask gets no question twice.
	Ask func(question string) (string, error)
	// Check refuses a character, so that the last question is asked again.
	Check     func(engine.Character) error
	OnWebsite bool // ask only for what the website leaves to this computer
}

// Help says how to answer.
const Help = "Enter keeps what stands in brackets, or leaves a field empty; a single - empties it."

// Run starts from the given character.
func (in Interview) Run(c engine.Character) (_ engine.Character, err error) {
	for _, f := range fields() {
		if f.question != "" && (f.local || !in.OnWebsite) && err == nil {
			c, err = in.askFor(f, c)
		}
	}
	return c, err
}

func (in Interview) askFor(f field, c engine.Character) (engine.Character, error) {
	question := f.question
	if now := f.get(&c); now != "" {
		question += fmt.Sprintf(" [%.63s]", now)
	}
	if !strings.HasSuffix(question, "?") {
		question += ":"
	}
	for asked, try := question, 2; ; try++ {
		answer, err := in.Ask(asked)
		if err != nil {
			return c, err
		}
		changed := c
		if answer == "-" {
			err = f.set(&changed, "")
		} else if answer != "" {
			err = f.set(&changed, answer)
		}
		if err == nil {
			err = in.Check(changed)
		}
		if err == nil {
			return changed, nil
		}
		asked = fmt.Sprintf("%v Try %d. %s", err, try, question)
	}
}

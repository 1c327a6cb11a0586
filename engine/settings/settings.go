// Package settings has the tables of agent settings and app preferences that drive validation, commands, forms and docs.
package settings

import (
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
)

// Key names a setting.
type Key string

// Kind is the type of a setting's value.
type Kind string

// The kinds of value.
const (
	Choice   Kind = "choice"
	Switch   Kind = "switch"
	Word     Kind = "word"
	Address  Kind = "address"
	Integer  Kind = "integer"
	Decimal  Kind = "decimal"
	Duration Kind = "duration"
)

// The values of a Switch.
const (
	On  = "on"
	Off = "off"
)

// Option is one value of a Choice.
type Option struct {
	Value string
	Label lang.Text
}

// Setting is one row of a table.
type Setting struct {
	Key      Key
	Kind     Kind
	Label    lang.Text
	Help     lang.Text
	Default  string // empty where there is none, or where the model's own applies
	Options  []Option
	Min, Max float64 // for numbers; seconds for a Duration
	Scope    Scope
	Advanced bool
}

// Table is a list of settings, in the order of the form.
type Table []Setting

// Values holds the settings that differ from their defaults, in their clean form.
type Values map[Key]string

// Find looks a key up as people type it.
func (t Table) Find(key Key) (Setting, error) {
	clean := Key(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(string(key))), "_", "-"))
	if i := slices.IndexFunc(t, func(s Setting) bool { return s.Key == clean }); i >= 0 {
		return t[i], nil
	}
	names := make([]string, len(t))
	for i, s := range t {
		names[i] = string(s.Key)
	}
	return Setting{}, lang.T("There is no setting %q. The settings are: %s.", key, strings.Join(names, ", "))
}

// Apply returns current with the changes, or an error and no change at all. An empty value restores the default.
func (t Table) Apply(current, changes Values) (Values, error) {
	next := Values{}
	maps.Copy(next, current)
	for _, key := range slices.Sorted(maps.Keys(changes)) {
		setting, err := t.Find(key)
		if err != nil {
			return nil, err
		}
		value, err := setting.Clean(changes[key])
		if err != nil {
			return nil, lang.T("%s: %s", setting.Key, err)
		}
		if next[setting.Key] = value; value == "" {
			delete(next, setting.Key)
		}
	}
	return next, nil
}

// Clean checks a value as people type it and returns its stored form.
func (s Setting) Clean(value string) (string, error) {
	if value = strings.TrimSpace(value); value == "" {
		return "", nil
	}
	switch s.Kind {
	case Choice:
		return s.cleanChoice(value)
	case Switch:
		return cleanSwitch(value)
	case Address:
		return cleanAddress(value)
	case Integer, Decimal:
		return s.cleanNumber(value)
	case Duration:
		return s.cleanDuration(value)
	default:
		if len(value) > 200 || strings.ContainsFunc(value, unicode.IsControl) {
			return "", lang.T("Use one line of at most 200 characters.")
		}
		return value, nil
	}
}

func (s Setting) cleanChoice(value string) (string, error) {
	value = strings.NewReplacer("_", "-", " ", "-").Replace(strings.ToLower(value))
	names := make([]string, len(s.Options))
	for i, option := range s.Options {
		names[i] = option.Value
	}
	if !slices.Contains(names, value) {
		return "", lang.T("Choose one of: %s.", strings.Join(names, ", "))
	}
	return value, nil
}

func cleanSwitch(value string) (string, error) {
	switch strings.ToLower(value) {
	case On, "true", "yes", "1", "an", "ja":
		return On, nil
	case Off, "false", "no", "0", "aus", "nein":
		return Off, nil
	}
	return "", lang.T("Choose one of: %s.", "on, off")
}

// cleanAddress takes a model server's address with or without a scheme, the version or an endpoint's path.
func cleanAddress(value string) (string, error) {
	guessScheme := !strings.Contains(value, "://")
	if guessScheme {
		value = "https://" + value
	}
	address, err := url.Parse(value)
	if err != nil || address.Hostname() == "" || (address.Scheme != "http" && address.Scheme != "https") {
		return "", lang.T("Use an address such as http://localhost:11434/v1.")
	}
	if address.User != nil || address.RawQuery != "" {
		return "", lang.T("Leave passwords and parameters out of the address. The API key has its own place.")
	}
	address.Host, address.Fragment = strings.ToLower(address.Host), ""
	if guessScheme && servesPlainHTTP(address) {
		address.Scheme = "http"
	}
	address.Path = strings.TrimRight(address.Path, "/")
	for _, endpoint := range []string{"/chat/completions", "/models", "/messages", "/audio/transcriptions"} {
		address.Path = strings.TrimSuffix(address.Path, endpoint)
	}
	return address.String(), nil
}

func (s Setting) cleanNumber(value string) (string, error) {
	if s.Kind == Integer {
		number, err := strconv.Atoi(value)
		if err != nil || float64(number) < s.Min || float64(number) > s.Max {
			return "", lang.T("Use a whole number from %d to %d, in digits only.", int(s.Min), int(s.Max))
		}
		return strconv.Itoa(number), nil
	}
	number, err := strconv.ParseFloat(strings.Replace(value, ",", ".", 1), 64)
	if err != nil || math.IsNaN(number) || number < s.Min || number > s.Max {
		return "", lang.T("Use a number from %g to %g.", s.Min, s.Max)
	}
	return strconv.FormatFloat(number, 'f', -1, 64), nil
}

func (s Setting) cleanDuration(value string) (string, error) {
	length, err := ParseDuration(value)
	if err != nil {
		return "", err
	}
	if length.Seconds() < s.Min || length.Seconds() > s.Max {
		return "", lang.T("Use a time from %g seconds to %g minutes.", s.Min, s.Max/60)
	}
	return strconv.FormatFloat(length.Seconds(), 'f', -1, 64) + "s", nil
}

var timeUnits = strings.NewReplacer(" ", "", ",", ".",
	"seconds", "s", "second", "s", "sekunden", "s", "sekunde", "s", "secs", "s", "sec", "s", "sek", "s",
	"minutes", "m", "minuten", "m", "minute", "m", "mins", "m", "min", "m",
	"hours", "h", "hour", "h", "stunden", "h", "stunde", "h", "std", "h", "hrs", "h",
	"days", "d", "day", "d", "tage", "d", "tag", "d")

// ParseDuration reads a length of time such as "90s", "45 min" or "1,5 h". A bare number is ambiguous.
func ParseDuration(text string) (time.Duration, error) {
	clean, scale := timeUnits.Replace(strings.ToLower(strings.TrimSpace(text))), time.Duration(1)
	if days, ok := strings.CutSuffix(clean, "d"); ok && !strings.ContainsFunc(days, unicode.IsLetter) {
		clean, scale = days+"h", 24
	}
	length, err := time.ParseDuration(clean)
	if err != nil || length <= 0 || length > math.MaxInt64/scale {
		return 0, lang.T("Give a length of time with its unit, such as 90s, 45m or 2h.")
	}
	return length * scale, nil
}

package portable

import (
	"encoding/json"
	"errors"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
)

const maxFile = 1 << 20

// Text reads a file of up to 1 MiB, in UTF-8 or UTF-16 as editors save them.
func Text(r io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxFile+1))
	if err != nil {
		return "", err
	}
	if len(data) > maxFile {
		return "", lang.T("The file is larger than 1 MiB, so it was not read.")
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	if err != nil || !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return "", lang.T("The file is not text in UTF-8. Save it as UTF-8 and try again.")
	}
	return text, nil
}

// Decode reads JSON into a struct, and says where it is broken.
func Decode[T any](text string) (value T, err error) {
	if strings.TrimSpace(text) == "" {
		return value, lang.T("The file is empty.")
	}
	err = json.Unmarshal([]byte(text), &value)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		before := paragraphs("." + text[:max(syntax.Offset-1, 0)] + ".")
		return value, lang.T("The file is not valid JSON, in line %d: %s.", 1+strings.Count(before, "\n"), syntax.Error())
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
		kind, _, _ := strings.Cut(mismatch.Value, " ")
		return value, lang.T("In the file, %q has the wrong type of value (%s).", mismatch.Field, kind)
	}
	if err != nil {
		return value, lang.T("The file must hold one JSON object, in curly brackets.")
	}
	return value, nil
}

// addUnknown collects the names of the fields that decoding into the type has passed over.
func addUnknown(names map[string]bool, data json.RawMessage, into reflect.Type, path string) {
	var items []json.RawMessage
	var members map[string]json.RawMessage
	switch {
	case into.Kind() == reflect.Slice && into.Elem().Kind() == reflect.Struct && json.Unmarshal(data, &items) == nil:
		for _, item := range items {
			addUnknown(names, item, into.Elem(), path)
		}
	case into.Kind() == reflect.Struct && json.Unmarshal(data, &members) == nil:
		for field := range into.Fields() {
			tag, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			maps.DeleteFunc(members, func(name string, member json.RawMessage) bool {
				if strings.EqualFold(name, tag) {
					addUnknown(names, member, field.Type, path+tag+".")
				}
				return strings.EqualFold(name, tag)
			})
		}
		for name := range members {
			names[path+name] = true
		}
	}
}

func unknownFields(text string) []string {
	names := map[string]bool{}
	addUnknown(names, json.RawMessage(text), reflect.TypeFor[file](), "")
	return slices.Sorted(maps.Keys(names))
}

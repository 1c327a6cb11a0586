// Package tools has the set-up of an agent's tools, and the requests that wait for the owner's Allow or Deny.
package tools

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/private"
)

// Input is all that a call was given, one field after the other. What would be invisible is spelled out,
// so that the owner allows what they have read.
func Input(call private.ToolCall) string {
	var fields map[string]json.RawMessage
	if json.Unmarshal(call.Input, &fields) != nil || len(fields) == 0 {
		return spelledOut(cmp.Or(strings.TrimPrefix(string(call.Input), "{}"), call.Title))
	}
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		value := string(fields[name])
		_ = json.Unmarshal(fields[name], &value) // any other than a string stays JSON
		if strings.Contains(value, "\n") {
			value = strings.ReplaceAll("\n"+strings.TrimSuffix(value, "\n"), "\n", "\n  ")
		}
		lines = append(lines, name+": "+value)
	}
	slices.SortStableFunc(lines, func(a, b string) int { return cmp.Compare(strings.Count(a, "\n"), strings.Count(b, "\n")) }) // a file's path before its content
	return spelledOut(strings.Join(lines, "\n"))
}

func spelledOut(text string) string {
	var shown strings.Builder
	for _, r := range text {
		if r == '\n' || r == '\t' || (unicode.IsPrint(r) && !unicode.Is(unicode.Variation_Selector, r)) {
			shown.WriteRune(r)
		} else {
			shown.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return shown.String()
}

// Package review has the rules for making suggestions and for the owner's decisions on them. Posting is the chat's job.
package review

import (
	"slices"
	"strings"
	"unicode/utf8"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/chat"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/markup"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/history"
)

// The limits.
const (
	LongestText   = 24_000 // characters
	LongestRemark = 4_000
	MostRemarks   = 50
	MostOpen      = 200 // of an agent's suggestions from outside
)

func clean(text string, limit int) (string, error) {
	if length := utf8.RuneCountInString(text); length > limit {
		return "", lang.T("The text has %d characters, and at most %d fit.", length, limit)
	}
	if text = markup.Tidy(strings.TrimPrefix(text, "\ufeff")); text == "" {
		return "", lang.T("The text is empty.")
	}
	return text, nil
}

// Propose stores a suggestion from outside. Making the same one again gives the first.
func Propose(tx *history.Tx, s history.Suggestion) (id history.SuggestionID, err error) {
	if s.Text, err = clean(s.Text, LongestText); err != nil {
		return 0, err
	}
	open := slices.DeleteFunc(tx.UnfinishedSuggestions(s.Agent), func(other history.Suggestion) bool {
		return other.Kind == history.AnswerKind || !other.State.Open()
	})
	for _, other := range open {
		if other.Group == s.Group && other.Kind == s.Kind && other.Target == s.Target && other.Text == s.Text {
			return other.ID, nil
		}
	}
	if len(open) >= MostOpen {
		return 0, lang.T("%d suggestions are waiting already. The owner must decide on some first.", len(open))
	}
	return tx.Suggest(s), nil
}

func closed(s history.Suggestion) error {
	switch s.State {
	case history.Accepted:
		return lang.T("Suggestion %d has been accepted already.", s.ID)
	case history.Rejected:
		return lang.T("Suggestion %d has been declined already.", s.ID)
	default:
		return lang.T("Suggestion %d was withdrawn: its message was deleted or has been dealt with.", s.ID)
	}
}

// Accept has a text posted, which may be the owner's own. Accepting the same text again changes nothing.
func Accept(tx *history.Tx, s history.Suggestion, text string) (err error) {
	if text != s.Text {
		if text, err = clean(text, max(LongestText, len(s.Text))); err != nil {
			return err
		}
	}
	if s.State == history.Accepted && text == s.Text {
		return nil
	}
	if !s.State.Open() {
		return closed(s)
	}
	s.State, s.Due, s.Setback = history.Accepted, s.Kind != history.ReportKind, ""
	s.Text, s.Edited = text, s.Edited || text != s.Text
	tx.SaveSuggestion(s)
	// Any accepted reply is the question's one answer, so the agent's own turn or draft is dropped.
	if s.Due && tx.End(s.Target, history.Answered, "") {
		tx.Record(s.Agent, s.Target, history.Usage{Answers: 1})
	}
	return nil
}

// Decline posts nothing but the notice for a question. The reason is optional, and stays on this computer.
func Decline(tx *history.Tx, s history.Suggestion, reason string) error {
	if s.State == history.Rejected {
		return nil
	}
	if !s.State.Open() {
		return closed(s)
	}
	if strings.TrimSpace(reason) != "" {
		if err := addRemark(tx, s, true, reason); err != nil {
			return err
		}
	}
	s.State, s.Setback = history.Rejected, ""
	s.Due = s.Kind == history.AnswerKind && tx.End(s.Target, history.Declined, chat.Declined)
	tx.SaveSuggestion(s)
	return nil
}

// Remark adds to the talk about a suggestion. The owner's remark on a draft has the agent write another.
func Remark(tx *history.Tx, s history.Suggestion, byOwner bool, text string) error {
	redraft := byOwner && s.Kind == history.AnswerKind
	if s.State == history.Void || (redraft && !s.State.Open()) {
		return closed(s)
	}
	if len(tx.Remarks(s.ID)) >= MostRemarks {
		return lang.T("Suggestion %d has %d remarks, and takes no more.", s.ID, MostRemarks)
	}
	err := addRemark(tx, s, byOwner, text)
	if err != nil || !byOwner || !s.State.Open() {
		return err
	}
	s.Setback = ""
	if tx.SaveSuggestion(s); redraft {
		tx.SetState(s.Target, history.InReview, history.Waiting, "")
	}
	return nil
}

func addRemark(tx *history.Tx, s history.Suggestion, byOwner bool, text string) error {
	text, err := clean(text, LongestRemark)
	if err == nil {
		tx.AddRemark(s.ID, byOwner, text)
	}
	return err
}

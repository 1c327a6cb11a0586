package secrets

import (
	"errors"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
)

// Kind is why a key cannot be had.
type Kind string

// The kinds of failure.
const (
	Absent  Kind = "absent" // the keyring has held keys and cannot be reached now
	Locked  Kind = "locked"
	Hanging Kind = "hanging"
	Missing Kind = "missing"
	Exposed Kind = "exposed" // other users have access to the file
)

// Error is a failure that the user can act on.
type Error struct {
	Kind Kind
	Path string // the file, for Exposed
}

func (e *Error) Error() string { return e.Text().Error() }

// Unwrap lets front ends translate the error.
func (e *Error) Unwrap() error { return e.Text() }

// Text says what is wrong and what to do.
func (e *Error) Text() lang.Text {
	switch e.Kind {
	case Absent:
		return lang.T("Your keys are in the keyring, which cannot be reached. Log in to your desktop and start the app there.")
	case Locked:
		return lang.T("The keyring is locked. Unlock it with your login password.")
	case Hanging:
		return lang.T("The keyring does not answer. If that lasts, log out and in again.")
	case Exposed:
		return lang.T("Other users can read your keys, so they are not used. Make the file private: chmod 600 %q", e.Path)
	default:
		return lang.T("The key is missing from this computer.")
	}
}

func is(err error, kind Kind) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Kind == kind
}

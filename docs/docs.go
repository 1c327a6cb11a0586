// Package docs carries the teacher's guide into the app, so that it can be read offline.
package docs

import _ "embed"

// Guide is the teacher's guide in English.
//
//go:embed guide.md
var Guide string

// GermanGuide is the teacher's guide in German.
//
//go:embed guide.de.md
var GermanGuide string

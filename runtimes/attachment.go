package runtimes

import (
	"fmt"
	"slices"
)

// AttachmentKind is the form in which a file reaches the model.
type AttachmentKind string

// The kinds of attachment.
const (
	TextFile  AttachmentKind = "text"
	PDFFile   AttachmentKind = "pdf"
	ImageFile AttachmentKind = "image"
)

// MaxAttached bounds one request's files, so that their encoded form stays under the providers' 32 MB.
const MaxAttached = 20 << 20

// Attachment is a file for the model. Package attach makes them.
type Attachment struct {
	Name      string         `json:"name"` // without the folder
	Kind      AttachmentKind `json:"kind"`
	MediaType string         `json:"mediaType"`
	Data      []byte         `json:"-"` // UTF-8 for a TextFile
}

// Refusal is why a file is not sent.
type Refusal string

// The reasons for a refusal.
const (
	TooLarge    Refusal = "is too large"
	TooMuch     Refusal = "is too much together with the other files"
	UnknownKind Refusal = "is not a text, a PDF or a PNG, JPEG, GIF or WebP image"
	NotUTF8     Refusal = "is not text in UTF-8; save it as UTF-8"
	EmptyFile   Refusal = "is empty"
	NotTaken    Refusal = "is of a kind that this model does not take"
)

// AttachmentError names a file that is refused.
type AttachmentError struct {
	Name   string
	Reason Refusal
	Limit  int64 // in bytes, with TooLarge and TooMuch
}

func (e *AttachmentError) Error() string {
	if e.Limit > 0 {
		return fmt.Sprintf("%q %s (the limit is %d MB)", e.Name, e.Reason, e.Limit>>20)
	}
	return fmt.Sprintf("%q %s", e.Name, e.Reason)
}

// Check refuses the first file that cannot be sent, with an *AttachmentError.
func (a Abilities) Check(files []Attachment) error {
	total := 0
	for _, file := range files {
		if !slices.Contains(a.Attachments, file.Kind) {
			return &AttachmentError{Name: file.Name, Reason: NotTaken}
		}
		if total += len(file.Data); total > MaxAttached {
			return &AttachmentError{Name: file.Name, Reason: TooMuch, Limit: MaxAttached}
		}
	}
	return nil
}

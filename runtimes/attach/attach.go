// Package attach reads the owner's files, and fits them and a chat's history into one request.
package attach

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

const (
	maxText  = 1 << 20 // about as much as the largest models read
	maxImage = 5 << 20
)

// Load reads a file. Its content decides its kind, not its name. A refusal is a *runtimes.AttachmentError.
func Load(path string) (runtimes.Attachment, error) {
	// Opening a named pipe would wait for a writer.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return runtimes.Attachment{}, &runtimes.AttachmentError{Name: filepath.Base(path), Reason: runtimes.UnknownKind}
	}
	file, err := os.Open(path)
	if err != nil {
		return runtimes.Attachment{}, err
	}
	defer file.Close()
	return Read(filepath.Base(path), file)
}

// Read is Load for a file that is already open.
func Read(name string, file io.Reader) (runtimes.Attachment, error) {
	refuse := func(reason runtimes.Refusal, limit int64) (runtimes.Attachment, error) {
		return runtimes.Attachment{}, &runtimes.AttachmentError{Name: name, Reason: reason, Limit: limit}
	}
	data, err := io.ReadAll(io.LimitReader(file, runtimes.MaxAttached+1))
	if err != nil {
		return runtimes.Attachment{}, fmt.Errorf("read %q: %w", name, err)
	}
	kind, mediaType, limit := sniff(data)
	if kind == runtimes.TextFile {
		text, refusal := Text(data)
		if refusal == runtimes.NotUTF8 && len(data) > runtimes.MaxAttached { // reading may have stopped inside a character
			return refuse(runtimes.TooLarge, limit)
		}
		if data = []byte(text); refusal != "" {
			return refuse(refusal, 0)
		}
	}
	switch {
	case int64(len(data)) > limit:
		return refuse(runtimes.TooLarge, limit)
	case len(data) == 0:
		return refuse(runtimes.EmptyFile, 0)
	}
	return runtimes.Attachment{Name: name, Kind: kind, MediaType: mediaType, Data: data}, nil
}

func sniff(data []byte) (kind runtimes.AttachmentKind, mediaType string, limit int64) {
	switch mediaType := http.DetectContentType(data); mediaType {
	case "application/pdf":
		return runtimes.PDFFile, mediaType, runtimes.MaxAttached
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		return runtimes.ImageFile, mediaType, maxImage
	default:
		return runtimes.TextFile, "text/plain", maxText
	}
}

// Text decodes a file in UTF-8, or in UTF-16 with a byte order mark. The refusal is empty for those.
func Text(data []byte) (string, runtimes.Refusal) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	switch {
	case bytes.IndexByte(data, 0) >= 0:
		return "", runtimes.UnknownKind
	case err != nil || !utf8.Valid(data):
		return "", runtimes.NotUTF8
	}
	return string(data), ""
}

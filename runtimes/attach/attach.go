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

	"golang.org/x/text/encoding/charmap"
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
		text, isText := Text(data)
		if data = []byte(text); !isText {
			return refuse(runtimes.UnknownKind, 0)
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

// Text decodes a text file as editors and spreadsheets save it. It is false for other files.
func Text(data []byte) (string, bool) {
	if !utf8.Valid(data) {
		data, _, _ = transform.Bytes(unicode.BOMOverride(charmap.Windows1252.NewDecoder()), data) // decoders replace what they cannot read
	}
	return string(bytes.TrimPrefix(data, []byte("\ufeff"))), bytes.IndexByte(data, 0) < 0
}

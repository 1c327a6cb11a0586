package private

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/attach"
)

// Abilities says which files, tool levels and efforts an agent's model takes. The first call may start an adapter.
func (d *Desk) Abilities(ctx context.Context, agent ident.PubKey) (Abilities, error) {
	speaker, err := d.host.Speaker(ctx, agent)
	if err != nil {
		return Abilities{}, err
	}
	return d.abilitiesOf(ctx, speaker)
}

func (d *Desk) abilitiesOf(ctx context.Context, speaker Speaker) (Abilities, error) {
	d.mu.Lock()
	can, known := d.abilities[speaker.Identity]
	d.mu.Unlock()
	if known {
		return can, nil
	}
	can, err := speaker.Private.Abilities(ctx)
	// Only adapters are slow to ask. A model server that is down now may know more later.
	if err != nil || !speaker.Subscription {
		return can, explain(err, speaker)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.abilities[speaker.Identity] = can
	return can, nil
}

// Attach reads a file to go with those chosen so far, or refuses it by name.
func (d *Desk) Attach(ctx context.Context, agent ident.PubKey, path string, chosen []Attachment) (Attachment, error) {
	file, err := attach.Load(path)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return file, lang.T("%q cannot be read: %s.", filepath.Base(path), failure.Err.Error())
	}
	if err != nil {
		return file, explainFile(err)
	}
	all := append(slices.Clone(chosen), file)
	can, err := d.Abilities(ctx, agent)
	return file, cmp.Or(checkText(0, all), err, explainFile(can.Check(all)))
}

func textIn(files []Attachment) (size int) {
	for _, file := range files {
		if file.Kind == TextFile {
			size += len(file.Data)
		}
	}
	return size
}

func checkText(typed int, files []Attachment) error {
	for i, file := range files {
		if typed += textIn(files[i : i+1]); typed > MaxText {
			return lang.T("%q is too long. A message and its text files can hold %d KB together.", file.Name, MaxText>>10)
		}
	}
	return nil
}

func explainFile(err error) error {
	refused, ok := errors.AsType[*runtimes.AttachmentError](err)
	if !ok {
		return err
	}
	switch refused.Reason {
	case runtimes.TooLarge:
		if refused.Limit <= 1<<20 {
			return lang.T("%q is too long. A message and its text files can hold %d KB together.", refused.Name, min(refused.Limit, MaxText)>>10)
		}
		return lang.T("%q is too large. The limit for such a file is %d MB.", refused.Name, refused.Limit>>20)
	case runtimes.TooMuch:
		return lang.T("%q is too much. The files of one message can hold %d MB together.", refused.Name, refused.Limit>>20)
	case runtimes.EmptyFile:
		return lang.T("%q is empty.", refused.Name)
	case runtimes.NotUTF8:
		return lang.T("%q is not text in UTF-8. Save it as UTF-8 and try again.", refused.Name)
	case runtimes.NotTaken:
		return lang.T("This model cannot take %q. Choose another model, or send the content as text.", refused.Name)
	default:
		return lang.T("%q is not a text, a PDF or an image (PNG, JPEG, GIF or WebP).", refused.Name)
	}
}

package private

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/api"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/secrets"
)

const transcribeWithin = 5 * time.Minute

// VoiceProblem says what is missing before a recording can become text, or is nil. It does no I/O.
func (d *Desk) VoiceProblem() error {
	_, _, err := d.voiceService()
	return err
}

// voiceService names the key by its host, so that it never goes to another service.
func (d *Desk) voiceService() (address *url.URL, key secrets.Name, err error) {
	address, err = url.Parse(d.host.Preferences().Get(settings.TranscriptionURL))
	if err != nil || address.Host == "" {
		return nil, "", lang.T("To dictate, enter the address of a transcription service in the preferences.")
	}
	return address, secrets.Name("transcription-key:" + address.Host), nil
}

// SetVoiceKey stores the API key of the transcription service that is set now. The empty key deletes it.
func (d *Desk) SetVoiceKey(ctx context.Context, key ident.Secret) error {
	_, name, err := d.voiceService()
	if err != nil {
		return err
	}
	if key, err = settings.CleanKey(key); err != nil {
		return err
	}
	if key == "" {
		return d.host.Secrets.Delete(ctx, name)
	}
	return d.host.StoreSecret(ctx, name, key)
}

// Transcribe turns a WAV recording into text. The recording is not kept.
func (d *Desk) Transcribe(ctx context.Context, wav []byte) (string, error) {
	address, name, err := d.voiceService()
	if err != nil {
		return "", err
	}
	key, err := d.secret(ctx, name)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, transcribeWithin, tooSlow())
	defer cancel()
	model := d.host.Preferences().Get(settings.TranscriptionModel)
	text, err := api.Transcribe(ctx, api.Transcriber{BaseURL: address.String(), Model: model, Key: key, HTTPClient: d.host.Client}, wav)
	failure, failed := errors.AsType[*runtimes.Failure](err)
	switch text = strings.TrimSpace(text); {
	case err != nil && ctx.Err() != nil:
		return "", context.Cause(ctx)
	case failed:
		return "", voiceFailure(failure.Kind, address.Host, model)
	case err == nil && text == "":
		return "", lang.T("No words were heard in the recording.")
	}
	return text, err
}

func voiceFailure(kind runtimes.FailureKind, service, model string) error {
	switch kind {
	case runtimes.KeyRefused:
		return lang.T("%s refuses the API key.", service)
	case runtimes.UnknownModel:
		return lang.T("%s does not know the model %q.", service, model)
	case runtimes.NoCredit:
		return lang.T("Your account at %s has no credit left.", service)
	case runtimes.Limited:
		return lang.T("A usage limit at %s has been reached.", service)
	case runtimes.Unreachable:
		return lang.T("%s does not answer. Check that it is running, and its address.", service)
	case runtimes.ServerError:
		return lang.T("%s has trouble at the moment. Try again later.", service)
	default:
		return lang.T("%s did not transcribe the recording. Check the address and the model for dictation.", service)
	}
}

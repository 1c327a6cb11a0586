package api

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

const noModelServerDetail = "no model server at this address"

func fail(kind runtimes.FailureKind, detail string) *runtimes.Failure {
	return &runtimes.Failure{Kind: kind, Detail: detail}
}

func noModelServer() *runtimes.Failure { return fail(runtimes.BadSetting, noModelServerDetail) }

func isNoModelServer(err error) bool {
	failure, ok := errors.AsType[*runtimes.Failure](err)
	return ok && strings.HasSuffix(failure.Detail, noModelServerDetail)
}

func refusedSetting(err error) bool {
	failure, ok := errors.AsType[*runtimes.Failure](err)
	return ok && failure.Kind == runtimes.BadSetting && !isNoModelServer(err)
}

// serviceError is what a provider says went wrong. On the wire it is an object or a bare message.
type serviceError struct {
	code    string // a word, or an HTTP status
	kind    string
	param   string
	message string
}

func (e *serviceError) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &e.message) == nil {
		return nil
	}
	var fields struct {
		Code    json.RawMessage `json:"code"`
		Type    string          `json:"type"`
		Param   string          `json:"param"`
		Message string          `json:"message"`
		Detail  string          `json:"detail"`
	}
	_ = json.Unmarshal(data, &fields) // a field of another type stays empty
	*e = serviceError{kind: fields.Type, param: fields.Param, message: cmp.Or(fields.Message, fields.Detail)}
	if code := strings.Trim(string(fields.Code), `"`); code != "null" {
		e.code = code
	}
	return nil
}

// parseError reads an error response. Most servers put the error under "error"; Google wraps that in a list.
func parseError(body []byte) serviceError {
	var list []json.RawMessage
	if json.Unmarshal(body, &list) == nil && len(list) > 0 {
		body = list[0]
	}
	var wrapped struct {
		Error serviceError `json:"error"`
	}
	var bare serviceError
	_ = json.Unmarshal(body, &wrapped) // a body that is not JSON says nothing
	_ = json.Unmarshal(body, &bare)
	return cmp.Or(wrapped.Error, bare)
}

// inStream is the failure for an error that arrived after the status 200.
func (e serviceError) inStream() *runtimes.Failure {
	status, err := strconv.Atoi(e.code)
	switch {
	case err == nil && status >= 400 && status < 600:
	case e.mentions("rate_limit"):
		status = http.StatusTooManyRequests
	case e.mentions("invalid_request"):
		status = http.StatusBadRequest
	default:
		status = http.StatusInternalServerError
	}
	return e.failure(status)
}

func (e serviceError) failure(status int) *runtimes.Failure {
	detail := strings.TrimSpace(fmt.Sprintf("status %d %s", status, cmp.Or(plainWord(e.code), plainWord(e.kind))))
	kind := cmp.Or(e.kindByWords(status), kindByStatus(status))
	if kind == "" {
		return fail(runtimes.BadSetting, detail+": "+noModelServerDetail)
	}
	return fail(kind, detail)
}

// kindByWords covers what providers report under a status that also means other things.
func (e serviceError) kindByWords(status int) runtimes.FailureKind {
	switch {
	case status == http.StatusUnauthorized:
		return ""
	case e.mentions("insufficient_quota", "credit balance", "billing_error", "billing_hard_limit", "specified api usage limits"):
		return runtimes.NoCredit
	case e.mentions("context_length", "context length", "context size", "context window", "prompt is too long", "request too large",
		"content_filter", "content_policy", "invalid_prompt", "flagged"):
		return runtimes.Rejected
	case status >= http.StatusTooManyRequests:
		return ""
	case e.mentions("invalid_api_key", "api key not valid", "valid api key", "incorrect api key"):
		return runtimes.KeyRefused
	case e.mentions("temperature", "effort", "thinking", "stream_options", "max_tokens", "unsupported_parameter", "unsupported_value"):
		return runtimes.BadSetting
	case e.aboutModel(status):
		return runtimes.UnknownModel
	default:
		return ""
	}
}

func (e serviceError) aboutModel(status int) bool {
	if status == http.StatusNotFound {
		// "/models" is a server that names the path which it does not have.
		return e.mentions("model", "no endpoints") && !e.mentions("/models")
	}
	return e.param == "model" || e.mentions("model") && e.mentions("not found", "not_found", "not exist", "invalid model",
		"invalid_model", "not a valid", "unknown", "required", "must provide", "no models", "not support chat", "decommissioned")
}

// kindByStatus is empty for a status that no model server gives at the right address.
func kindByStatus(status int) runtimes.FailureKind {
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden:
		return runtimes.KeyRefused
	case http.StatusPaymentRequired:
		return runtimes.NoCredit
	case http.StatusTooManyRequests:
		return runtimes.Limited
	case http.StatusProxyAuthRequired:
		return runtimes.Unreachable
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		// The question may be the cause, and one question must not take the agent away from the class.
		return runtimes.Rejected
	case http.StatusRequestTimeout, http.StatusConflict, http.StatusTooEarly:
		return runtimes.ServerError
	}
	if status >= http.StatusInternalServerError && status != http.StatusNotImplemented {
		return runtimes.ServerError
	}
	return ""
}

func (e serviceError) mentions(phrases ...string) bool {
	return containsAny(strings.ToLower(e.code+" "+e.kind+" "+e.param+" "+e.message), phrases...)
}

func containsAny(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// plainWord lets through an error code such as "model_not_found", and nothing that could be a key or a message.
func plainWord(text string) string {
	if len(text) > 40 || strings.Trim(text, "abcdefghijklmnopqrstuvwxyz_") != "" {
		return ""
	}
	return text
}

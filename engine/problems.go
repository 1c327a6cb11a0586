package engine

import (
	"errors"
	"strings"
	"syscall"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/adapters"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/secrets"
)

func because(state State, code Code, text lang.Text, fix Fix, target string) condition {
	return condition{state: state, problem: &Problem{Code: code, Text: text, Fix: fix, Target: target}}
}

func paused(until time.Time, code Code, text lang.Text, fix Fix, target string) condition {
	found := because(Paused, code, text, fix, target)
	found.until = until
	return found
}

func guide(code Code, text lang.Text, topic Topic) *Problem {
	return &Problem{Code: code, Text: text, Fix: FixGuide, Target: string(topic)}
}

func clockTime(t time.Time) string {
	if t = t.Local(); t.Before(midnight(time.Now(), 1)) {
		return t.Format("15:04")
	}
	return t.Format("2006-01-02 15:04")
}

func flawProblem(flaw *store.FileError) *Problem {
	return &Problem{Code: CodeDataFile, Text: flaw.Text(), Fix: FixMoveAside, Target: flaw.Path}
}

func storageText(err error) lang.Text {
	// SQLite words a full disk itself.
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || strings.Contains(err.Error(), "disk is full") {
		return lang.T("The disk is full, so nothing can be saved. Free some space.")
	}
	return lang.T("Nothing can be saved on this computer. Check that the disk has space. (%s)", err)
}

func storageProblem(err error) *Problem { return guide(CodeStorage, storageText(err), TopicStorage) }

func relayDown(address relay.URL, err error) condition {
	problem := guide(CodeRelay, lang.T("No connection to %s. The agent keeps trying.", address.Host()), TopicOffline)
	if refusal, refused := errors.AsType[*relay.Refusal](err); refused {
		problem = guide(CodeRelay, lang.T("%s does not let the agent in: %q", address.Host(), refusal.Reason), TopicRelay)
	} else if text, worded := errors.AsType[lang.Text](err); worded {
		problem = guide(CodeRelay, text, TopicRelay)
	}
	return condition{state: Offline, problem: problem}
}

func keyProblem(err error) *Problem {
	if flaw, ok := errors.AsType[*store.FileError](err); ok {
		return flawProblem(flaw)
	}
	if failure, ok := errors.AsType[*secrets.Error](err); ok && failure.Kind != secrets.Missing {
		return guide(CodeKeyring, failure.Text(), TopicKeyring)
	}
	return guide(CodeKeyMissing, lang.Cause(err), TopicKeyMissing)
}

func (a *agent) failureCondition(failure runtimes.Failure) condition {
	runtime := a.definition.Runtime
	text := failureText(failure, runtime, a.values)
	switch {
	case failure.Kind == runtimes.Limited:
		return paused(failure.RetryAt, CodeLimit, text, FixGuide, string(TopicLimits))
	case failure.Kind == runtimes.SignedOut, failure.Kind == runtimes.KeyRefused && runtime != OwnKey:
		return because(NeedsSetup, Code("signin:"+runtime), text, FixRuntimes, string(runtime))
	case failure.Kind == runtimes.KeyRefused:
		return because(NeedsSetup, CodeAPIKey, text, FixSettings, "")
	case failure.Kind == runtimes.NoCredit:
		return because(NeedsSetup, CodeProvider, text, FixStart, "")
	}
	return because(NeedsSetup, CodeProvider, text, FixSettings, "")
}

// failureText never quotes the provider.
func failureText(failure runtimes.Failure, runtime Runtime, values settings.Values) lang.Text {
	service := serviceName(runtime, values)
	if failure.Kind == runtimes.KeyRefused && runtime != OwnKey {
		failure.Kind = runtimes.SignedOut
	}
	switch failure.Kind {
	case runtimes.KeyRefused:
		return lang.T("%s refuses the API key.", service)
	case runtimes.SignedOut:
		return lang.T("Sign in again: %s no longer accepts your login.", service)
	case runtimes.UnknownModel:
		return lang.T("%s does not know the model %q.", service, values.Get(settings.Model))
	case runtimes.BadSetting:
		return lang.T("%s does not accept these settings. Check the address, model, temperature and effort.", service)
	case runtimes.NoCredit:
		return lang.T("Your account at %s has no credit left.", service)
	case runtimes.Limited:
		if failure.RetryAt.IsZero() {
			return lang.T("A usage limit at %s has been reached.", service)
		}
		return lang.T("Paused until %s: a usage limit at %s has been reached.", clockTime(failure.RetryAt), service)
	case runtimes.Unreachable:
		return lang.T("%s does not answer. Check that it is running, and its address.", service)
	case runtimes.Incomplete, runtimes.Rejected:
		return lang.T("%s gave no complete answer. Try another model.", service)
	default:
		return lang.T("%s has trouble at the moment. Try again later.", service)
	}
}

func serviceName(runtime Runtime, values settings.Values) string {
	if runtime == Claude || runtime == Codex {
		return adapters.Title(runtime)
	}
	if host := modelAddress(values).Host; host != "" {
		return host
	}
	return providerName(values).Error()
}

func providerName(values settings.Values) lang.Text {
	setting, _ := settings.Agent.Find(settings.Provider)
	for _, option := range setting.Options {
		if option.Value == values.Get(settings.Provider) && option.Value != string(runtimes.OpenAICompatible) {
			return option.Label
		}
	}
	return lang.T("a model that the owner has yet to choose")
}

// Recipient says who gets a group's messages.
func Recipient(runtime Runtime, values settings.Values) lang.Text {
	host := modelAddress(values).Hostname()
	switch {
	case runtime == Claude:
		return lang.T("Anthropic")
	case runtime == Codex:
		return lang.T("OpenAI")
	case host == "":
		return providerName(values)
	case values.Get(settings.Provider) != string(runtimes.OpenAICompatible):
		return lang.T("%s, through %s", providerName(values), host)
	case relay.IsLoopback(host):
		return lang.T("a local model on the owner's computer")
	}
	return lang.T("the model server at %s", host)
}

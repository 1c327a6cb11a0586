package settings

import (
	"cmp"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

// The keys of an agent's settings.
const (
	Provider            Key = "provider"
	Model               Key = "model"
	BaseURL             Key = "base-url"
	Temperature         Key = "temperature"
	Effort              Key = "effort"
	Harness             Key = "harness"
	ShareSubscription   Key = "share-subscription"
	Review              Key = "review"
	ContextSize         Key = "context-size"
	ContextStrategy     Key = "context-strategy"
	AnswersPerDay       Key = "answers-per-day"
	AnswersPerAskerHour Key = "answers-per-asker-hour"
	AnswersPerAskerDay  Key = "answers-per-asker-day"
	TurnsAtOnce         Key = "turns-at-once"
	TurnTimeout         Key = "turn-timeout"
)

// The keys of the app's preferences.
const (
	Language  Key = "language"
	Theme     Key = "theme"
	Tray      Key = "tray"
	Autostart Key = "autostart"

	Tools              Key = "tools"
	TranscriptionURL   Key = "transcription-url"
	TranscriptionModel Key = "transcription-model"
)

// The values of Harness.
const (
	Builtin = "builtin"
	Buzz    = "buzz"
)

// The values of ContextStrategy.
const (
	Recent   = "recent"
	Relevant = "relevant"
	Mixed    = "mixed"
)

// OllamaURL is where Ollama listens unless it was told otherwise.
const OllamaURL = "http://localhost:11434/v1"

// Scope says which runtimes a setting matters for.
type Scope string

// The scopes; the zero value is every runtime.
const (
	OwnKeyOnly       Scope = "own-key"
	SubscriptionOnly Scope = "subscription"
)

// AppliesTo reports whether the setting has any effect on an agent of this runtime.
func (s Setting) AppliesTo(runtime runtimes.Name) bool {
	return s.Scope == "" || (s.Scope == OwnKeyOnly) == (runtime == runtimes.OwnKey)
}

// Agent is the table of an agent's local settings.
var Agent = Table{
	{
		Key: Provider, Kind: Choice, Scope: OwnKeyOnly, Label: lang.T("Provider"),
		Help: lang.T("The service that writes the answers. It receives the group's messages."),
		Options: []Option{
			{string(runtimes.Anthropic), lang.T("Anthropic")},
			{string(runtimes.OpenAI), lang.T("OpenAI")},
			{string(runtimes.OpenAICompatible), lang.T("Local or other server (OpenAI-compatible)")},
			{string(runtimes.OpenRouter), lang.T("OpenRouter")},
		},
	},
	{
		Key: BaseURL, Kind: Address, Scope: OwnKeyOnly, Label: lang.T("Address"),
		Help: lang.T("The model server's address. Leave it empty for the provider's own."),
	},
	{Key: Model, Kind: Word, Label: lang.T("Model"), Help: lang.T("The model's name, as the provider lists it.")},
	{
		Key: Review, Kind: Switch, Default: Off, Label: lang.T("Review before posting"),
		Help: lang.T("Each answer waits under Suggestions until you accept it."),
	},
	{
		Key: ShareSubscription, Kind: Switch, Default: Off, Scope: SubscriptionOnly, Label: lang.T("Share my subscription"),
		Help: lang.T("Lets group members use your Claude or ChatGPT subscription. The vendors' terms may forbid this."),
	},
	{
		Key: Temperature, Kind: Decimal, Max: 2, Scope: OwnKeyOnly, Advanced: true, Label: lang.T("Temperature"),
		Help: lang.T("Higher values give more varied answers. Empty uses the model's own."),
	},
	{
		Key: Effort, Kind: Word, Advanced: true, Label: lang.T("Effort"),
		Help: lang.T("How long the model thinks, such as low, medium or high. Empty uses the model's own."),
	},
	{
		Key: ContextSize, Kind: Integer, Default: "12", Max: 200, Advanced: true, Label: lang.T("Recent messages"),
		Help: lang.T("How many messages from outside the thread, and notes of followed people, the model gets."),
	},
	{
		Key: ContextStrategy, Kind: Choice, Default: Recent, Advanced: true, Label: lang.T("Choice of context"),
		Help:    lang.T("Which of those messages and notes: the newest, those that share words with the question, or half of each."),
		Options: []Option{{Recent, lang.T("Newest")}, {Relevant, lang.T("Matching the question")}, {Mixed, lang.T("Mixed")}},
	},
	{
		Key: AnswersPerDay, Kind: Integer, Default: "500", Min: 1, Max: 1e6, Advanced: true, Label: lang.T("Answers per day"),
		Help: lang.T("Model turns in a day, retries included. After that the agent pauses until midnight."),
	},
	{
		Key: AnswersPerAskerHour, Kind: Integer, Default: "20", Min: 1, Max: 1e6, Advanced: true,
		Label: lang.T("Per person and hour"), Help: lang.T("Answers to one person within an hour. You have no limit."),
	},
	{
		Key: AnswersPerAskerDay, Kind: Integer, Default: "60", Min: 1, Max: 1e6, Advanced: true,
		Label: lang.T("Per person and day"), Help: lang.T("Answers to one person in a day. You have no limit."),
	},
	{
		Key: TurnsAtOnce, Kind: Integer, Default: "32", Min: 1, Max: 256, Advanced: true, Label: lang.T("Answers at once"),
		Help: lang.T("Questions that are worked on side by side. Claude Code and Codex share 4 across all agents."),
	},
	{
		Key: TurnTimeout, Kind: Duration, Default: "3m", Min: 1, Max: 3600, Advanced: true, Label: lang.T("Time for an answer"),
		Help: lang.T("How long the model may take, such as 90s. Waiting for its turn does not count."),
	},
	{
		Key: Harness, Kind: Choice, Default: Builtin, Advanced: true, Label: lang.T("Harness"),
		Help:    lang.T("Built-in only chats. Buzz gives the model a shell, your files and the agent's key, and answers only you."),
		Options: []Option{{Builtin, lang.T("Built-in (chat only)")}, {Buzz, lang.T("Buzz (coding agent)")}},
	},
}

// App is the table of the app's preferences.
var App = Table{
	{
		Key: Language, Kind: Choice, Default: "system", Label: lang.T("Language"),
		Help:    lang.T("For the window and for notices in groups."),
		Options: []Option{{"system", lang.T("Like the system")}, {"en", lang.T("English")}, {"de", lang.T("Deutsch")}},
	},
	{
		Key: Theme, Kind: Choice, Default: "system", Label: lang.T("Appearance"), Help: lang.T("Light or dark colours."),
		Options: []Option{{"system", lang.T("Like the system")}, {"light", lang.T("Light")}, {"dark", lang.T("Dark")}},
	},
	{
		Key: Tray, Kind: Switch, Default: Off, Label: lang.T("Keep running in the tray"),
		Help: lang.T("Agents stay online when you close the window."),
	},
	{
		Key: Autostart, Kind: Switch, Default: Off, Label: lang.T("Start when I log in"),
		Help: lang.T("Agents come online without you opening the app."),
	},
	{
		Key: Tools, Kind: Switch, Default: Off, Label: lang.T("Allow tools in my chats and tasks"),
		Help: lang.T("Off stops all tools at once, whatever is set for an agent. Groups never get tools."),
	},
	{
		Key: TranscriptionURL, Kind: Address, Advanced: true, Label: lang.T("Address for dictation"),
		Help: lang.T("An OpenAI-compatible transcription service, which may be a local one. It receives your recordings."),
	},
	{
		Key: TranscriptionModel, Kind: Word, Default: "whisper-1", Advanced: true, Label: lang.T("Model for dictation"),
		Help: lang.T("The model's name, as the transcription service lists it."),
	},
}

var allSettings = slices.Concat(Agent, App)

// Get is a setting's value, or its default.
func (v Values) Get(key Key) string {
	for i := range allSettings {
		if allSettings[i].Key == key {
			return cmp.Or(v[key], allSettings[i].Default)
		}
	}
	return v[key]
}

// IsOn reads a Switch.
func (v Values) IsOn(key Key) bool { return v.Get(key) == On }

// Int reads an Integer.
func (v Values) Int(key Key) int {
	number, _ := strconv.Atoi(v.Get(key)) // checked by Clean
	return number
}

// Duration reads a Duration.
func (v Values) Duration(key Key) time.Duration {
	length, _ := time.ParseDuration(v.Get(key)) // checked by Clean
	return length
}

// servesPlainHTTP guesses the scheme of an address typed without one: servers at home or at school have no certificate.
func servesPlainHTTP(address *url.URL) bool {
	host := address.Hostname()
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsLoopback() || ip.IsPrivate() || ip.IsUnspecified()
	}
	return !strings.Contains(host, ".") || strings.HasSuffix(host, ".local")
}

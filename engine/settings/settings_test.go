package settings

import (
	"testing"
	"time"
)

func TestValuesAsPeopleTypeThem(t *testing.T) {
	for _, c := range []struct {
		key         Key
		typed, want string
	}{
		{" Provider", " OpenAI Compatible\r\n", "openai-compatible"},
		{"BASE_URL", "localhost:11434/v1/", "http://localhost:11434/v1"},
		{BaseURL, "192.168.1.5:8080", "http://192.168.1.5:8080"},
		{BaseURL, "API.example.org/v1/chat/completions", "https://api.example.org/v1"},
		{BaseURL, "HTTP://school.example.org", "http://school.example.org"},
		{Temperature, "0,7", "0.7"},
		{ShareSubscription, "Yes", On},
		{TurnTimeout, "1,5 Min", "90s"},
		{ContextSize, "0", "0"},
		{Model, "Llama3.2:3B", "Llama3.2:3B"},
	} {
		got, err := Agent.Apply(nil, Values{c.key: c.typed})
		setting, _ := Agent.Find(c.key)
		if err != nil || got[setting.Key] != c.want {
			t.Errorf("%s=%q gave %v, %v; want %q", c.key, c.typed, got, err, c.want)
		}
	}
}

func TestBadValuesChangeNothing(t *testing.T) {
	for _, bad := range []Values{
		{"colour": "red"},
		{Provider: "ollama"},
		{BaseURL: "ftp://host"},
		{BaseURL: "https://user:key@host"},
		{Temperature: "NaN"},
		{Temperature: "3"},
		{AnswersPerDay: "1.000"},
		{AnswersPerDay: "0"},
		{TurnTimeout: "90"},
		{TurnTimeout: "2h"},
		{Model: "two\nlines"},
		{ShareSubscription: "maybe"},
	} {
		current := Values{Effort: "low"}
		bad[Effort] = "high"
		if got, err := Agent.Apply(current, bad); err == nil || got != nil || current[Effort] != "low" {
			t.Errorf("%v gave %v, %v", bad, got, err)
		}
	}
}

func TestAnEmptyValueRestoresTheDefault(t *testing.T) {
	got, err := Agent.Apply(Values{ContextSize: "3"}, Values{ContextSize: " "})
	if err != nil || got.Int(ContextSize) != 12 || got.Duration(TurnTimeout) != 3*time.Minute {
		t.Errorf("%v, %v", got, err)
	}
}

func TestParseDuration(t *testing.T) {
	for typed, want := range map[string]time.Duration{
		"45 Minuten": 45 * time.Minute, "1h 30min": 90 * time.Minute, "2 days": 48 * time.Hour, "1 Std": time.Hour,
		"45": 0, "-5m": 0, "": 0, "999999d": 0,
	} {
		if got, err := ParseDuration(typed); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q gave %s, %v", typed, got, err)
		}
	}
}

// FuzzClean holds Clean to accepting its own result, which is what reading agents.json relies on.
func FuzzClean(f *testing.F) {
	for _, seed := range []string{"on", "1,5", "90 s", "[::1]:80/v1/models/", "Open_AI", "host/models/models", "h/a%2Fb?", "-0"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		for _, setting := range allSettings {
			if clean, err := setting.Clean(typed); err == nil {
				if _, err := setting.Clean(clean); err != nil {
					t.Fatalf("%s: %q became %q, which is refused: %v", setting.Key, typed, clean, err)
				}
			}
		}
	})
}

package buzz

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

const (
	stamp     = "2027-01-02T20:04:20.033469Z  WARN buzz_acp: "
	readyLine = stamp + "presence set to online\n"
	apiKey    = "the-api-key"
)

// replay feeds output in pieces of a given size, and returns the reported states.
func replay(output string, size int) (*sidecarLog, []Status) {
	var reports []Status
	log := &sidecarLog{report: func(status Status) { reports = append(reports, status) }, secrets: []ident.Secret{apiKey, "", "to"}}
	writer := &lineWriter{each: log.read}
	for piece := range slices.Chunk([]byte(output), size) {
		_, _ = writer.Write(piece)
	}
	writer.flush()
	return log, reports
}

// The fixtures are the output of Buzz 0.5.18 in the tests of real_test.go.
func TestCapturedLogs(t *testing.T) {
	ready := Status{Ready: true}
	refused := Status{Ready: true, LastError: runtimes.Failure{Kind: runtimes.KeyRefused, Detail: "code -32001"}}
	for name, want := range map[string][]Status{
		"Answer-anthropic": {ready},
		"NoGroup":          {{NoGroup: true}, {NoGroup: true, Ready: true}},
		"NoRelay":          {{RelayLost: true}},
		"Outage":           {ready, {Ready: true, RelayLost: true}, ready},
		"RefusedKey":       {ready, refused, ready},
	} {
		output, err := os.ReadFile(filepath.Join("testdata", name+".log"))
		if err != nil {
			t.Fatal(err)
		}
		coloured := strings.NewReplacer(" INFO ", " \x1b[32mINFO\x1b[0m \x1b[2m", "buzz_acp:", "buzz_acp\x1b[0m\x1b[2m:\x1b[0m", "\n", "\r\n")
		for size, text := range map[int]string{1 << 20: string(output), 7: coloured.Replace(string(output))} {
			log, reports := replay(text, size)
			if !slices.Equal(reports, want) || log.shutdown != (name == "Outage") {
				t.Errorf("%s: got %+v, shutdown %v", name, reports, log.shutdown)
			}
			if tail := strings.Join(log.tail, "\n"); strings.Contains(tail, apiKey) || strings.Contains(tail, "Private") || strings.Contains(tail, "\x1b") {
				t.Errorf("%s leaks:\n%s", name, tail)
			}
		}
	}
}

func TestFailedTurns(t *testing.T) {
	for text, want := range map[string]runtimes.FailureKind{
		"(code -32000): Authentication required":                                   runtimes.SignedOut,
		"(code -32603): Internal error: API Error: 401 OAuth token has expired.":   runtimes.SignedOut,
		"(code -32603): Internal error: You've hit your 5-hour limit · resets 3pm": runtimes.Limited,
		"(code -32002): llm model not found: (m) 404 Not Found: {}":                runtimes.UnknownModel,
		"(code -32000): llm: (m) 429 Too Many Requests: insufficient_quota":        runtimes.NoCredit,
		"(code -32603): Internal error":                                            runtimes.ServerError,
	} {
		log, _ := replay(readyLine+stamp+"agent_returned (application error — pipe intact) agent=0 error=Agent reported error "+text, 100)
		if got := log.status; got.LastError.Kind != want || got.SignedOut != (want == runtimes.SignedOut) {
			t.Errorf("%s: got %+v", text, got)
		}
	}
}

func TestTheTailHoldsNoSecretAndNoMessage(t *testing.T) {
	log, _ := replay(strings.Join([]string{
		"Error: bad key nsec1canary, sk-ant-canary-canary or " + apiKey + " at http://user:canary@proxy.test",
		readyLine,
		stamp + `failed to parse relay message: EOF — raw: ["EVENT","x",{"content":"canary"}]`,
		stamp + "slash-command pass-through channel=1 command=/canary",
		stamp + "session_prompt error: API Error: 500 canary", "canary, in the error's second line",
		"2027-01-02T20:04:20.033469Z  INFO acp::stream: canary",
	}, "\n"), 100)
	tail := strings.Join(log.tail, "\n")
	if strings.Contains(tail, "canary") || strings.Contains(tail, apiKey) || !strings.Contains(tail, "session_prompt error … API Error: 500") {
		t.Errorf("got:\n%s", tail)
	}
}

func FuzzLog(f *testing.F) {
	f.Add(readyLine+stamp+"relay NOTICE: x\n\xff\n", 3)
	f.Add(strings.Repeat("a\nb\n", 50)+"x"+strings.Repeat("ä", 5000), 1000)
	f.Add("the-api\x1b[0m-key", 1)
	f.Fuzz(func(t *testing.T, output string, size int) {
		whole, _ := replay(output, len(output)+1)
		log, _ := replay(output, max(size%5000, 1))
		if !slices.Equal(log.tail, whole.tail) || log.status != whole.status || len(log.tail) > tailLines {
			t.Errorf("in pieces: %q\nat once: %q", log.tail, whole.tail)
		}
		for _, line := range log.tail {
			if len(line) > maxLineKept || !utf8.ValidString(line) || strings.Contains(line, apiKey) || strings.Contains(line, "\x1b") {
				t.Errorf("kept %q", line)
			}
		}
	})
}

//go:build interop

package microphone

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/e2e"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/e2e/sound"
)

type recording struct {
	finish, done chan struct{}
	wav          []byte
	err          error

	mu   sync.Mutex
	most Progress
}

// start returns once the microphone is open, or has failed.
func start(ctx context.Context, limit time.Duration) *recording {
	r, listening := &recording{finish: make(chan struct{}), done: make(chan struct{})}, make(chan struct{})
	listens := sync.OnceFunc(func() { close(listening) })
	go func() {
		defer close(r.done)
		defer listens()
		r.wav, r.err = Record(ctx, r.finish, limit, func(progress Progress) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.most = Progress{progress.Length, max(r.most.Level, progress.Level)}
			listens()
		})
	}()
	<-listening
	return r
}

func (r *recording) reaches(t *testing.T, length time.Duration) {
	t.Helper()
	if !e2e.Poll(func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		return r.most.Length >= length
	}) {
		t.Fatalf("the recording did not reach %v", length)
	}
}

func (r *recording) wait(t *testing.T) {
	t.Helper()
	select {
	case <-r.done:
	case <-time.After(20 * time.Second):
		t.Fatal("the recording did not end")
	}
}

func (r *recording) fails(t *testing.T, words string) {
	t.Helper()
	if r.wait(t); r.err == nil || !strings.Contains(r.err.Error(), words) {
		t.Errorf("got %v, want %q", r.err, words)
	}
}

func TestWhatIsSpokenIsRecordedSampleForSample(t *testing.T) {
	server, speech := sound.Start(t), sound.Sweep(2*time.Second)
	server.PlugIn()
	r := start(t.Context(), Longest)
	server.Speak(speech)
	r.reaches(t, time.Second)
	close(r.finish)
	if r.wait(t); r.err != nil {
		t.Fatal(r.err)
	}
	if !bytes.Contains(r.wav, speech[bytesPerSecond/2:bytesPerSecond]) {
		t.Error("the recording is not what was spoken")
	}
	if kind, size := http.DetectContentType(r.wav), binary.LittleEndian.Uint32(r.wav[40:]); kind != "audio/wave" || int(size) != len(r.wav)-44 {
		t.Errorf("%s of %d bytes announces %d", kind, len(r.wav), size)
	}
	if r.most.Level < 0.3 || r.most.Level > 0.4 {
		t.Errorf("the level reached %v", r.most.Level)
	}
}

func TestARecordingEndsAtItsLimit(t *testing.T) {
	server := sound.Start(t)
	server.PlugIn()
	r := start(t.Context(), time.Second/2)
	server.Speak(sound.Sweep(2 * time.Second))
	if r.wait(t); r.err != nil || len(r.wav) != 44+bytesPerSecond/2 {
		t.Errorf("%d bytes, %v", len(r.wav), r.err)
	}
}

func TestDiscardingReleasesTheMicrophone(t *testing.T) {
	server := sound.Start(t)
	server.PlugIn()
	ctx, discard := context.WithCancel(t.Context())
	r := start(ctx, Longest)
	if !server.IsRecorded() {
		t.Error("nothing listens")
	}
	discard()
	if r.wait(t); r.wav != nil || !errors.Is(r.err, context.Canceled) {
		t.Errorf("%d bytes, %v", len(r.wav), r.err)
	}
	if !e2e.Poll(func() bool { return !server.IsRecorded() }) {
		t.Error("the microphone stays open")
	}
}

func TestEachMissingPartIsNamed(t *testing.T) {
	server := sound.Start(t)
	start(t.Context(), Longest).fails(t, "No microphone was found")

	server.PlugIn()
	r := start(t.Context(), time.Second/4)
	server.Speak(make([]byte, bytesPerSecond))
	r.fails(t, "heard nothing")

	server.Kill()
	start(t.Context(), Longest).fails(t, "neither PipeWire nor PulseAudio")
}

func TestWhatWasSaidOutlivesTheSoundServer(t *testing.T) {
	server := sound.Start(t)
	server.PlugIn()
	r := start(t.Context(), Longest)
	server.Speak(sound.Sweep(time.Second))
	r.reaches(t, time.Second/2)
	server.Kill()
	close(r.finish)
	if r.wait(t); r.err != nil || len(r.wav) < bytesPerSecond/2 {
		t.Errorf("%d bytes, %v", len(r.wav), r.err)
	}
	stacks := make([]byte, 1<<20)
	if !e2e.Poll(func() bool { return !bytes.Contains(stacks[:runtime.Stack(stacks, true)], []byte("malgo")) }) {
		t.Error("the microphone is never released")
	}
}

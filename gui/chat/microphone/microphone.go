// Package microphone records speech from the desktop's default input, through miniaudio.
package microphone

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/gen2brain/malgo"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
)

// Longest is the length at which a recording ends by itself.
const Longest = 5 * time.Minute

// Speech models work on 16 kHz, mono, 16 bits.
const (
	rate           = 16000
	bytesPerSecond = 2 * rate
	reportEvery    = 200 * time.Millisecond
	// silence is the peak of a muted input. Speech models make words up for such recordings.
	silence = 0.002
)

// Progress is how far a recording has come.
type Progress struct {
	Length time.Duration
	Level  float32 // the peak since the last report, from 0 to 1
}

// Record returns a WAV file of what is heard until finish is closed or the limit is reached.
// Ending ctx discards the recording. report is called a few times a second.
func Record(ctx context.Context, finish <-chan struct{}, limit time.Duration, report func(Progress)) ([]byte, error) {
	sound := &tape{room: 2 * int(limit.Seconds()*rate), ended: make(chan struct{})}
	release, err := listen(sound)
	if err != nil {
		return nil, err
	}
	defer func() { go release() }() // a sound server that hangs must not hold up the recording
	ticker := time.NewTicker(reportEvery)
	defer ticker.Stop()
	for {
		report(sound.progress())
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-finish:
			return sound.wav()
		case <-sound.ended:
			return sound.wav()
		}
	}
}

// listen feeds the tape until it is released.
func listen(sound *tape) (release func(), err error) {
	// PipeWire speaks PulseAudio's protocol. Left to itself, miniaudio would end at a backend that records silence.
	system, err := malgo.InitContext([]malgo.Backend{malgo.BackendPulseaudio}, malgo.ContextConfig{}, nil)
	if err != nil {
		return nil, lang.T("No microphone can be reached, because neither PipeWire nor PulseAudio answers. Type your message instead.")
	}
	leave := func() {
		_ = system.Uninit()
		system.Free()
	}
	missing := lang.T("No microphone was found. Plug one in, choose it in your computer's sound settings and try again.")
	if inputs, err := system.Devices(malgo.Capture); err != nil || !slices.ContainsFunc(inputs, isDefaultMicrophone) {
		leave()
		return nil, errors.Join(missing, err)
	}
	config := malgo.DefaultDeviceConfig(malgo.Capture)
	config.SampleRate, config.Capture.Format, config.Capture.Channels = rate, malgo.FormatS16, 1
	config.PeriodSizeInMilliseconds, config.Pulse.StreamNameCapture = 50, "Edufeed Agent"
	device, err := malgo.InitDevice(system.Context, config, malgo.DeviceCallbacks{
		Data: func(_, samples []byte, _ uint32) { sound.add(samples) }, Stop: sound.end,
	})
	if err != nil {
		leave()
		return nil, errors.Join(missing, err)
	}
	release = func() {
		_ = device.Stop() // Uninit alone would wait for the next samples
		device.Uninit()
		leave()
	}
	if err := device.Start(); err != nil {
		release()
		return nil, errors.Join(missing, err)
	}
	return release, nil
}

// isDefaultMicrophone is false for a monitor, the loudspeakers' own sound, which becomes the default where there is no microphone.
func isDefaultMicrophone(input malgo.DeviceInfo) bool {
	return input.IsDefault != 0 && !bytes.HasSuffix(bytes.TrimRight(input.ID[:], "\x00"), []byte(".monitor"))
}

// tape collects samples from miniaudio's thread.
type tape struct {
	room   int
	ended  chan struct{}
	ending sync.Once

	mu              sync.Mutex
	samples         []byte
	recent, loudest float32
}

func (t *tape) end() { t.ending.Do(func() { close(t.ended) }) }

func (t *tape) add(samples []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	samples = samples[:min(len(samples), t.room-len(t.samples))]
	for sample := range slices.Chunk(samples, 2) {
		t.recent = max(t.recent, float32(math.Abs(float64(int16(binary.LittleEndian.Uint16(sample)))/math.MinInt16)))
	}
	t.loudest = max(t.loudest, t.recent)
	if t.samples = append(t.samples, samples...); len(t.samples) == t.room {
		t.end()
	}
}

func (t *tape) progress() Progress {
	t.mu.Lock()
	defer t.mu.Unlock()
	progress := Progress{Length: time.Duration(len(t.samples)) * time.Second / bytesPerSecond, Level: t.recent}
	t.recent = 0
	return progress
}

func (t *tape) wav() ([]byte, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.loudest < silence {
		return nil, lang.T("The microphone heard nothing. Check that it is not muted, then try again.")
	}
	const pcm, channels, formatSize = 1, 1, 16
	size := uint32(len(t.samples))
	header, err := binary.Append(nil, binary.LittleEndian, struct {
		Riff                 [4]byte
		RiffSize             uint32
		Wave                 [8]byte
		FormatSize           uint32
		Format, Channels     uint16
		Rate, BytesPerSecond uint32
		BytesPerFrame, Bits  uint16
		Data                 [4]byte
		DataSize             uint32
	}{[4]byte([]byte("RIFF")), size + 36, [8]byte([]byte("WAVEfmt ")), formatSize, pcm, channels, rate, bytesPerSecond, 2, 16, [4]byte([]byte("data")), size})
	return append(header, t.samples...), err
}

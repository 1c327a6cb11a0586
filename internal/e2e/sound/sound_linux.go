// Package sound gives a test a PulseAudio server of its own, whose microphone plays what the test hands it.
package sound

import (
	"encoding/binary"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/e2e"
)

const rate = 16000

// Server ends with the test.
type Server struct {
	// Env leads a program to the server.
	Env     []string
	t       testing.TB
	dir     string
	process *exec.Cmd
}

// Start starts a server that has loudspeakers and no microphone, and makes it the server of this process.
func Start(t testing.TB) *Server {
	t.Helper()
	dir, err := os.MkdirTemp("", "sound") // a socket's path must be short
	s := &Server{t: t, dir: dir, Env: []string{"PULSE_SERVER=unix:" + dir + "/socket", "PULSE_COOKIE=" + dir + "/cookie"}}
	s.check(err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	for _, variable := range s.Env {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	s.process = exec.Command("pulseaudio", "-n", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm", "--realtime=no", "--high-priority=no",
		"-L", "module-null-sink", "-L", "module-native-protocol-unix auth-anonymous=1 socket="+dir+"/socket")
	noBus := "unix:path=" + dir + "/no-bus"
	s.process.Env = []string{"HOME=" + dir, "XDG_RUNTIME_DIR=" + dir, "DBUS_SESSION_BUS_ADDRESS=" + noBus, "DBUS_SYSTEM_BUS_ADDRESS=" + noBus}
	s.check(s.process.Start())
	t.Cleanup(s.Kill)
	if !e2e.Poll(func() bool { return exec.Command("pactl", "info").Run() == nil }) {
		t.Fatal("PulseAudio did not start")
	}
	return s
}

func (s *Server) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// Kill ends the server at once.
func (s *Server) Kill() {
	_ = s.process.Process.Kill()
	_ = s.process.Wait()
}

func (s *Server) control(args ...string) string {
	s.t.Helper()
	output, err := exec.Command("pactl", args...).Output()
	s.check(err)
	return strings.TrimSpace(string(output))
}

// PlugIn adds a microphone and makes it the default.
func (s *Server) PlugIn() {
	s.control("load-module", "module-pipe-source", "source_name=microphone", "file="+s.dir+"/microphone", "format=s16le", "rate=16000", "channels=1")
	s.control("set-default-source", "microphone")
}

// IsRecorded reports whether a program listens.
func (s *Server) IsRecorded() bool { return s.control("list", "short", "source-outputs") != "" }

// Speak plays 16 kHz mono samples into the microphone, at their own pace.
func (s *Server) Speak(samples []byte) {
	s.t.Helper()
	pipe, err := os.OpenFile(filepath.Join(s.dir, "microphone"), os.O_WRONLY, 0)
	s.check(err)
	defer pipe.Close()
	const pieces = 20 // a second
	ticker := time.NewTicker(time.Second / pieces)
	defer ticker.Stop()
	for len(samples) > 0 {
		written, err := pipe.Write(samples[:min(len(samples), 2*rate/pieces)])
		s.check(err)
		samples = samples[written:]
		<-ticker.C
	}
}

// Sweep is a rising tone, no part of which is like another.
func Sweep(length time.Duration) (samples []byte) {
	for i := range int(length.Seconds() * rate) {
		at := float64(i) / rate
		samples = binary.LittleEndian.AppendUint16(samples, uint16(int16(12000*math.Sin(2*math.Pi*(200+300*at)*at))))
	}
	return samples
}

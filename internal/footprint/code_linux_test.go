package footprint

import (
	"fmt"
	"io"
	"os"
	"runtime/pprof"
	"strings"
	"testing"
)

func mappedKB(t *testing.T) (kB int) {
	t.Helper()
	status, _ := os.ReadFile("/proc/self/status")
	_, rest, _ := strings.Cut(string(status), "RssFile:")
	if _, err := fmt.Sscan(rest, &kB); err != nil {
		t.Fatal(err)
	}
	return kB
}

func TestReleasedCodeComesBack(t *testing.T) {
	trim()                                          // the collector's own code is mapped from here on
	_ = pprof.Lookup("heap").WriteTo(io.Discard, 1) // reads much of the program, once
	before := mappedKB(t)
	releaseCode()
	if after := mappedKB(t); after >= before {
		t.Errorf("%d kB mapped before, %d kB after", before, after)
	}
}

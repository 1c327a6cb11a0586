package footprint

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// releaseCode unmaps the program's own unchanged pages. Starting touches most of them once, in the providers' SDKs
// above all. What is needed again comes back from the page cache.
func releaseCode() {
	program, _ := os.Executable()
	mappings, _ := os.ReadFile("/proc/self/smaps") // without it there is nothing to release
	var start, end uintptr
	readOnly := false
	for line := range strings.Lines(string(mappings)) {
		switch field, rest, _ := strings.Cut(line, " "); {
		case !strings.HasSuffix(field, ":"):
			_, err := fmt.Sscanf(field, "%x-%x", &start, &end)
			readOnly = err == nil && strings.HasPrefix(rest, "r-") && strings.HasSuffix(line, " "+program+"\n")
		// A mapping that the loader has patched has anonymous pages, which releasing it would lose.
		case field == "Anonymous:" && readOnly && strings.TrimSpace(rest) == "0 kB":
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_DONTNEED)
		}
	}
}

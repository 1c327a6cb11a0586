package program

import (
	"os"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
)

var mount struct {
	once  sync.Once
	files []*os.File
}

// ClaimMount returns the files that keep the AppImage mounted, for a child that runs from the mount and may outlive the app.
// The AppImage runtime leaves them open across exec. From the first call on no child gets them unasked,
// or a browser would hold the mount for as long as it runs.
func ClaimMount() []*os.File {
	mount.once.Do(func() {
		if AppImage() == "" {
			return
		}
		entries, _ := os.ReadDir("/proc/self/fd") // without /proc, no AppImage starts
		for _, entry := range entries {
			fd, _ := strconv.Atoi(entry.Name())
			// Go opens all of its own with FD_CLOEXEC.
			if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); fd > 2 && err == nil && flags&unix.FD_CLOEXEC == 0 {
				unix.CloseOnExec(fd)
				mount.files = append(mount.files, os.NewFile(uintptr(fd), "AppImage"))
			}
		}
	})
	return mount.files
}

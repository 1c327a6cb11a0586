package instance

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
)

// listen replaces a socket that an earlier holder left. The caller has the lock.
func listen(dir string) (net.Listener, error) {
	path := filepath.Join(dir, socketName)
	_ = os.Remove(path) // binding reports whatever is still in the way
	return atShortPath(dir, func(short string) (net.Listener, error) {
		listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: short, Net: "unix"})
		if err != nil {
			return nil, fmt.Errorf("create %s: %w", path, err)
		}
		listener.SetUnlinkOnClose(false) // the short path is gone by then
		_ = os.Chmod(path, 0o600)        // the directory is private already
		return listener, nil
	})
}

func dial(ctx context.Context, dir string) (net.Conn, error) {
	return atShortPath(dir, func(short string) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "unix", short) })
}

// atShortPath names the socket through its open directory, because a socket's path may have only 107 bytes.
func atShortPath[T any](dir string, use func(path string) (T, error)) (T, error) {
	opened, err := os.Open(dir)
	if err != nil {
		var none T
		return none, err
	}
	defer func() { _ = opened.Close() }()
	return use(fmt.Sprintf("/proc/self/fd/%d/%s", opened.Fd(), socketName))
}

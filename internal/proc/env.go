package proc

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Env is a child's whole environment, as NAME=value entries. Its methods return changed copies.
type Env []string

// CleanEnv is the part of the app's environment that any child may see: who the user is, PATH,
// and the locale, proxy and certificate variables.
func CleanEnv() Env {
	env := Env{}.Inherit(
		"HOME", "USER", "LOGNAME", "SHELL", "TMPDIR", "TZ", "PATH", "LANG", "LANGUAGE", "LC_*",
		"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy",
		"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE",
		"ANTHROPIC_BASE_URL",
	)
	// A desktop launcher's PATH may lack even the system's folders.
	return env.withPath(append(env.path(), "/usr/local/bin", "/usr/bin", "/bin"))
}

// WithBrowser adds what a program needs to open the user's browser.
func (e Env) WithBrowser() Env {
	return e.Inherit(
		"BROWSER", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS",
		"DESKTOP_SESSION", "KDE_FULL_SESSION", "KDE_SESSION_VERSION", "XDG_CURRENT_DESKTOP", "XDG_SESSION_TYPE",
		"XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "XDG_CONFIG_DIRS", "XDG_DATA_HOME", "XDG_DATA_DIRS",
	)
}

// Inherit copies variables from the app's environment, without any path into its AppImage.
// A name that ends in * stands for all that start so.
func (e Env) Inherit(names ...string) Env {
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		wanted := slices.ContainsFunc(names, func(pattern string) bool {
			prefix, isPrefix := strings.CutSuffix(pattern, "*")
			return name == pattern || isPrefix && strings.HasPrefix(name, prefix)
		})
		if value = outsideAppImage(value); wanted && value != "" {
			e = e.With(name, value)
		}
	}
	return e
}

// With sets a variable, also to an empty value.
func (e Env) With(name, value string) Env { return append(e.Without(name), name+"="+value) }

// Without removes a variable.
func (e Env) Without(name string) Env {
	return slices.DeleteFunc(slices.Clone(e), func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
}

// Get is a variable's value, or empty.
func (e Env) Get(name string) string {
	for _, entry := range e {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// WithPathFirst puts absolute folders at the front of PATH, in the order given.
func (e Env) WithPathFirst(dirs ...string) Env { return e.withPath(slices.Concat(dirs, e.path())) }

// LookPath finds a program on this environment's PATH, not on the app's. A path is only checked.
func (e Env) LookPath(name string) (string, error) {
	if filepath.Base(name) != name {
		return exec.LookPath(name)
	}
	for _, dir := range e.path() {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path, nil
		}
	}
	return "", &exec.Error{Name: name, Err: exec.ErrNotFound}
}

func (e Env) path() []string { return filepath.SplitList(e.Get("PATH")) }

// withPath leaves out relative folders, which would run programs from a child's working directory.
func (e Env) withPath(dirs []string) Env {
	var kept []string
	for _, dir := range dirs {
		if filepath.IsAbs(dir) && !slices.Contains(kept, dir) {
			kept = append(kept, dir)
		}
	}
	return e.With("PATH", strings.Join(kept, string(filepath.ListSeparator)))
}

func outsideAppImage(list string) string {
	mount := filepath.Clean(os.Getenv("APPDIR"))
	kept := slices.DeleteFunc(filepath.SplitList(list), func(path string) bool {
		return filepath.IsAbs(mount) && strings.HasPrefix(path+"/", mount+"/")
	})
	return strings.Join(kept, string(filepath.ListSeparator))
}

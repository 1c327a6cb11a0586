package store

import "path/filepath"

// Config is the content of config.json.
type Config struct {
	Header
	Site        Site              `json:"site,omitzero"`
	Preferences map[string]string `json:"preferences,omitempty"`
}

// Site is an Edufeed website and its cached configuration.
type Site struct {
	Origin        string   `json:"origin"`
	Name          string   `json:"name"`
	GroupsRelays  []string `json:"groups_relays"`
	PairingRelays []string `json:"pairing_relays"`
	DownloadURL   string   `json:"download_url,omitempty"` // where the site offers the app
}

func configHeader() Header { return Header{Format: "edufeed-agent/config", Version: 1} }

// ConfigFile is the path of config.json.
func (p Paths) ConfigFile() string { return filepath.Join(p.Config, "config.json") }

// ReadConfig reads config.json. A file that cannot be used is a *FileError.
func (p Paths) ReadConfig() (Config, error) { return ReadJSON[Config](p.ConfigFile(), configHeader()) }

// WriteConfig replaces config.json.
func (p Paths) WriteConfig(config Config) error {
	config.Header = configHeader()
	return WriteJSON(p.ConfigFile(), config)
}

package site

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
)

// Update is a newer version of the app, which the site offers for download.
type Update struct {
	Version string `json:"version"`
	URL     string `json:"url"`
}

// usableDownload is empty unless the address is a web page that is safe to open.
func usableDownload(address string) string {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil || (parsed.Scheme != "https" && parsed.Scheme != "http") {
		return ""
	}
	if _, err := relay.ParseOrigin(parsed.String()); err != nil {
		return ""
	}
	return parsed.String()
}

// UpdateAt is nil unless the last X.Y.Z in the path of the site's download address is above the running version.
func UpdateAt(downloadURL, running string) *Update {
	parsed, err := url.Parse(downloadURL)
	if err != nil {
		return nil
	}
	offered, numbers := lastVersion(parsed.Path)
	if _, ours := lastVersion(running); ours == nil || slices.Compare(numbers, ours) <= 0 {
		return nil
	}
	return &Update{Version: offered, URL: downloadURL}
}

func lastVersion(text string) (version string, numbers []int) {
	words := strings.FieldsFunc(text, func(r rune) bool { return r != '.' && (r < '0' || r > '9') })
	for _, word := range slices.Backward(words) {
		version, numbers = strings.Trim(word, "."), nil
		parts := strings.Split(version, ".")
		for _, part := range parts {
			if number, err := strconv.Atoi(part); err == nil {
				numbers = append(numbers, number)
			}
		}
		if len(parts) == 3 && len(numbers) == 3 {
			return version, numbers
		}
	}
	return "", nil
}

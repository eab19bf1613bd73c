package extension

import (
	"encoding/json"
	"fmt"
	"regexp"

	"github.com/farhand-dev/farhand/internal/version"
)

const manifestName = "manifest.json"

// publicKey fixes the extension's id at flnepmbhchopjbfmppmbmkldgikgfkjg. Without it the id would
// derive from the folder's path, and moving the folder would lose the pairing. It signs nothing, and
// its private half was not kept.
const publicKey = "" +
	"MIIBIjANBgkqhkiG9w0BAQEFAAOCAQ8AMIIBCgKCAQEArvNa36/OmJxvs+87NIc+SVtC0TTMy+KKPyijccDMIFSXBpw7Cc1xbv" +
	"l4+Extnj1rouLm439ypuoIxFmbCNZmJsh+Foyznkj1gyo3ZO6J1tLcI3DCTGJ+2dKGA6nfQLGWlASULRtzkohYjJXWWUW2d4D3" +
	"hjCY3gIIgwJdpoJxeEzzqYpXrCxWFjjIcU9jZfG88FyMU34ETzf+ENE2XjSuQV+CmWgBA3XR77N9KQQ2b8y15iqAYoWEBm1aGr" +
	"SfKwKkSDna7tkgPZugVTo1KcYoeoIzFD1/hvRs26DnUUgH9QFI8TuYKkHlfWl38MxCZdlGXnyb2yQRMjVR58jYgRMjaQIDAQAB"

func manifest() ([]byte, error) {
	matches, err := sitePatterns()
	if err != nil {
		return nil, err
	}
	type object = map[string]any
	return json.MarshalIndent(object{
		"manifest_version": 3,
		"name":             "farhand",
		"description":      "Runs a chat's commands on your own machine, in a sandbox, when you click Run.",
		"version":          numericVersion(version.String()),
		"version_name":     version.String(),
		"key":              publicKey,
		// The first release whose WebCrypto has X25519.
		"minimum_chrome_version": "133",
		"permissions":            []string{"storage"},
		// The sites are here so that the worker may see which chat a tab shows.
		"host_permissions": append([]string{"http://127.0.0.1/*"}, matches...),
		"background":       object{"service_worker": "worker.js"},
		"action":           object{"default_title": "farhand"},
		"options_ui":       object{"page": "options.html", "open_in_tab": true},
		"content_scripts": []object{
			{"matches": matches, "js": []string{"page.js"}, "world": "MAIN", "run_at": "document_start"},
			{"matches": matches, "js": []string{"content.js"}, "run_at": "document_end"},
		},
	}, "", "  ")
}

// sitePatterns returns a match pattern for each origin in sites.json.
func sitePatterns() ([]string, error) {
	content, err := sources.ReadFile("sites.json")
	if err != nil {
		return nil, err
	}
	var sites []struct {
		Origins []string `json:"origins"`
	}
	if err := json.Unmarshal(content, &sites); err != nil {
		return nil, fmt.Errorf("sites.json: %w", err)
	}
	var patterns []string
	for _, site := range sites {
		for _, origin := range site.Origins {
			patterns = append(patterns, origin+"/*")
		}
	}
	return patterns, nil
}

var release = regexp.MustCompile(`^v?(\d+\.\d+\.\d+)`)

// numericVersion reduces a version to the dotted numbers that a browser accepts. A build that is
// no release gets the lowest, since all zeros is not allowed.
func numericVersion(full string) string {
	if match := release.FindStringSubmatch(full); match != nil && match[1] != "0.0.0" {
		return match[1]
	}
	return "0.0.0.1"
}

package extension

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestWriteGivesEveryFileThatTheManifestNames(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "folder")
	for range 2 { // The second time is an update.
		if err := Write(dir, "chrome"); err != nil {
			t.Fatal(err)
		}
	}
	content, err := os.ReadFile(filepath.Join(dir, manifestName))
	if err != nil {
		t.Fatal(err)
	}
	var got struct {
		Background struct {
			Worker string `json:"service_worker"`
		}
		Scripts []struct{ Matches, JS []string } `json:"content_scripts"`
	}
	if err := json.Unmarshal(content, &got); err != nil {
		t.Fatal(err)
	}
	names := []string{got.Background.Worker, "options.html", "options.js", "options.css"}
	for _, script := range got.Scripts {
		names = append(names, script.JS...)
		for _, want := range []string{"https://chatgpt.com/*", "https://claude.ai/*", "http://practice.localhost/*"} {
			if !slices.Contains(script.Matches, want) {
				t.Errorf("%v does not run on %s", script.JS, want)
			}
		}
	}
	for _, name := range names {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Size() == 0 {
			t.Errorf("%s is missing or empty: %v", name, err)
		}
	}
}

func TestWriteLeavesOtherFoldersAlone(t *testing.T) {
	for _, name := range []string{"notes.txt", manifestName} {
		dir := t.TempDir()
		const theirs = `{"name": "farhand"}`
		if err := os.WriteFile(filepath.Join(dir, name), []byte(theirs), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := Write(dir, "chrome"); err == nil || !strings.Contains(err.Error(), "not empty") {
			t.Errorf("with %s there, got %v", name, err)
		}
		entries, _ := os.ReadDir(dir)
		content, _ := os.ReadFile(filepath.Join(dir, name))
		if len(entries) != 1 || string(content) != theirs {
			t.Errorf("with %s there, the folder was changed", name)
		}
	}
}

func TestWriteNamesAnUnknownBrowser(t *testing.T) {
	if err := Write(t.TempDir(), "lynx"); err == nil || !strings.Contains(err.Error(), `"lynx"`) {
		t.Errorf("got %v", err)
	}
}

// A new id would cut every user off from their pairings.
func TestTheIDNeverChanges(t *testing.T) {
	der, err := base64.StdEncoding.DecodeString(publicKey)
	if err != nil {
		t.Fatal(err)
	}
	sum := sha256.Sum256(der)
	id := strings.Map(func(digit rune) rune {
		return 'a' + rune(strings.IndexRune("0123456789abcdef", digit))
	}, hex.EncodeToString(sum[:16]))
	if want := "flnepmbhchopjbfmppmbmkldgikgfkjg"; id != want {
		t.Errorf("the id is %s, want %s", id, want)
	}
}

func TestNumericVersion(t *testing.T) {
	for full, want := range map[string]string{
		"v1.2.3":                            "1.2.3",
		"0.4.0-rc.1":                        "0.4.0",
		"v0.0.0-20261201100000-0123abcd456": "0.0.0.1",
		"dev":                               "0.0.0.1",
	} {
		if got := numericVersion(full); got != want {
			t.Errorf("numericVersion(%q) = %q, want %q", full, got, want)
		}
	}
}

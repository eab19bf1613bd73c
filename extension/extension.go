// Package extension builds the browser extension from the TypeScript sources beside this file,
// which the binary embeds. [Write] is all there is to call.
//
// To read the extension itself, start at messages.ts, which says what its parts ask of each other:
//
//   - worker/ holds the browser's key and the Noise channel (channel/), and decides who is asking.
//   - content/ finds blocks in a chat page and puts a toolbar under each; chat.ts is its controller.
//   - sites.json is all that is known of any one site; code/ and editors/ have a file for each kind
//     of code renderer and of composer.
//   - options/ is the page that pairs the browser with a host.
package extension

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/farhand-dev/farhand/internal/bundle"
	"github.com/farhand-dev/farhand/web"
)

//go:embed *.ts sites.json channel/*.ts code content editors options page worker
var sources embed.FS

// Write puts the unpacked extension for browser, which must be "chrome", into dir. It creates dir
// or updates an extension already there, and refuses a directory that holds anything else.
func Write(dir, browser string) error {
	if browser != "chrome" {
		return fmt.Errorf("there is no extension for %q; use chrome, which also suits Chromium, Edge and Brave", browser)
	}
	if err := checkTarget(dir); err != nil {
		return err
	}
	files, err := build()
	if err != nil {
		return fmt.Errorf("build the extension: %w", err)
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return fmt.Errorf("create the extension's folder: %w", err)
	}
	for _, f := range files {
		if err := os.WriteFile(filepath.Join(dir, f.name), f.content, 0o644); err != nil { //nolint:gosec // Nothing here is secret.
			return fmt.Errorf("write the extension: %w", err)
		}
	}
	return nil
}

type file struct {
	name    string
	content []byte
}

// build returns the manifest first: it marks the folder as ours, so that a write cut short can be
// repeated.
func build() ([]file, error) {
	content, err := manifest()
	if err != nil {
		return nil, err
	}
	files := []file{{manifestName, content}}
	for _, name := range []string{"options.html", "options.css"} {
		content, err := sources.ReadFile("options/" + name)
		if err != nil {
			return nil, err
		}
		files = append(files, file{name, content})
	}
	roots := map[string]fs.FS{"extension": sources, "web": web.Sources}
	for _, part := range []string{"worker", "content", "page", "options"} {
		content, err := bundle.Script(roots, "extension/"+part+"/main.ts")
		if err != nil {
			return nil, err
		}
		files = append(files, file{part + ".js", content})
	}
	return files, nil
}

func checkTarget(dir string) error {
	entries, err := os.ReadDir(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return fmt.Errorf("%w; name a new or empty folder", err)
	case len(entries) > 0 && !holdsExtension(dir):
		return fmt.Errorf("%s is not empty and is not a farhand extension; name a new or empty folder", dir)
	}
	return nil
}

func holdsExtension(dir string) bool {
	content, err := fs.ReadFile(os.DirFS(dir), manifestName)
	var existing struct {
		Key string `json:"key"`
	}
	return err == nil && json.Unmarshal(content, &existing) == nil && existing.Key == publicKey
}

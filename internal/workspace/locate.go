package workspace

import (
	"fmt"
	"path/filepath"
	"strings"
)

// Location is a place in the workspace or its scratch folder.
type Location struct {
	Root    string // the real path of the one or the other
	Name    string // relative to Root; "." for Root itself
	Scratch bool
}

// Path returns the location's real path.
func (l Location) Path() string { return filepath.Join(l.Root, l.Name) }

// SandboxPath returns the location's path as a sandboxed process sees it.
func (l Location) SandboxPath() string {
	if l.Scratch {
		return filepath.Join(SandboxScratch, l.Name)
	}
	return l.Path()
}

// Locate resolves a path that is relative to the workspace, begins with
// $SCRATCH, or is absolute and leads inside either. Links are followed, and the
// place need not exist.
//
// A link can change after Locate returns, so open the result through an
// [os.Root] at its Root.
func (w *Workspace) Locate(path string) (Location, error) {
	full := path
	if !filepath.IsAbs(path) {
		full = filepath.Join(w.Path, path)
	}
	for _, alias := range []string{"$SCRATCH", "${SCRATCH}", SandboxScratch} {
		if rest, ok := strings.CutPrefix(path+"/", alias+"/"); ok {
			full = filepath.Join(w.Scratch, rest)
		}
	}
	full = RealPath(full)
	for _, root := range []string{w.Path, w.Scratch} {
		if name, err := filepath.Rel(root, full); err == nil && filepath.IsLocal(name) {
			return Location{Root: root, Name: name, Scratch: root == w.Scratch}, nil
		}
	}
	return Location{}, fmt.Errorf("%s leads outside the workspace; use a path inside %s or $SCRATCH", path, w.Path)
}

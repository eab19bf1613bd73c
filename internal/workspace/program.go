package workspace

import (
	"os"
	"os/exec"
	"path/filepath"
)

// SplitPath divides the entries of this process's PATH into those that are safe
// to run from, and those in which a model could plant a program.
func (w *Workspace) SplitPath() (safe, writable []string) {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if !filepath.IsAbs(dir) || Contains(w.Path, dir) || Contains(w.Path, RealPath(dir)) {
			writable = append(writable, dir)
		} else {
			safe = append(safe, dir)
		}
	}
	return safe, writable
}

// Program finds a program that is safe to run outside the sandbox, or returns "".
func (w *Workspace) Program(name string) string {
	safe, _ := w.SplitPath()
	for _, dir := range safe {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && !Contains(w.Path, RealPath(path)) {
			return path
		}
	}
	return ""
}

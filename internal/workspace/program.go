package workspace

import (
	"os"
	"os/exec"
	"path/filepath"
)

// Program finds a program on the host's PATH for the host itself to run, or
// returns "". It passes over the workspace, where a model could plant one.
func (w *Workspace) Program(name string) string {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if !filepath.IsAbs(dir) || Contains(w.Path, dir) || Contains(w.Path, RealPath(dir)) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && !Contains(w.Path, RealPath(path)) {
			return RealPath(path)
		}
	}
	return ""
}

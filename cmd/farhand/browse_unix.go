//go:build unix

package main

import (
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/farhand-dev/farhand/internal/workspace"
)

// browse opens a link. The browser outlives this command, and may fail to show up.
func browse(link string, w *workspace.Workspace) {
	// The link is the operator's key, so no program that a model could have written may get it.
	safe, _ := w.SplitPath()
	program := w.Program("xdg-open")
	if runtime.GOOS == "darwin" {
		program = "/usr/bin/open"
	}
	opener := exec.Command(program, link)
	opener.Env = append(os.Environ(), "PATH="+strings.Join(safe, string(os.PathListSeparator)))
	_ = opener.Start()
}

package main

import (
	"strings"

	"golang.org/x/sys/windows"

	"github.com/farhand-dev/farhand/internal/workspace"
)

// browse opens a link. The browser outlives this command, and may fail to show up.
func browse(link string, _ *workspace.Workspace) {
	address, err := windows.UTF16PtrFromString(link)
	if err == nil && (strings.HasPrefix(link, "http://") || strings.HasPrefix(link, "https://")) { // the shell would run a file just as readily
		_ = windows.ShellExecute(0, nil, address, nil, nil, windows.SW_SHOWNORMAL)
	}
}

//go:build !linux

package workspace

import (
	"io/fs"
	"os"
)

// ListQuickly lists an open directory.
func ListQuickly(dir *os.File, _ string) []fs.DirEntry {
	entries, _ := dir.ReadDir(0)
	return entries
}

//go:build !linux

package guard

import (
	"io/fs"
	"os"
)

func stampOf(info fs.FileInfo) stamp {
	return stamp{inode: 0, size: info.Size(), changed: info.ModTime().UnixNano()}
}

func readDir(dir *os.File) []fs.DirEntry {
	entries, _ := dir.ReadDir(0)
	return entries
}

// notifier watches nothing here, so the tree polls every folder.
type notifier struct{}

func newNotifier() *notifier               { return &notifier{} }
func (*notifier) add(*os.File, string) int { return 0 }
func (*notifier) remove(int)               {}
func (*notifier) drain(func(event)) bool   { return true }
func (*notifier) close()                   {}

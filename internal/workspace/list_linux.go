package workspace

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// ListQuickly lists an open directory. A file that an [os.Root] opened would
// stat every entry as well, so this reads a plain copy of its descriptor. An
// entry's Info then goes by its path, and must be taken only as a hint.
func ListQuickly(dir *os.File, path string) []fs.DirEntry {
	fd, err := unix.FcntlInt(dir.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	plain := os.NewFile(uintptr(fd), path)
	defer plain.Close()
	entries, _ := plain.ReadDir(0)
	return entries
}

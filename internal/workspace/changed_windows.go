package workspace

import (
	"io/fs"
	"syscall"
	"time"
)

// changeTime is the later of two times, since a copy keeps its source's time of
// modification. A program can set both back.
func changeTime(info fs.FileInfo) time.Time {
	data := info.Sys().(*syscall.Win32FileAttributeData)
	return time.Unix(0, max(data.CreationTime.Nanoseconds(), data.LastWriteTime.Nanoseconds()))
}

package workspace

import (
	"context"
	"time"
)

// maxChanged is the most files that ChangedSince names.
const maxChanged = 100

// ChangedSince names the files of the workspace and the scratch folder that
// were made or changed after t, nearest the top first; and reports whether
// there may be more. It goes by the kernel's change time, which, unlike the
// modification time, a program cannot set back. It leaves out .git.
func (w *Workspace) ChangedSince(ctx context.Context, t time.Time) (names []string, more bool) {
	queue := []Location{{Root: w.Path, Name: "."}, {Root: w.Scratch, Name: ".", Scratch: true}}
	for ; len(queue) > 0; queue = queue[1:] {
		f, err := w.open(queue[0])
		if err != nil {
			continue // gone, or unreadable to a script as well
		}
		entries, _ := f.Readdir(0)
		f.Close()
		for _, info := range entries {
			switch at := queue[0].join(info.Name()); {
			case info.Name() == ".git":
			case info.IsDir():
				queue = append(queue, at)
			case changeTime(info).After(t):
				if len(names) == maxChanged {
					return names, true
				}
				names = append(names, at.String())
			}
		}
		if ctx.Err() != nil {
			return names, true
		}
	}
	return names, false
}

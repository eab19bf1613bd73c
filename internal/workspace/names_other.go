//go:build !windows

package workspace

import "path/filepath"

var (
	// scratchNames are how a model may write the scratch folder.
	scratchNames = []string{"$SCRATCH", "${SCRATCH}"}
	followLinks  = filepath.EvalSymlinks
)

// checkSpelling refuses a path that the system would not take at its word.
func (*Workspace) checkSpelling(string) error { return nil }

// trueName returns the one name by which the guards know an entry.
func trueName(path string) string { return path }

// inUse reports whether err is another program's having a file open.
func inUse(error) bool { return false }

const makeWritable = "chmod u+w"

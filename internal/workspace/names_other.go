//go:build !windows

package workspace

// scratchNames are how a model may write the scratch folder.
var scratchNames = []string{"$SCRATCH", "${SCRATCH}"}

// checkSpelling refuses a path that the system would not take at its word.
func (*Workspace) checkSpelling(string) error { return nil }

// inUse reports whether err is another program's having a file open.
func inUse(error) bool { return false }

const makeWritable = "chmod u+w"

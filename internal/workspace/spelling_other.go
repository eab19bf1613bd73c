//go:build !windows && !darwin

package workspace

import "path/filepath"

var followLinks = filepath.EvalSymlinks

// trueName returns the one name by which the guards know an entry.
func trueName(path string) string { return path }

//go:build !linux && !darwin

package workspace

import "os"

const neverBlock = 0

// impersonate cannot copy access lists and streams here, so an existing file is
// always written in place.
func impersonate(_, _ *os.File) bool { return false }

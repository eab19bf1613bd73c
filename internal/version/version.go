// Package version names this build.
package version

import (
	"runtime/debug"
	"strings"
)

// String returns the module version that the Go toolchain recorded, without
// its "v", or "0.0.0-dev" where it recorded none.
func String() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		if v, ok := strings.CutPrefix(info.Main.Version, "v"); ok {
			return v
		}
	}
	return "0.0.0-dev"
}

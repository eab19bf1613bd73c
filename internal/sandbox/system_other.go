//go:build !linux

package sandbox

import "os"

// totalMemory returns zero, for unknown.
func totalMemory() uint64 { return 0 }

func readable(path string) bool {
	f, err := os.Open(path)
	return err == nil && f.Close() == nil
}

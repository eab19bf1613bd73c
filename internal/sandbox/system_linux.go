package sandbox

import "golang.org/x/sys/unix"

func totalMemory() uint64 {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info)                          // fails only for a bad pointer
	return uint64(info.Totalram) * uint64(info.Unit) //nolint:unconvert // narrower on 32-bit machines
}

func readable(path string) bool { return unix.Access(path, unix.R_OK) == nil }

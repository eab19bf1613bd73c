package sandbox

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/farhand-dev/farhand/internal/workspace"
)

// systemDirs are shown read-only. They are an allow-list because a read-only
// mount does not stop a connection to a socket in it, and sockets live in
// /run, /var, /tmp and the home directory.
var systemDirs = []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt", "/sys"}

// systemSecrets are in systemDirs, and readable by a host that runs as root.
var systemSecrets = []string{"/etc/shadow*", "/etc/gshadow*", "/etc/ssh/ssh_host_*_key", "/etc/ssl/private", "/etc/sudoers*"}

func systemMounts(state string) []string {
	var args []string
	for _, dir := range systemDirs {
		if target, err := os.Readlink(dir); err == nil {
			args = append(args, "--symlink", target, dir)
		} else {
			args = append(args, "--ro-bind-try", dir, dir)
		}
	}
	hidden := []string{state}
	if home, err := os.UserHomeDir(); err == nil {
		hidden = append(hidden, home)
	}
	for _, pattern := range systemSecrets {
		matches, _ := filepath.Glob(pattern)
		hidden = append(hidden, matches...)
	}
	for _, path := range hidden {
		path = workspace.RealPath(path)
		info, err := os.Stat(path)
		switch {
		case err != nil || !inSystem(path):
		case info.IsDir():
			args = append(args, "--tmpfs", path)
		default:
			args = append(args, "--ro-bind", os.DevNull, path)
		}
	}
	return append(args, "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp")
}

func inSystem(path string) bool {
	return slices.ContainsFunc(systemDirs, func(dir string) bool { return workspace.Contains(dir, path) })
}

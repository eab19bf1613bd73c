package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/farhand-dev/farhand/internal/workspace"
)

// inherited are the only variables that pass from the host's environment.
var inherited = []string{"USER", "LOGNAME", "TZ"}

func environment() []string {
	path := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return !inSystem(dir) })
	for _, dir := range []string{"/usr/local/bin", "/usr/bin", "/bin"} {
		if !slices.Contains(path, dir) {
			path = append(path, dir)
		}
	}
	env := []string{"PATH=" + strings.Join(path, ":"), "HOME=" + homeDir, "SCRATCH=" + workspace.SandboxScratch, "LANG=C.UTF-8"}
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

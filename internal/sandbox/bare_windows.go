package sandbox

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/farhand-dev/farhand/ptyexec"
)

// errSystem is why this system can have no sandbox.
var errSystem = errors.New("farhand has no sandbox on Windows; to have commands contained, run it in WSL2")

// python is not python3, which on Windows usually opens the Store.
const python = "python"

// bareInventory prints what inventoryScript would, with no shell. Nothing in
// the workspace may choose what runs.
func (s *Sandbox) bareInventory(ctx context.Context) string {
	safe, _ := s.workspace.SplitPath()
	env := append(os.Environ(), "PATH="+strings.Join(safe, ";"), "GOTOOLCHAIN=local", "RUSTUP_AUTO_INSTALL=0")
	ask := func(name string, args ...string) string {
		program := s.workspace.Interpreter(name)
		if program == "" {
			return ""
		}
		output, _ := capture(ctx, ptyexec.Command{Argv: append([]string{program}, args...), Dir: os.Getenv("SystemRoot"), Env: env})
		return output
	}
	lines := make([]string, len(interpreters))
	var asking sync.WaitGroup
	for i, name := range interpreters {
		flag := "--version"
		if name == "go" {
			flag = "version"
		}
		asking.Go(func() { lines[i] = name + ": " + strings.Join(strings.Fields(ask(name, flag)), " ") })
	}
	packages := ask(python, slices.Concat([]string{"-c", packagesScript}, pythonPackages)...)
	asking.Wait()
	return strings.Join(append(lines, packages), "\n")
}

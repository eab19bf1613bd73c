// Package sandbox confines commands with bubblewrap. A command sees the
// system's programs read-only, the workspace, a scratch folder and a home of
// its own, and nothing else: no network, no other process, and none of the
// user's files, sockets or environment.
//
// [New] proves that the sandbox works; [Sandbox.Confine] puts a command in it.
package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/farhand-dev/farhand/internal/config"
	"github.com/farhand-dev/farhand/internal/workspace"
	"github.com/farhand-dev/farhand/ptyexec"
)

// Where farhand's own parts appear inside.
const (
	// ScriptDir shows [Access.ScriptDir].
	ScriptDir = "/farhand/call"
	homeDir   = "/farhand/home"
	initPath  = "/farhand/init"
)

// Sandbox confines the commands of one workspace. It is safe for concurrent use.
type Sandbox struct {
	workspace *workspace.Workspace
	settings  func() config.Config
	bwrap     string
	system    []string // the mounts that every command shares
	problem   error
}

// Access is what one command is given.
type Access struct {
	Readonly  bool   // the workspace and the home are not writable
	ScriptDir string // a directory to show read-only at [ScriptDir], if any
	GPU       bool
	// Pins are paths in the workspace to mount onto themselves, parents first.
	Pins []Pin
	Net  Net
}

// Pin keeps a path from being renamed or removed and, unless it is Writable,
// from being changed. The path exists, and holds no symbolic link.
type Pin struct {
	Path     string
	Writable bool
}

// Net is how a command joins a network. The zero value gives it a loopback of its own.
type Net struct {
	// Enter is a command line that runs bubblewrap in an existing network namespace.
	Enter []string
	// Args are more arguments for bubblewrap.
	Args []string
	// InitArgs come after the path of farhand's binary, as the sandbox's first command.
	InitArgs []string
	Env      []string
}

// New prepares the sandbox for w, keeping the state directory hidden, and tries it.
func New(w *workspace.Workspace, state string, settings func() config.Config) *Sandbox {
	s := &Sandbox{workspace: w, settings: settings}
	if s.problem = s.prepare(state); s.problem == nil {
		s.problem = s.probe()
	}
	return s
}

// Problem returns why the sandbox does not work, or nil if it does.
func (s *Sandbox) Problem() error { return s.problem }

// Bwrap returns the path of bubblewrap, or "" if it is not installed.
func (s *Sandbox) Bwrap() string { return s.bwrap }

// Name returns "bubblewrap", or "none" if the sandbox does not work.
func (s *Sandbox) Name() string {
	if s.problem != nil {
		return "none"
	}
	return "bubblewrap"
}

func (s *Sandbox) prepare(state string) error {
	// A model could plant a bwrap of its own in any PATH entry that it can write.
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		path, err := exec.LookPath(filepath.Join(dir, "bwrap"))
		if err == nil && filepath.IsAbs(dir) && !s.writable(dir) && !s.writable(path) {
			s.bwrap = workspace.RealPath(path)
			break
		}
	}
	if s.bwrap == "" {
		return errors.New("bubblewrap is not installed; install it (on Debian or Ubuntu: sudo apt install bubblewrap) and restart farhand")
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	s.system = append(systemMounts(state), "--ro-bind", self, initPath)
	return nil
}

func (s *Sandbox) writable(path string) bool {
	return workspace.Contains(s.workspace.Path, path) || workspace.Contains(s.workspace.Path, workspace.RealPath(path))
}

func (s *Sandbox) probe() error {
	c := ptyexec.Command{Argv: []string{"true"}}
	if err := s.Confine(&c, Access{}); err != nil {
		return err
	}
	p, err := ptyexec.Start(c)
	if err == nil {
		_, err = p.Wait()
	}
	if err != nil {
		return fmt.Errorf("bubblewrap does not start (%w); docs/security.md lists the usual causes", err)
	}
	return nil
}

// Confine makes c run in the sandbox, and sets its environment.
func (s *Sandbox) Confine(c *ptyexec.Command, a Access) error {
	if s.problem != nil {
		return fmt.Errorf("there is no working sandbox: %w", s.problem)
	}
	bind := "--bind"
	if a.Readonly {
		bind = "--ro-bind"
	}
	w := s.workspace
	// Mounts apply in order: the workspace may lie under /tmp or a hidden directory.
	mounts := []string{bind, w.Path, w.Path, bind, w.Home, homeDir, "--bind", w.Scratch, workspace.SandboxScratch}
	if a.ScriptDir != "" {
		mounts = append(mounts, "--ro-bind", a.ScriptDir, ScriptDir)
	}
	for _, pin := range a.Pins {
		if !a.Readonly {
			mounts = append(mounts, map[bool]string{true: "--bind", false: "--ro-bind"}[pin.Writable], pin.Path, pin.Path)
		}
	}
	if len(a.Net.Enter) == 0 {
		mounts = append(mounts, "--unshare-net")
	}
	c.Env = append(environment(), a.Net.Env...)
	c.Launcher = slices.Concat(a.Net.Enter, []string{
		s.bwrap, "--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts",
		"--unshare-cgroup-try", "--cap-drop", "ALL",
		// When process 1 exits the kernel kills the rest, and ptyexec's init
		// exits when the host dies.
		"--as-pid-1",
	}, s.system, mounts, a.Net.Args, []string{"--remount-ro", "/", "--", initPath}, a.Net.InitArgs)
	return nil
}

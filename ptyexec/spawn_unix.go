//go:build unix

package ptyexec

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
)

// Under a [Command.Wrapper] the executable runs once more, with this argument.
// It reads the spec from descriptor 3, and becomes the command or reports why not.
const wrappedArg = "__ptyexec_wrapped"

func spawn(s spec, stdio [3]*os.File) (pid int, err error) {
	s.Env = marked(s.Env)
	if len(s.Wrapper) > 0 {
		return spawnWrapped(s, stdio)
	}
	path, err := locate(s)
	if err != nil {
		return 0, err
	}
	return fork(s, path, s.Argv, s.Env, stdio[:])
}

// locate enters the command's directory, and finds its program from there.
func locate(s spec) (path string, err error) {
	if s.Dir != "" {
		if err := os.Chdir(s.Dir); err != nil {
			return "", err
		}
	}
	for _, entry := range s.Env {
		if path, ok := strings.CutPrefix(entry, "PATH="); ok {
			if err := os.Setenv("PATH", path); err != nil {
				return "", err
			}
		}
	}
	path, err = exec.LookPath(s.Argv[0])
	switch {
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, os.ErrNotExist):
		return "", ErrNotFound
	case err != nil && !errors.Is(err, exec.ErrDot): // a relative PATH entry is the caller's choice
		return "", err
	}
	return path, nil
}

func fork(s spec, path string, argv, env []string, files []*os.File) (pid int, err error) {
	restore, err := limit(s)
	if err != nil {
		return 0, fmt.Errorf("setting the command's limits: %w", err)
	}
	defer func() { restore(pid) }()
	attr := &syscall.ProcAttr{
		Env: env,
		Sys: &syscall.SysProcAttr{Setpgid: true, Foreground: s.Terminal != nil, Ctty: int(files[1].Fd())},
	}
	for _, f := range files {
		attr.Files = append(attr.Files, f.Fd())
	}
	if pid, err = syscall.ForkExec(path, argv, attr); err != nil {
		return 0, fmt.Errorf("starting %s: %w", path, err)
	}
	return pid, nil
}

// spawnWrapped keeps the command's environment from the wrapper, which is not
// yet confined when its loader reads that. A wrapper that fails counts as the
// command: its complaint is the output, and its status the exit code.
func spawnWrapped(s spec, stdio [3]*os.File) (int, error) {
	ours, theirs, err := controlPair()
	if err != nil {
		return 0, err
	}
	defer ours.Close()
	pid, err := fork(s, s.Wrapper[0], append(s.Wrapper, wrappedArg), os.Environ(), append(stdio[:], theirs))
	theirs.Close()
	if err != nil {
		return 0, err
	}
	var r report
	order := spec{Argv: s.Argv, Dir: s.Dir, Env: s.Env}
	switch {
	case json.NewEncoder(ours).Encode(order) != nil, json.NewDecoder(ours).Decode(&r) != nil:
		return pid, nil
	case r.NotFound:
		return 0, ErrNotFound
	}
	return 0, errors.New(r.Error)
}

func runWrapped() error {
	syscall.CloseOnExec(controlFD)
	control := os.NewFile(controlFD, "control")
	var s spec
	if err := json.NewDecoder(control).Decode(&s); err != nil {
		return fmt.Errorf("reading the command: %w", err)
	}
	path, err := locate(s)
	if err == nil {
		err = fmt.Errorf("starting %s: %w", path, syscall.Exec(path, s.Argv, s.Env))
	}
	return json.NewEncoder(control).Encode(failure(err))
}

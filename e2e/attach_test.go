//go:build unix

package e2e

import (
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/term"

	"github.com/farhand-dev/farhand/internal/call"
	ht "github.com/farhand-dev/farhand/internal/hosttest"
)

// seat is a command on a terminal of its own, whose screen is its stdout.
type seat struct {
	*cli
	keyboard, tty *os.File
	before        term.State
}

func sitAt(t *testing.T, cmd *exec.Cmd) *seat {
	t.Helper()
	keyboard, tty, err := pty.Open()
	ht.Must(t, err)
	t.Cleanup(func() { tty.Close(); keyboard.Close() })
	s := &seat{cli: &cli{t: t}, keyboard: keyboard, tty: tty}
	s.resize(91, 33)
	s.before = s.modes()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = tty, tty, tty
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	s.cli = startCLI(t, cmd)
	go func() { _, _ = io.Copy(s.stdout, keyboard) }()
	return s
}

func (s *seat) resize(cols, rows uint16) {
	ht.Must(s.t, pty.Setsize(s.tty, &pty.Winsize{Cols: cols, Rows: rows}))
}

func (s *seat) modes() term.State {
	modes, err := term.GetState(int(s.tty.Fd()))
	ht.Must(s.t, err)
	return *modes
}

// answer types keys once the screen shows a pattern.
func (s *seat) answer(pattern, keys string) {
	s.t.Helper()
	s.shows(s.stdout, pattern)
	_, err := io.WriteString(s.keyboard, keys)
	ht.Must(s.t, err)
}

func (s *seat) leaves(code int) {
	s.t.Helper()
	s.exits(code)
	if s.modes() != s.before {
		s.t.Error("the terminal was not restored")
	}
}

func TestAttachKeepsAPasswordSecret(t *testing.T) {
	t.Parallel()
	const password = "correct-horse-9"
	h := startHost(t, "--relay", startRelay(t).url)
	for _, attach := range []func(...string) *exec.Cmd{h.command, h.remote} {
		id := h.agent.Run(`read -rsp "Password: " p; echo "length ${#p}"; exit 3`).ID
		s := sitAt(t, attach("attach", id))
		s.answer("Password: ", password+"\r")
		s.shows(s.stdout, "length 15")
		s.leaves(3)

		for _, route := range []string{"/v1/calls/" + id, "/v1/calls/" + id + "/output", "/v1/audit"} {
			if reply := h.operator.Raw("GET", route, ""); reply.Status != 200 || strings.Contains(reply.Body, password) {
				t.Errorf("%s gave %+v", route, reply)
			}
		}
	}
	ht.Must(t, filepath.WalkDir(h.state, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.Contains(ht.ReadFile(t, path), password) {
			t.Errorf("%s holds the password", path)
		}
		return err
	}))
}

func TestAttachResizesAndDetaches(t *testing.T) {
	t.Parallel()
	h := startHost(t)
	id := h.agent.Run(`printf '\e[6n'; read -rsd R; printf '\e[?1049hready\n'
		while read -r line; do echo "got $line at $(stty size)"; done`).ID
	h.agent.AwaitText(id, "ready")

	s := sitAt(t, h.command("attach", id))
	s.answer("ready", "one\r")
	s.shows(s.stdout, "got one at 33 91")
	h.agent.Raw("POST", "/v1/calls/"+id+"/input", "from elsewhere\n")
	s.answer("got from elsewhere", "two\r")
	s.resize(70, 20)
	ht.Until(t, "the new size", func() bool {
		s.answer("got two", "\r")
		return strings.Contains(s.stdout.String(), "at 20 70")
	})
	s.answer("", "last\r\x1d")
	s.leaves(0)
	s.shows(s.stdout, `\x1b\[\?1049l.*detached`)
	if strings.Contains(s.stdout.String(), "\x1b[6n") {
		t.Error("a query that the host had answered was shown again")
	}

	s = sitAt(t, h.command("attach", id))
	s.shows(s.stdout, "got last")
	ht.Must(t, s.cmd.Process.Signal(syscall.SIGTERM))
	s.leaves(143)

	piped := h.command("attach", id)
	piped.Stdin = strings.NewReader("piped\n\x04")
	c := startCLI(t, piped).exits(0)
	c.shows(c.stdout, "got piped")
	ht.Expect(t, h.agent.Get(id), call.OK)
}

func TestExecOnATerminal(t *testing.T) {
	t.Parallel()
	h := startHost(t)
	s := sitAt(t, h.command("exec", "-t", "bash", "-c", `trap 'exit 9' INT; read -rp "name? " n; echo "$n at $(stty size)"; while :; do read -t 0.1; done`))
	s.answer(`name\? `, "ada\r")
	s.answer("ada at 33 91", "\x03")
	s.leaves(9)
}

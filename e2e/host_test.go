//go:build unix

package e2e

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/farhand-dev/farhand/internal/call"
	ht "github.com/farhand-dev/farhand/internal/hosttest"
)

func TestCtrlCAsksFirst(t *testing.T) {
	terminal, tty, err := pty.Open()
	ht.Must(t, err)
	defer terminal.Close()
	screen := new(buffer)
	go func() { _, _ = io.Copy(screen, terminal) }()
	press := func(keys, expect string, times int) {
		t.Helper()
		_, err := terminal.WriteString(keys)
		ht.Must(t, err)
		ht.Until(t, expect, func() bool { return strings.Count(screen.String(), expect) == times })
	}

	h := newHost(t)
	cmd := h.command(h.args...)
	cmd.Stdin, cmd.Stderr, cmd.SysProcAttr = tty, tty, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	h.start(cmd)
	tty.Close()
	c := h.agent.Run("read")

	press("\x03", "1 call(s) still running", 1)
	press("\n", "Still serving", 1)
	ht.Expect(t, h.agent.Get(c.ID), call.Waiting)
	press("\x03", "1 call(s) still running", 2)
	press("y\n", "Still serving", 1)
	ht.Must(t, cmd.Wait())
	h.restart()
	ht.Expect(t, h.agent.Get(c.ID), call.Stopped, "shut down")
}

// The full disk is a small tmpfs in a mount namespace of the host's own.
func TestFullDisk(t *testing.T) {
	if help, _ := exec.Command("bwrap", "--help").Output(); !strings.Contains(string(help), "--size") {
		t.Skip("this bubblewrap cannot bound a tmpfs")
	}
	h := newHost(t, "--mode", "trusted")
	inside := h.state
	ht.Must(t, os.Mkdir(inside, 0o700))
	cmd := exec.Command("bwrap", append([]string{
		"--dev-bind", "/", "/", "--size", fmt.Sprint(4 << 20), "--tmpfs", inside, "--die-with-parent",
		"sh", "-c", `echo $$ > "$HOME/pid"; exec "$@"`, "sh", binary,
	}, h.args...)...)
	cmd.Env = h.command().Env
	h.launch(cmd)
	ht.Until(t, "the host's pid", func() bool { return strings.HasSuffix(ht.ReadFile(t, h.home+"/pid"), "\n") })
	state := "/proc/" + strings.TrimSpace(ht.ReadFile(t, h.home+"/pid")) + "/root" + inside
	agent := ht.Operator(t, state).Agent("agent")

	flood := agent.Run("echo begun; head -c 20000000 /dev/zero | tr '\\0' x; sleep 600")
	ht.Expect(t, flood, call.Error, "begun", "disk is full")
	ht.Until(t, "a call to be refused", func() bool {
		got := agent.Raw("POST", "/v1/calls", `{"tool":"run","args":{"script":"touch ran"}}`)
		if !strings.Contains(got.Body, "disk is full") {
			t.Fatalf("on a full disk, a call gave %+v", got)
		}
		return got.Status == 507
	})
	if _, err := os.Stat(h.path("ran")); err == nil {
		t.Error("a call ran though it could not be recorded")
	}

	ht.Must(t, os.RemoveAll(state+"/calls/"+flood.ID))
	ht.Expect(t, agent.Run("echo well"), call.OK, "well")
	ht.Expect(t, agent.Get(flood.ID), call.Error, "disk is full")
}

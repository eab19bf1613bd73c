//go:build unix

package e2e

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/farhand-dev/farhand/internal/call"
	ht "github.com/farhand-dev/farhand/internal/hosttest"
)

// cli is a farhand command that runs while a test goes on.
type cli struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr *buffer
}

// startCLI collects whichever streams cmd has not been given.
func startCLI(t testing.TB, cmd *exec.Cmd) *cli {
	t.Helper()
	c := &cli{t, cmd, new(buffer), new(buffer)}
	if cmd.Stdout == nil {
		cmd.Stdout = c.stdout
	}
	if cmd.Stderr == nil {
		cmd.Stderr = c.stderr
	}
	ht.Must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Process.Kill() })
	return c
}

// exits waits for the command, and checks its code and what it said on stderr.
func (c *cli) exits(code int, mentions ...string) *cli {
	c.t.Helper()
	hung, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	defer context.AfterFunc(hung, func() { _ = c.cmd.Process.Kill() })()
	_ = c.cmd.Wait()
	if got := c.cmd.ProcessState.ExitCode(); got != code {
		c.t.Fatalf("%q exited with %d, not %d: %.2000q %.2000q", c.cmd.Args[1:], got, code, c.stderr, c.stdout)
	}
	for _, mention := range mentions {
		if !strings.Contains(c.stderr.String(), mention) {
			c.t.Errorf("stderr lacks %q: %.2000q", mention, c.stderr)
		}
	}
	return c
}

// shows waits for a pattern in one of the command's streams, and returns its last group.
func (c *cli) shows(stream *buffer, pattern string) string {
	c.t.Helper()
	var match []string
	defer func() {
		if match == nil {
			c.t.Logf("stdout: %.2000q\nstderr: %s", c.stdout, c.stderr)
		}
	}()
	ht.Until(c.t, pattern, func() bool {
		match = regexp.MustCompile(pattern).FindStringSubmatch(stream.String())
		return match != nil
	})
	return match[len(match)-1]
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(data)
	return data
}

func (h *hostProcess) newestCall() call.Call {
	return ht.JSON[struct{ Calls []call.Call }](h.operator, "GET", "/v1/calls", nil).Calls[0]
}

func TestExecIsExactThroughCuts(t *testing.T) {
	t.Parallel()
	h := startHost(t, "--relay", startRelay(t).url)
	input := noise(6 << 20)
	cmd := h.remote("exec", "--", "sh", "-c", "echo ran >> count; tee copy; cat copy >&2; exit 7")
	cmd.Stdin = bytes.NewReader(input)
	startWire(t, cmd, 5<<20, true)
	c := startCLI(t, cmd).exits(7, "reconnecting")

	remarks := regexp.MustCompile(`farhand: (the connection broke.*|reconnected)\n`)
	if c.stdout.String() != string(input) || remarks.ReplaceAllString(c.stderr.String(), "") != string(input) {
		t.Errorf("%d bytes came back as %d and %d, or changed", len(input), len(c.stdout.String()), len(c.stderr.String()))
	}
	if runs := ht.ReadFile(t, h.path("count")); runs != "ran\n" {
		t.Errorf("the runs: %q", runs)
	}
}

func TestExecRidesOutARelayRestart(t *testing.T) {
	t.Parallel()
	relay := startRelay(t)
	h := startHost(t, "--relay", relay.url)
	cmd := h.remote("exec", "--", "sh", "-c", "echo ran >> count; cat")
	stdin, err := cmd.StdinPipe()
	ht.Must(t, err)
	c := startCLI(t, cmd)
	_, _ = io.WriteString(stdin, "before\n")
	c.shows(c.stdout, "before")

	relay.kill()
	_, _ = io.WriteString(stdin, "during\n")
	c.shows(c.stderr, "reconnecting")
	relay.start()
	c.shows(c.stdout, "during")
	stdin.Close()
	c.exits(0, "reconnected")
	if got, runs := c.stdout.String(), ht.ReadFile(t, h.path("count")); got != "before\nduring\n" || runs != "ran\n" {
		t.Errorf("the output is %q, and the runs %q", got, runs)
	}

	cmd = h.remote("exec", "true")
	relay.kill()
	if c := startCLI(t, cmd).exits(255, "cannot reach"); strings.Contains(c.stderr.String(), "reconnecting") {
		t.Errorf("a first connection was tried again: %s", c.stderr)
	}
}

func TestExecEndings(t *testing.T) {
	t.Parallel()
	h := startHost(t)
	sleeper := func() *cli {
		c := startCLI(t, h.command("exec", "sh", "-c", "echo started; sleep 600"))
		c.shows(c.stdout, "started")
		return c
	}

	c := sleeper()
	ht.Must(t, c.cmd.Process.Signal(os.Interrupt))
	c.exits(130)
	ht.Expect(t, h.newestCall(), call.Stopped)

	c = sleeper()
	h.operator.Post("/v1/calls/"+h.newestCall().ID+"/stop", nil)
	c.exits(255, "stopped on request")

	cmd := h.command("exec", "sh", "-c", "while echo y; do sleep 0.01; done")
	stdout, err := cmd.StdoutPipe()
	ht.Must(t, err)
	c = startCLI(t, cmd)
	stdout.Close()
	c.exits(141)
	ht.Expect(t, h.newestCall(), call.Stopped)

	cmd = h.command("exec", "head", "-c", "3")
	cmd.Stdin, err = os.Open("/dev/zero")
	ht.Must(t, err)
	if got := startCLI(t, cmd).exits(0).stdout.String(); got != "\x00\x00\x00" {
		t.Errorf("endless input gave %q", got)
	}

	c = sleeper()
	h.restart()
	c.exits(255, "was lost")
}

func TestExecWaitsForApproval(t *testing.T) {
	t.Parallel()
	h := startHost(t, "--relay", startRelay(t).url)
	c := startCLI(t, h.remote("exec", "--needs", "host", "true"))
	h.operator.Post("/v1/calls/"+c.shows(c.stderr, `farhand approve (\w+)`)+"/deny", nil)
	c.exits(255, "denied")

	cmd := h.remote("exec", "--needs", "host", "head", "-n", "1")
	stdin, err := cmd.StdinPipe()
	ht.Must(t, err)
	_, _ = io.WriteString(stdin, "typed\n")
	c = startCLI(t, cmd)
	h.operator.Post("/v1/calls/"+c.shows(c.stderr, `farhand approve (\w+)`)+"/approve", nil)
	h.operator.Post("/v1/calls/"+c.shows(c.stderr, `(?s)input to this call.*farhand approve (\w+)`)+"/approve", nil)
	if got := c.exits(0).stdout.String(); got != "typed\n" {
		t.Errorf("the output is %q", got)
	}
}

func TestExecReportsDroppedOutput(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	ht.WriteFile(t, filepath.Join(h.state, "config.toml"), "[limits]\noutput_size = 1048576\n")
	h.start(h.command(h.args...))
	cmd := h.command("exec", "sh", "-c", "head -c 30000000 /dev/zero; touch done")
	stdout, w, err := os.Pipe()
	ht.Must(t, err)
	defer stdout.Close()
	cmd.Stdout = w
	c := startCLI(t, cmd)
	w.Close()
	ht.Until(t, "the command to outrun its reader", func() bool { _, err := os.Stat(h.path("done")); return err == nil })
	_, err = io.Copy(io.Discard, stdout)
	ht.Must(t, err)
	c.exits(255, "bytes of stdout are missing", "exited with 0")
}

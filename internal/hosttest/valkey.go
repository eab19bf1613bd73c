package hosttest

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Valkey is a real directory for relays: valkey-server if it is on PATH, and
// otherwise redis-server. It keeps nothing across a restart.
type Valkey struct {
	URL string

	t      testing.TB
	socket string
	cmd    *exec.Cmd
}

// StartValkey starts one that ends with the test.
func StartValkey(t testing.TB) *Valkey {
	dir, err := os.MkdirTemp("", "valkey") // a test's own directory is too long for a socket
	Must(t, err)
	v := &Valkey{t: t, socket: filepath.Join(dir, "socket")}
	v.URL = "unix://" + v.socket
	t.Cleanup(func() {
		v.Kill()
		os.RemoveAll(dir)
	})
	v.Start()
	return v
}

// Start starts it again after Kill.
func (v *Valkey) Start() {
	program, err := exec.LookPath("valkey-server")
	if err != nil {
		program = "redis-server"
	}
	cmd := exec.Command(program, "--port", "0", "--unixsocket", v.socket, "--save", "", "--dir", filepath.Dir(v.socket))
	Tether(cmd)
	if err := cmd.Start(); err != nil {
		v.t.Fatalf("%v; install valkey-server or redis-server, as `make test` does", err)
	}
	v.cmd = cmd
	Until(v.t, program, func() bool {
		conn, err := net.Dial("unix", v.socket)
		return err == nil && conn.Close() == nil
	})
}

// Kill ends it as kill -9 does.
func (v *Valkey) Kill() {
	if v.cmd != nil {
		_ = v.cmd.Process.Kill()
		_ = v.cmd.Wait()
	}
}

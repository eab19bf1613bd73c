//go:build unix

package e2e

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	ht "github.com/farhand-dev/farhand/internal/hosttest"
)

// openSSH is an sshd of the benchmark's own on loopback, and one connection to
// it that every command shares. Neither end reads the machine's settings or the
// user's, and the shell's home is empty.
type openSSH struct {
	r      *rig
	config string
}

const sshdConfig = `ListenAddress %[2]s
HostKey %[1]s/key
AuthorizedKeysFile %[1]s/key.pub
AuthenticationMethods publickey
StrictModes no
PidFile none
PermitUserRC no
MaxSessions 100
SetEnv HOME=%[1]s
Subsystem sftp internal-sftp
`

const sshConfig = `HostName %[2]s
Port %[3]s
IdentityFile %[1]s/key
IdentitiesOnly yes
IdentityAgent none
UserKnownHostsFile %[1]s/known
GlobalKnownHostsFile none
StrictHostKeyChecking accept-new
BatchMode yes
LogLevel ERROR
ControlPath %[1]s/control
`

func startSSH(r *rig) openSSH {
	dir, err := os.MkdirTemp("", "ssh") // a socket's path must be short
	ht.Must(r, err)
	r.Cleanup(func() { os.RemoveAll(dir) })
	address := listenAddress(r)
	ip, port, _ := net.SplitHostPort(address)
	s := openSSH{r, filepath.Join(dir, "ssh")}
	ht.WriteFile(r, s.config, fmt.Sprintf(sshConfig, dir, ip, port))
	ht.WriteFile(r, s.config+"d", fmt.Sprintf(sshdConfig, dir, address))
	s.finish(exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", filepath.Join(dir, "key")))
	if os.Geteuid() == 0 { // then sshd insists on this empty directory
		ht.Must(r, os.MkdirAll("/run/sshd", 0o755))
	}

	sshd, err := exec.LookPath("sshd")
	if err != nil {
		sshd = "/usr/sbin/sshd"
	}
	server, master := newDaemon(r), newDaemon(r)
	server.launch(exec.Command(sshd, "-D", "-e", "-f", s.config+"d"))
	ht.Until(r, "sshd to listen", func() bool { return strings.Contains(server.log.String(), "listening") })
	master.launch(exec.Command("ssh", "-F", s.config, "-M", "-N", "bench"))
	ht.Until(r, "ssh to connect", func() bool {
		_, err := os.Stat(filepath.Join(dir, "control"))
		return err == nil
	})
	if s.run("-tt", "true", io.Discard); r.Failed() {
		r.Fatal("sshd gives no terminal; where /dev/pts is not mounted with gid=5, it needs root for that")
	}
	return s
}

func (s openSSH) run(flag, script string, w io.Writer) {
	cmd := exec.Command("ssh", "-F", s.config, flag, "bench", script)
	cmd.Stdout = w
	s.finish(cmd)
}

func (s openSSH) copy(from, to string) {
	s.finish(exec.Command("scp", "-F", s.config, "-q", from, "bench:"+to))
}

func (s openSSH) finish(cmd *exec.Cmd) {
	var complaint strings.Builder
	cmd.Stderr = &complaint
	if err := cmd.Run(); err != nil {
		s.r.Errorf("%s: %v: %s", cmd.Args, err, &complaint)
	}
}

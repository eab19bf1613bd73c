package server

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/farhand-dev/farhand/internal/call"
	ht "github.com/farhand-dev/farhand/internal/hosttest"
)

// Each probe must fail in the sandbox, and succeed on the bare host.
func TestSandboxWalls(t *testing.T) {
	t.Setenv("FARHAND_TEST_SECRET", "1")
	secret := filepath.Join(os.Getenv("HOME"), "secret")
	ht.WriteFile(t, secret, "key")
	h, trusted := startHost(t, ""), startHost(t, "mode = 'trusted'")
	for name, probe := range map[string]string{
		"home":        "cat " + secret,
		"state":       "ls " + filepath.Join(h.StateDir, "keys.json"),
		"loopback":    "exec 3<>/dev/tcp/" + strings.Replace(strings.TrimPrefix(h.agent.URL, "http://"), ":", "/", 1),
		"environment": `test -n "$FARHAND_TEST_SECRET"`,
		"processes":   fmt.Sprintf("grep -aq server.test /proc/%d/cmdline", os.Getpid()),
	} {
		t.Run(name, func(t *testing.T) {
			if c := trusted.agent.In(t).Run(probe); c.Status != call.OK || *c.ExitCode != 0 {
				t.Errorf("the control failed: %s", c.Text)
			}
			if c := h.agent.In(t).Run(probe); c.Status != call.OK || *c.ExitCode == 0 {
				t.Errorf("the sandbox allowed it: %+v", c)
			}
		})
	}
	ht.Expect(t, h.agent.Run("grep CapEff /proc/self/status; test -w /usr || echo sealed; echo w > here; pwd"),
		call.OK, "0000000000000000", "sealed", h.Workspace)
	if h.file("here") != "w\n" {
		t.Error("the workspace is not writable")
	}
}

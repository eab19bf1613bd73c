package server

import (
	"fmt"
	"os"
	"os/exec"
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

func TestSandboxSettingsApplyAtOnce(t *testing.T) {
	data := filepath.Join(os.Getenv("HOME"), "data")
	ht.WriteFile(t, data+"/table", "rows")
	h := startHost(t, "")
	ht.WriteFile(t, h.path("drafts/plan"), "words")
	ht.Expect(t, h.agent.Run("cat drafts/plan "+data+"/table"), call.OK, "words", "does not show "+data, "sandbox.show")

	h.configure(fmt.Sprintf("[sandbox]\nshow = ['~/data']\nhide = [%q]", h.path("drafts")))
	ht.Expect(t, h.agent.Run("cd "+data+"; cat table; touch $PWD/new"), call.OK, "rows", "sandbox.writable")
	ht.Expect(t, h.agent.Run("cat $PWD/drafts/plan"), call.OK, "No such file", "sandbox.hide")

	h.configure("[sandbox]\nwritable = ['~/data']")
	ht.Expect(t, h.agent.Run("touch "+data+"/new && echo written"), call.OK, "written")
}

func TestHomeAndScratchLastButTmpDoesNot(t *testing.T) {
	h := startHost(t, "")
	ht.Expect(t, h.agent.Run("echo home > ~/f; echo scratch > $SCRATCH/f; echo tmp > /tmp/f; cat /tmp/f"), call.OK, "tmp")
	h.restart()
	ht.Expect(t, h.agent.Run("cat ~/f $SCRATCH/f; test -e /tmp/f || echo gone"), call.OK, "home\nscratch\ngone")
	ht.Expect(t, h.agent.Call("run", ht.Args{"script": "touch $SCRATCH/f /tmp/f && touch ~/f", "readonly": true}), call.OK, "this run is readonly")
}

func TestCommitInALinkedWorktree(t *testing.T) {
	main, tree := t.TempDir(), t.TempDir()
	git := func(script string) string {
		out, err := exec.Command("sh", "-ec", "cd "+main+"; "+script).CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return string(out)
	}
	git("git init -q; git config user.name Test; git config user.email test@example.test; git commit -q --allow-empty -m first; git worktree add -qb topic " + tree)
	h := startHost(t, "", func(o *Options) { o.Workspace = tree })
	ht.Expect(t, h.agent.Run("touch file; git add file; git commit -m second"), call.OK, "second")
	if got := git("git log -1 --format=%s topic"); got != "second\n" {
		t.Errorf("the main repository has %q", got)
	}
	ht.Expect(t, h.agent.Run("touch "+main+"/.git/hooks/pre-commit"), call.OK, "Read-only", "needs=host")
}

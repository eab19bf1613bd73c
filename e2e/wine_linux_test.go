//go:build full

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/farhand-dev/farhand/internal/call"
	ht "github.com/farhand-dev/farhand/internal/hosttest"
)

// TestWineHostDialsLinuxRelay runs under scripts/wine/with, in `make test-wine`.
func TestWineHostDialsLinuxRelay(t *testing.T) {
	if os.Getenv("WINEPREFIX") == "" {
		t.Skip("there is no Wine prefix; run `make test-wine`")
	}
	exe, state, workspace := filepath.Join(t.TempDir(), "farhand.exe"), t.TempDir(), t.TempDir()
	build := exec.Command("go", "build", "-o", exe, "../cmd/farhand")
	build.Env = append(os.Environ(), "GOOS=windows", "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	farhand := func(args ...string) *exec.Cmd {
		cmd := exec.Command("wine", append([]string{exe}, args...)...)
		cmd.Env = append(os.Environ(), "FARHAND_HOME=Z:"+state, "FARHAND_RELAY_TOKEN="+admissionToken)
		return cmd
	}
	host := newDaemon(t)
	host.launch(farhand("up", "--workspace", "Z:"+workspace, "--listen", "127.0.0.1:0", "--relay", startRelay(t).url))

	operator := ht.Operator(t, state)
	agent := operator.Agent("agent").At(operator.Relayed())
	asked := agent.Call("run", ht.Args{"script": "ver\nexit /b 7", "interpreter": "cmd"})
	ht.Expect(t, asked, call.Pending)
	if out, err := farhand("approve", asked.ID).CombinedOutput(); err != nil {
		t.Fatalf("approve: %v: %s", err, out)
	}
	ran := agent.Await(asked.ID)
	if ht.Expect(t, ran, call.OK, "Microsoft Windows"); *ran.ExitCode != 7 {
		t.Errorf("the exit code is %d", *ran.ExitCode)
	}

	ht.JSON[any](operator, "POST", "/v1/rules", ht.Args{"prefix": "cmd", "needs": []string{"host"}})
	ht.WriteFile(t, filepath.Join(workspace, "hello.cmd"), "@echo hello\r\n@exit 3\r\n")
	execute := farhand("exec", "--", "cmd", "/c", "hello.cmd") // no rule covers an argument that holds a script
	if out, _ := execute.CombinedOutput(); execute.ProcessState.ExitCode() != 3 || !strings.Contains(string(out), "hello") {
		t.Errorf("exec: %v: %s", execute.ProcessState, out)
	}
	if out, _ := farhand("doctor").CombinedOutput(); !strings.Contains(string(out), "WSL2") {
		t.Errorf("doctor: %s", out)
	}
}

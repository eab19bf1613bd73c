//go:build unix

package server

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/farhand-dev/farhand/internal/agent/agenttest"
	"github.com/farhand-dev/farhand/internal/call"
	ht "github.com/farhand-dev/farhand/internal/hosttest"
)

// stopInReview stops a plan of one task before its review, and returns the task's folder.
func stopInReview(t *testing.T) (h *host, model *agenttest.Model, worktree string) {
	t.Helper()
	h, model = startInProject(t, "")
	h.writePlan("one")
	agreeable(model)
	release := stall(t, model, "Review against", func() { h.approvePlan() })
	ht.Expect(t, h.plan("stop"), call.OK, "stopped, 0 of 1")
	release("VERDICT: pass")
	repositories, err := filepath.Glob(filepath.Join(h.StateDir, "workspaces/*/worktrees/plan-*/.git"))
	if err != nil || len(repositories) != 1 {
		t.Fatalf("the worktrees are %q, %v", repositories, err)
	}
	return h, model, filepath.Dir(repositories[0])
}

func TestPlanDoesNotCommitWhatAnInterruptedCheckChanged(t *testing.T) {
	t.Parallel()
	h, model, worktree := stopInReview(t)
	ht.WriteFile(t, filepath.Join(worktree, "a"), "left by a check")
	h.runPlan()
	requests := model.Requests("Implement: Make one")
	if len(requests) < 3 || !strings.Contains(requests[2].Task+requests[2].Last, "tracked files") {
		t.Errorf("the implementer was not told, in %d turns:\n%s", len(requests), h.evidence())
	}
}

func TestPlanKeepsAnOrphanThatCannotBeOpenedYet(t *testing.T) {
	t.Parallel()
	h, _, worktree := stopInReview(t)
	ht.WriteFile(t, filepath.Join(worktree, "draft"), "uncommitted")
	head := filepath.Join(worktree, ".git/HEAD")
	whole := ht.ReadFile(t, head)
	ht.WriteFile(t, head, "ref: refs/heads/none\n")
	h.writePlan("two")
	ht.Expect(t, h.runPlan(), call.OK, "done, 1 of 1")

	ht.WriteFile(t, head, whole)
	h.writePlan("three")
	ht.Expect(t, h.runPlan(), call.OK, "done, 1 of 1")
	h.asUser(`test "$(git show farhand/` + filepath.Base(worktree) + `:draft)" = uncommitted`)
}

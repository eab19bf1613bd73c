package call

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/farhand-dev/farhand/internal/auth"
	"github.com/farhand-dev/farhand/internal/fault"
	"github.com/farhand-dev/farhand/internal/policy"
	"github.com/farhand-dev/farhand/internal/snapshot"
	"github.com/farhand-dev/farhand/internal/store"
	"github.com/farhand-dev/farhand/internal/tool"
)

const (
	undoTool = "undo"
	// Latest stands for the latest call that changed files, and is neither undone nor an undo.
	Latest = "latest"

	maxConflicts, shownConflicts = 1000, 20
)

// Undo takes back what a call did to its workspace or, with since, what it and
// every later call there did. An undo is a call of its own, with snapshots, so
// it can be undone in turn. It is returned once it is final, or ctx has ended.
func (d *Dispatcher) Undo(ctx context.Context, operator auth.Caller, id string, since bool) (_ Call, err error) {
	if !operator.Operator {
		return Call{}, ErrOperatorOnly
	}
	if id == Latest {
		if id, err = d.latestChange(operator.Workspace); err != nil {
			return Call{}, err
		}
	}
	e, err := d.find(operator, id)
	if err != nil {
		return Call{}, err
	}
	target := e.snapshot()
	calls, err := d.undoable(target, since)
	if err != nil {
		return Call{}, err
	}
	summary := "undo " + target.ID
	if since {
		summary = "undo back to before " + target.ID
	}
	operator.Workspace = target.Workspace
	request := Request{Tool: undoTool, Args: []byte(encode(map[string]any{"call": target.ID, "since": since}))}
	plan := tool.Plan{Request: policy.Request{Effect: policy.Restore}, Summary: summary + ": " + target.Summary}
	if e, _, err = d.admit(operator, request, &undo{d, calls}, plan); err != nil {
		return Call{}, err
	}
	e.await(ctx, Status.Final)
	return e.view(), nil
}

func (d *Dispatcher) latestChange(workspace string) (string, error) {
	id, err := one(store.Query(d.DB, store.Column[string], `SELECT id FROM calls
		WHERE snapshot_before != '' AND workspace = ? AND weight = ? AND undone_by = '' AND tool != ? ORDER BY seq DESC LIMIT 1`, workspace, changed, undoTool))
	if errors.Is(err, errNoRecord) {
		return "", fault.New(http.StatusConflict, "nothing_to_undo", "no finished call in this workspace has changes left to undo")
	}
	return id, err
}

// undoable returns the calls whose changes an undo takes back, newest first.
func (d *Dispatcher) undoable(target Call, since bool) (calls []Call, err error) {
	if target.expired {
		return nil, errPruned
	}
	if calls = []Call{target}; since {
		calls, err = store.Query(d.DB, scanCall, `SELECT `+columns+`, '', '' FROM calls
			WHERE snapshot_before != '' AND workspace = ? AND seq >= (SELECT seq FROM calls WHERE id = ?) ORDER BY seq DESC`, target.Workspace, target.ID)
		if err != nil {
			return nil, err
		}
	}
	for _, c := range calls {
		if !c.Status.Final() {
			return nil, fault.New(http.StatusConflict, "still_running", "call %[1]s is not over, and may change more; end it first with `farhand stop %[1]s`", c.ID)
		}
		if c.span.Before != "" && c.span.After == "" {
			return nil, fault.New(http.StatusConflict, "no_snapshot", "what call %s changed is not known yet; try again in a moment, and see `farhand status` if this stays", c.ID)
		}
	}
	if calls = slices.DeleteFunc(calls, func(c Call) bool { return c.weight == unchanged }); len(calls) == 0 {
		return nil, fault.New(http.StatusConflict, "nothing_to_undo", "call %s changed nothing that undo keeps", target.ID)
	}
	// A call that waited for approval began later than it was made.
	slices.SortStableFunc(calls, func(a, b Call) int { return b.StartedAt.Compare(a.StartedAt.Time) })
	return calls, nil
}

var errPruned = fault.New(http.StatusNotFound, "expired", "the snapshots of this call have been pruned (undo.store_size, limits.history_age), so it cannot be shown or undone")

func explainPruned(err error) error {
	if errors.Is(err, snapshot.ErrPruned) {
		return errPruned
	}
	return err
}

// undo is the action of an undo call. No agent can ask for it: it is no tool.
type undo struct {
	d     *Dispatcher
	calls []Call
}

func (*undo) Check() error                      { return nil }
func (*undo) Plan(*tool.Env) (tool.Plan, error) { return tool.Plan{}, errors.ErrUnsupported } // it never waits for approval

func (u *undo) Do(ctx context.Context, env *tool.Env) (result tool.Result, err error) {
	// A snapshot taken beside another call may have caught a hook that the guard
	// had yet to set aside. That must not come back.
	if slices.ContainsFunc(u.calls, func(c Call) bool { return len(c.Overlapped) > 0 }) {
		watch, err := env.Guard.Begin()
		if err != nil {
			return result, err
		}
		defer func() { result.Text = joinLines(result.Text, watch.End()) }()
	}
	var spans []snapshot.Span
	var marks []store.Statement
	for _, c := range u.calls {
		c.span.NotAfter = c.DiedAt.Time
		spans = append(spans, c.span)
		marks = append(marks,
			store.Stmt(`UPDATE calls SET undone_by = '' WHERE undone_by = ? AND snapshot_before != ''`, c.ID),
			store.Stmt(`UPDATE calls SET undone_by = ? WHERE id = ?`, env.ID, c.ID))
	}
	report, err := env.Snapshots.Restore(ctx, spans)
	result.Text = u.describe(report)
	u.d.liveEntry(env.ID).recordRestore(report)
	if err != nil {
		return result, fmt.Errorf("the undo is not finished, and can be run again: %w", explainPruned(err))
	}
	return result, u.d.DB.Write(marks...)
}

func (e *entry) recordRestore(report snapshot.Report) {
	e.update(func() {
		e.call.Restored = &report.Restored
		e.call.Conflicts = append([]snapshot.Conflict{}, report.Conflicts[:min(len(report.Conflicts), maxConflicts)]...)
	})
}

func (u *undo) describe(report snapshot.Report) string {
	lines := []string{fmt.Sprintf("Restored %d path(s), undoing %d call(s).", report.Restored, len(u.calls))}
	if n := len(report.Conflicts); n > 0 {
		lines = append(lines, fmt.Sprintf("%d conflict(s) were left as they are:", n))
		for _, c := range report.Conflicts[:min(n, shownConflicts)] {
			lines = append(lines, fmt.Sprintf("  %s: %s", c.Path, c.Why))
		}
		if n > shownConflicts {
			lines = append(lines, "  …")
		}
	}
	for _, c := range u.calls {
		others := slices.DeleteFunc(slices.Clone(c.Overlapped), func(id string) bool {
			return slices.ContainsFunc(u.calls, func(undone Call) bool { return undone.ID == id })
		})
		if len(others) > 0 {
			lines = append(lines, fmt.Sprintf("Call %s overlapped with %s. What they changed while it ran was undone too.", c.ID, strings.Join(others, ", ")))
		}
	}
	return strings.Join(lines, "\n")
}

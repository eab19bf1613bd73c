package call

import (
	"context"
	"io/fs"
	"time"

	"github.com/farhand-dev/farhand/internal/store"
)

// changedPatience bounds the search for changed files in a huge workspace.
const changedPatience = 2 * time.Second

// withChanges returns a copy of an approval that lists what has changed since
// the last one. A plan is frozen, but the files that it runs are not.
func (d *Dispatcher) withChanges(ctx context.Context, a Approval) (*Approval, error) {
	since, err := one(store.Query(d.DB, store.Column[store.Time], `SELECT coalesce(
		(SELECT time FROM audit WHERE kind != 'call' AND kind = 'approve' ORDER BY seq DESC LIMIT 1),
		(SELECT created_at FROM calls WHERE workspace = ? ORDER BY seq LIMIT 1), 0)`, d.Workspace.ID))
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, changedPatience)
	defer cancel()
	a.Changed, a.ChangedMore = d.Workspace.ChangedSince(ctx, since.Time, func(entry fs.DirEntry) bool { return entry.Name() != ".git" })
	return &a, nil
}

package call

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/farhand-dev/farhand/internal/snapshot"
	"github.com/farhand-dev/farhand/internal/store"
	"github.com/farhand-dev/farhand/internal/workbench"
)

const (
	// maxOverlapped bounds the list of calls that ran beside one, such as a server.
	maxOverlapped = 20
	// partingSnapshot is how long a host that is shutting down spends on one.
	// If that is too little, the next host takes it.
	partingSnapshot = 5 * time.Second
)

// Changes counts what a call did to its workspace.
type Changes struct {
	Added   int `json:"added"`
	Changed int `json:"changed"`
	Deleted int `json:"deleted"`
	// Git counts, apart from those, the changes inside .git directories.
	Git int `json:"git"`
}

// weight says how much there is to undo. It is stored as this number.
type weight int

const (
	unchanged weight = iota
	indexOnly        // as after `git status`: it can be undone, but is not news
	changed
)

func inGit(path string) bool { return strings.Contains("/"+path+"/", "/.git/") }

// count counts files. Directories count only when nothing else changed.
func count(changes []snapshot.Change) (*Changes, weight) {
	if len(changes) == 0 {
		return nil, unchanged
	}
	onlyDirs := !slices.ContainsFunc(changes, func(c snapshot.Change) bool { return c.Type != "dir" })
	n, w := new(Changes), indexOnly
	for _, c := range changes {
		if !strings.HasSuffix("/"+c.Path, "/.git/index") {
			w = changed
		}
		switch {
		case c.Type == "dir" && !onlyDirs:
		case inGit(c.Path):
			n.Git++
		case c.Kind == "added":
			n.Added++
		case c.Kind == "deleted":
			n.Deleted++
		default:
			n.Changed++
		}
	}
	return n, w
}

// changesLine is how the text of a call that changed files ends.
func (c Call) changesLine() string {
	if c.weight != changed {
		return ""
	}
	line := fmt.Sprintf("[files: %d added, %d changed, %d deleted", c.Changes.Added, c.Changes.Changed, c.Changes.Deleted)
	if c.Changes.Git > 0 {
		line += "; git's own changed too"
	}
	if len(c.Overlapped) > 0 {
		line += "; this counts what other calls did meanwhile"
	}
	return line + "]"
}

// snapshotBefore saves the workspace, and records that before the call can
// change it, so that even a call that is lost can be undone.
func (d *Dispatcher) snapshotBefore(ctx context.Context, e *entry, b *workbench.Bench) error {
	d.overlap(e)
	id, err := b.Snapshots.Take(ctx)
	if err == nil {
		err = d.DB.Write(store.Stmt(`UPDATE calls SET snapshot_before = ? WHERE id = ?`, id, e.id))
	}
	if err == nil {
		e.update(func() { e.call.span.Before = id })
	}
	return err
}

// overlap tells e and the other writers in its workspace of each other.
func (d *Dispatcher) overlap(e *entry) {
	e.writing.Store(true)
	meet := func(one, other *entry) {
		one.update(func() {
			if c := &one.call; len(c.Overlapped) < maxOverlapped && !slices.Contains(c.Overlapped, other.id) {
				c.Overlapped = append(slices.Clip(c.Overlapped), other.id)
			}
		})
	}
	for _, other := range d.entries() {
		if other != e && other.writing.Load() && other.author.Workspace == e.author.Workspace {
			meet(e, other)
			meet(other, e)
		}
	}
}

// snapshotAfter finds what a call has changed.
func (d *Dispatcher) snapshotAfter(e *entry, b *workbench.Bench) error {
	defer e.writing.Store(false)
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer context.AfterFunc(d.ctx, func() { time.AfterFunc(partingSnapshot, cancel) })()
	before := e.snapshot().span.Before
	after, err := b.Snapshots.Take(ctx)
	if err != nil {
		return err
	}
	changes, err := b.Snapshots.Changes(before, after)
	if err == nil {
		e.update(func() {
			c := &e.call
			if c.Changes, c.weight = count(changes); c.weight == unchanged {
				c.Overlapped = nil
			}
			c.span.After = after
		})
	}
	return err
}

// finishSnapshots takes the second snapshot of the calls that the last host
// left without one. What changed after that host was last seen is the user's.
func (d *Dispatcher) finishSnapshots(calls []Call, lastSeen time.Time) {
	for _, c := range calls {
		b, err := d.Benches.Get(c.Workspace)
		if err != nil {
			continue
		}
		if c.DiedAt.IsZero() {
			c.DiedAt = store.At(slices.MaxFunc([]time.Time{lastSeen, c.StartedAt.Time}, time.Time.Compare).Add(upkeepInterval * 5 / 4))
		}
		e := d.finishedEntry(c)
		_ = d.snapshotAfter(e, b) // then the call stays without, and says so when it is undone
		if err := d.DB.Write(d.conclude(e, e.snapshot())...); err != nil {
			d.Log.Error("a lost call's changes could not be recorded", "call", c.ID, "error", err)
		}
		d.Changed()
	}
}

// pruneSnapshots drops those that no call in the history needs.
func (d *Dispatcher) pruneSnapshots(b *workbench.Bench) error {
	spans, err := store.Query(d.DB, func(rows *sql.Rows, s *snapshot.Span) error { return rows.Scan(&s.Before, &s.After) },
		`SELECT snapshot_before, snapshot_after FROM calls WHERE snapshot_before != '' AND workspace = ? ORDER BY seq DESC`, b.Workspace.ID)
	if err != nil {
		return err
	}
	var keep []snapshot.ID
	for _, s := range spans {
		keep = append(keep, s.After, s.Before)
	}
	return b.Snapshots.Prune(d.ctx, slices.DeleteFunc(keep, func(id snapshot.ID) bool { return id == "" }))
}

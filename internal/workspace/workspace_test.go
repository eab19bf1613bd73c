//go:build unix

package workspace

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/farhand-dev/farhand/internal/fault"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fresh returns a workspace with the given files; a text "-> x" is a link to x.
func fresh(t *testing.T, files map[string]string) *Workspace {
	t.Helper()
	w := &Workspace{Path: RealPath(t.TempDir()), Scratch: filepath.Join(RealPath(t.TempDir()), "scratch")}
	must(t, os.Mkdir(w.Scratch, 0o700))
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(w.abs(name)), 0o755))
		if target, ok := strings.CutPrefix(text, "-> "); ok {
			must(t, os.Symlink(strings.ReplaceAll(target, "WORKSPACE", w.Path), w.abs(name)))
		} else {
			must(t, os.WriteFile(w.abs(name), []byte(text), 0o644))
		}
	}
	return w
}

func (w *Workspace) abs(name string) string { return filepath.Join(w.Path, name) }

func (w *Workspace) at(name string) Location { return Location{Root: w.Path, Name: name} }

func (w *Workspace) put(path, text string) error {
	_, err := w.Write(path, strings.NewReader(text))
	return err
}

func (w *Workspace) holds(t *testing.T, path, want string) {
	t.Helper()
	f, _, err := w.Open(path)
	must(t, err)
	defer f.Close()
	if got, _ := io.ReadAll(f); string(got) != want {
		t.Errorf("%s holds %.80q, want %.80q", path, got, want)
	}
}

func refused(t *testing.T, err error, code, mention string) {
	t.Helper()
	if f, ok := errors.AsType[*fault.Error](err); !ok || f.Code != code || !strings.Contains(f.Message, mention) {
		t.Errorf("got %v, want %s mentioning %q", err, code, mention)
	}
}

func TestLinksThatStayInsideAreWrittenThrough(t *testing.T) {
	w := fresh(t, map[string]string{
		"a/b/real": "old", "relative": "-> a/b/real", "absolute": "-> WORKSPACE/a/b/real", "deep": "-> a/b",
		"dangling": "-> WORKSPACE/new/file", "sandboxed": "-> " + SandboxScratch + "/note",
	})
	for path, target := range map[string]string{
		"relative": "a/b/real", "absolute": "a/b/real", "deep/../sibling": "a/sibling", "dangling": "new/file",
		"sandboxed": "$SCRATCH/note", "${SCRATCH}/x/y": "$SCRATCH/x/y", w.abs("whole"): "whole",
	} {
		result, err := w.Write(path, strings.NewReader(path))
		must(t, err)
		if result.Location.String() != target {
			t.Errorf("%s went to %s, want %s", path, result.Location, target)
		}
		w.holds(t, target, path)
		w.holds(t, path, path)
	}
}

func TestPathsThatLeaveAreRefused(t *testing.T) {
	outside := t.TempDir()
	w := fresh(t, map[string]string{"out": "-> " + outside, "dangling": "-> " + outside + "/new"})
	for _, path := range []string{"../x", outside + "/x", "out/x", "dangling", "missing/../out/x", "$SCRATCH/../x", "~/x"} {
		_, _, err := w.Open(path)
		refused(t, err, "outside_workspace", path)
		refused(t, w.put(path, "x"), "outside_workspace", path)
	}
	if entries, _ := os.ReadDir(outside); len(entries) > 0 {
		t.Errorf("%v appeared outside", entries)
	}
}

func TestALinkMadeAfterLocatingIsNotFollowed(t *testing.T) {
	w := fresh(t, map[string]string{"real/file": "kept", "dir": "-> real", "link": "-> real/file"})
	for _, name := range []string{"dir/file", "link"} {
		_, err := w.WriteAs("", w.at(name), strings.NewReader("x"))
		refused(t, err, "not_a_file", "")
		_, err = w.open(w.at(name))
		refused(t, err, "not_a_file", "")
	}
	w.holds(t, "real/file", "kept")
}

func TestBadPathsAreExplained(t *testing.T) {
	w := fresh(t, map[string]string{"src/server.go": "", "README.md": "", "loop": "-> loop"})
	for _, c := range [][3]string{
		{"src/sever.go", "no_file", "did you mean src/server.go?"},
		{"Src/server.go", "no_file", "did you mean src/server.go?"},
		{"readme", "no_file", "did you mean README.md?"},
		{"other/thing", "no_file", "read its directory"},
		{"README.md/x", "not_a_file", "README.md is not a directory"},
		{"loop", "not_a_file", "loop"},
		{"a\x00b", "invalid", "NUL"},
		{strings.Repeat("n", 300), "invalid", "too long"},
	} {
		_, _, err := w.Open(c[0])
		refused(t, err, c[1], c[2])
	}
	for _, path := range []string{"src", ".", "new/"} {
		refused(t, w.put(path, "x"), "not_a_file", "directory")
	}
}

//go:build unix

package ptyexec

import (
	"slices"
	"testing"
	"time"
)

func TestLineage(t *testing.T) {
	type row struct {
		pid, parent, session int
		born                 int64
		environ              string
	}
	const root = 100
	others := []row{
		{pid: 1, session: 1},
		{pid: 50, parent: 1, session: 50, born: 1},
		{pid: root, parent: 50, session: root, born: 10},
		{pid: 60, parent: 1, session: 60, born: 5, environ: "PTYEXEC_INIT=100\x00"}, // of an earlier process 100
		{pid: 61, parent: 1, session: 1, born: 20, environ: "PTYEXEC_INIT=1000\x00"},
		{pid: 62, parent: 50, session: 62, born: 20},
		{pid: 63, parent: 1, session: -1, born: 20},
	}
	rows := map[int]row{}
	l := &lineage{
		root:    root,
		session: func(pid int) int { return rows[pid].session },
		environ: func(pid int) []byte { return []byte(rows[pid].environ) },
	}
	for _, step := range []struct {
		what string
		rows []row
		want []int
	}{
		{"children, parents first", []row{{102, 101, 102, 12, ""}, {101, root, root, 11, ""}, {109, 101, -1, 12, ""}}, []int{101, 102, 109}},
		{"one seen before it was orphaned", []row{{102, 1, 102, 12, ""}, {103, 102, 103, 13, ""}}, []int{102, 103}},
		{"an unseen orphan in its session", []row{{104, 1, 102, 14, ""}, {102, 1, 102, 12, ""}}, []int{102, 104}},
		{"a stranger with its number", []row{{102, 1, 102, 30, ""}}, nil},
		{"an orphan in the init's session", []row{{105, 1, root, 31, ""}}, []int{105}},
		{"a daemon, by its mark", []row{{107, 1, 106, 32, "A=b\x00PTYEXEC_INIT=100\x00"}, {108, 1, 106, 33, ""}}, []int{107, 108}},
	} {
		var table []entry
		for _, r := range slices.Concat(others, step.rows) {
			rows[r.pid] = r
			table = append(table, entry{process{pid: r.pid, parent: r.parent}, r.born})
		}
		var got []int
		for _, p := range l.find(table) {
			got = append(got, p.pid)
		}
		if !slices.Equal(got, step.want) {
			t.Errorf("%s: found %v, want %v", step.what, got, step.want)
		}
	}
	if tree := l.find([]entry{{process{pid: 107, parent: 1}, 32}}); tree != nil {
		t.Errorf("without its init, found %v", tree)
	}
}

func TestGuessingThatItWaits(t *testing.T) {
	under := func(names ...string) []process {
		tree := []process{{pid: 1, name: "bash", foreground: true}}
		for i, name := range names {
			tree = append(tree, process{pid: i + 2, parent: 1, name: name, foreground: true})
		}
		return tree
	}
	for name, tc := range map[string]struct {
		signs
		output string
		each   func(*signs)
		want   bool
	}{
		"a shell's read":       {signs: signs{tree: under()}, want: true},
		"a question":           {signs: signs{tree: under("python3")}, output: "Go on? [y/N] ", want: true},
		"a password":           {signs: signs{tree: under("ssh"), hidden: true}, want: true},
		"a menu":               {signs: signs{tree: under("node"), keyByKey: true}, output: "\x1b[?25l", want: true},
		"a server":             {signs: signs{tree: under("node")}, output: "Listening on:\r\n"},
		"a slow download":      {signs: signs{tree: under("curl")}, output: "Fetching... "},
		"a read from a pipe":   {signs: signs{tree: under("curl", "bash")}},
		"a prompt, then sleep": {signs: signs{tree: under("sleep")}, output: "Password: "},
		"work after a colon":   {signs: signs{tree: under("cc")}, output: "Building: ", each: func(s *signs) { s.tree[1].cpu += time.Second / 10 }},
		"a busy screen":        {signs: signs{tree: under("top"), keyByKey: true}, each: func(s *signs) { s.traffic++ }},
		"nothing left":         {output: "> "},
	} {
		var g guesser
		g.saw([]byte(tc.output))
		began := time.Now()
		for since := time.Duration(0); since < 3*guessAfter; since += guessAfter / 3 {
			if tc.at = began.Add(since); tc.each != nil {
				tc.each(&tc.signs)
			}
			if got := g.waiting(tc.signs); got != (tc.want && since >= guessAfter) {
				t.Errorf("%s: waiting is %v after %v", name, got, since)
			}
		}
		if tc.traffic++; g.waiting(tc.signs) {
			t.Errorf("%s: still waiting after input", name)
		}
	}
}

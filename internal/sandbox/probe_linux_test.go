package sandbox

import "testing"

func TestSelfTestCatchesABubblewrapThatLeaks(t *testing.T) {
	m := newMachine(t)
	bwrap := m.start().Bwrap()
	// This passes on its arguments, after an edit to each.
	editing := func(edit string) string {
		return `for a; do shift; case $a in ` + edit + `;; *) set -- "$@" "$a";; esac; done; exec ` + bwrap + ` "$@"`
	}
	t.Setenv("PATH", m.home+"/fake:"+systemPath)
	for script, want := range map[string]string{
		`test "$1" = --help && exit; ` + unconfining:                          ": a file outside it can be read, and a file outside it can be written, and a port of this machine can be reached;",
		editing(`--unshare-net) :`):                                           ": a port of this machine can be reached;",
		editing(`--) set -- "$@" --ro-bind ` + m.home + ` ` + m.home + ` --`): ": a file outside it can be read;",
	} {
		m.fake("fake/bwrap", script)
		m.caught(m.sandboxBy(""), want)
	}
}

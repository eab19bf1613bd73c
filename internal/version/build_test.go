package version

import (
	"runtime/debug"
	"testing"
	"time"
)

func TestSource(t *testing.T) {
	const commit = "0123456789abcdef0123456789abcdef01234567"
	date := time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC)
	checkout := func(modified string) []debug.BuildSetting {
		return []debug.BuildSetting{
			{Key: "vcs.revision", Value: commit},
			{Key: "vcs.time", Value: "2026-03-04T05:06:07Z"},
			{Key: "vcs.modified", Value: modified},
		}
	}
	for _, c := range []struct {
		name, version string
		settings      []debug.BuildSetting
		want          Source
	}{
		{"a checkout at a tag", "v1.2.0", checkout("false"), Source{commit, date, false}},
		{"a checkout with changes", "v0.0.0-20260304050607-0123456789ab+dirty", checkout("true"), Source{commit, date, true}},
		{"installed before any tag", "v0.0.0-20260304050607-0123456789ab", nil, Source{commit[:12], date, false}},
		{"installed after a tag", "v1.2.1-0.20260304050607-0123456789ab", nil, Source{commit[:12], date, false}},
		{"installed at a tag", "v1.2.0", nil, Source{}},
		{"outside version control", "(devel)", nil, Source{}},
	} {
		got := sourceOf(&debug.BuildInfo{Main: debug.Module{Version: c.version}, Settings: c.settings})
		if got != c.want {
			t.Errorf("%s: got %+v, want %+v", c.name, got, c.want)
		}
	}
}

package version

import (
	"regexp"
	"runtime/debug"
	"time"
)

// Source is the commit that a build was made from. What the toolchain did not
// record is zero.
type Source struct {
	Commit   string
	Date     time.Time // the commit's, so that a second build of it says the same
	Modified bool      // there were changes that were not committed
}

// BuiltFrom returns this build's source.
func BuiltFrom() Source {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return Source{}
	}
	return sourceOf(info)
}

// pseudoVersion matches the end of the version that Go gives a commit with no tag.
var pseudoVersion = regexp.MustCompile(`[-.](\d{14})-([0-9a-f]{12})(\+\w+)?$`)

func sourceOf(info *debug.BuildInfo) Source {
	var s Source
	// `go install MODULE@VERSION` has no checkout to ask, and records only the version.
	if match := pseudoVersion.FindStringSubmatch(info.Main.Version); match != nil {
		s.Date, _ = time.Parse("20060102150405", match[1])
		s.Commit = match[2]
	}
	for _, setting := range info.Settings {
		switch setting.Key {
		case "vcs.revision":
			s.Commit = setting.Value
		case "vcs.time":
			s.Date, _ = time.Parse(time.RFC3339, setting.Value)
		case "vcs.modified":
			s.Modified = setting.Value == "true"
		}
	}
	return s
}

package guard

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxLinks is as many links as the kernel follows in one path.
const maxLinks = 40

// role is what a program outside the sandbox takes a file for. The values are
// bits, and part of the baseline's format.
type role int

const (
	asTask role = 1 << iota
	asHook
	asBinary
	asConfig
	asGitFile // a .git that is no directory
	asCommonDir
	asBackLink // a worktree's gitdir file
	asModules
	asTodo
	asStrategy
	asUnlisted // see folder.unlisted
)

// survey is one pass over everything that would be obeyed outside the sandbox.
type survey struct {
	disk *disk
	// vet is shown each file and link, and returns what stands there afterwards.
	// So the survey follows only the references that have passed.
	vet func(path string, r role, f file) file

	places map[string]role // resolved, and perhaps missing; a folder stands for all in it
	repos  map[string]bool // git directories and work trees
	// hookPaths are the values of core.hooksPath, for each git directory visited.
	hookPaths map[string][]string
	// hooksAtTop says that the workspace itself is a hooks folder, which places cannot.
	hooksAtTop bool
}

// survey looks at the workspace. When watching, a run may have changed it.
func (g *Guard) survey(protected patterns, watching bool, vet func(string, role, file) file) *survey {
	g.tree.refresh(protected)
	// Whatever a folder hid from the tree must be found before the survey starts.
	for range maxDepth {
		opened := false
		for path, f := range g.tree.notable {
			if f.unlisted && !vet(path, asUnlisted, file{Mode: os.ModeDir, Stamp: "unlisted"}).exists() {
				g.tree.stale[path], opened = true, true
			}
		}
		if !opened {
			break
		}
		g.tree.refresh(protected)
	}
	s := &survey{disk: g.disk, vet: vet, places: map[string]role{}, repos: map[string]bool{}, hookPaths: map[string][]string{}}
	if g.disk.holds(g.self) {
		s.file(filepath.Dir(g.self), filepath.Base(g.self), asBinary)
	}
	// In order, so that a work tree is known before the folders in it.
	for _, dir := range slices.Sorted(maps.Keys(g.tree.notable)) {
		f := g.tree.notable[dir]
		if f.cut && watching && !g.toldOfLimit {
			g.toldOfLimit = true
			g.report(Finding{Path: g.disk.name(dir), Why: fmt.Sprintf(
				"repositories and task files are not looked for past %d folders or %d levels", maxFolders, maxDepth)})
		}
		if f.gitDir {
			s.gitDir(dir)
		}
		if slices.ContainsFunc(f.marks, func(name string) bool { return strings.EqualFold(name, ".git") }) {
			s.workTree(dir)
		}
		for _, name := range f.marks {
			switch {
			case strings.EqualFold(name, ".git"), strings.HasSuffix(name, asideSuffix):
			case strings.EqualFold(name, gitModules):
				s.file(dir, name, asModules)
			case protected.match(g.disk.name(filepath.Join(dir, name))):
				s.all(dir, name, asTask)
			case !watching || !g.inNewClone(s, dir):
				s.all(dir, name, asTask)
			}
		}
	}
	return s
}

// inNewClone reports whether dir is in a nested repository that the baseline
// lacks. The task files that a clone brings along are left as they are.
func (g *Guard) inNewClone(s *survey, dir string) bool {
	for ; below(g.disk.top, dir); dir = filepath.Dir(dir) {
		if s.repos[dir] && !g.base.Repos[dir] && !g.base.hadTasksIn(dir) {
			return true
		}
	}
	return false
}

// resolve follows name from the real directory dir as the kernel would, vetting
// each link. It returns the real path, and what stands there or nil.
func (s *survey) resolve(dir, name string, r role) (path string, info os.FileInfo) {
	path = dir
	var rest []string
	follow := func(target string) {
		if filepath.IsAbs(target) {
			volume := filepath.VolumeName(target)
			path, target = volume+separator, target[len(volume):]
		}
		rest = append(strings.Split(filepath.ToSlash(target), "/"), rest...)
	}
	follow(name)
	for links := 0; len(rest) > 0; {
		next := filepath.Join(path, rest[0])
		rest = rest[1:]
		var err error
		if info, err = os.Lstat(next); err != nil {
			return filepath.Join(next, filepath.Join(rest...)), nil
		}
		if info.Mode()&os.ModeSymlink == 0 {
			path = next
			continue
		}
		if links++; links > maxLinks {
			return next, nil
		}
		link := s.disk.read(next, info)
		if s.disk.holds(next) {
			link = s.vet(next, r, link)
		}
		if link.isLink() {
			follow(string(link.Data))
		} else {
			follow(filepath.Base(next)) // it was set aside: see what is there now
		}
	}
	return path, info
}

// visit vets what stands at a resolved path, unless that is a directory or out of a run's reach.
func (s *survey) visit(path string, info os.FileInfo, r role) file {
	if !s.disk.holds(path) || info != nil && info.IsDir() {
		return file{}
	}
	s.places[path] = r
	if info == nil {
		return file{}
	}
	return s.vet(path, r, s.disk.read(path, info))
}

func (s *survey) file(dir, name string, r role) file {
	path, info := s.resolve(dir, name, r)
	return s.visit(path, info, r)
}

// all visits a file, or everything in a folder.
func (s *survey) all(dir, name string, r role) {
	path, info := s.resolve(dir, name, r)
	if was, seen := s.places[path]; seen && was == r {
		return
	}
	if info == nil || !info.IsDir() {
		s.visit(path, info, r)
	} else if s.disk.holds(path) && path != s.disk.top {
		s.places[path] = r
		for _, entry := range s.disk.list(path) {
			if !isInert(name, entry) {
				s.all(path, entry, r)
			}
		}
	}
}

// workTree follows the .git in dir.
func (s *survey) workTree(dir string) {
	s.repos[dir] = true
	gitDir, info := s.resolve(dir, ".git", asGitFile)
	if info == nil || !info.IsDir() {
		target := pointee(s.visit(gitDir, info, asGitFile).Data, gitFilePrefix)
		if target == "" {
			return
		}
		gitDir, _ = s.resolve(dir, target, asGitFile)
	}
	for _, hooks := range s.gitDir(gitDir) {
		s.hooks(dir, hooks)
	}
}

// gitDir visits a repository, and returns its values of core.hooksPath.
func (s *survey) gitDir(dir string) []string {
	if hookPaths, seen := s.hookPaths[dir]; seen || !s.disk.holds(dir) {
		return hookPaths
	}
	s.hookPaths[dir], s.repos[dir] = nil, true
	var hookPaths []string
	if target := pointee(s.file(dir, "commondir", asCommonDir).Data, ""); target != "" {
		common, _ := s.resolve(dir, target, asCommonDir)
		hookPaths = slices.Clone(s.gitDir(common))
		s.file(dir, "gitdir", asBackLink)
	}
	hookPaths = slices.Concat(hookPaths, s.config(dir, "config", 0), s.config(dir, "config.worktree", 0))
	s.hookPaths[dir] = hookPaths
	s.hooks(dir, "hooks")
	for _, hooks := range hookPaths {
		s.hooks(dir, hooks) // the hooks of a push run from the git directory
	}
	s.file(dir, "rebase-merge/git-rebase-todo", asTodo)
	s.file(dir, "rebase-merge/strategy", asStrategy)
	s.file(dir, "sequencer/opts", asConfig)
	// The tree follows no links, so it would not find repositories behind these.
	s.resolve(dir, "modules", asGitFile)
	s.resolve(dir, "worktrees", asGitFile)
	return hookPaths
}

// config visits a config file and what it includes, whatever the include's
// condition, and returns their values of core.hooksPath.
func (s *survey) config(dir, name string, depth int) (hookPaths []string) {
	const gitMaxDepth = 10
	settings, _ := parseConfig(s.file(dir, name, asConfig).Data) // git too obeys what precedes an error
	for _, setting := range settings {
		switch value := expandHome(setting.value); setting.pattern() {
		case "core.hookspath":
			hookPaths = append(hookPaths, value)
		case "core.worktree":
			s.resolve(dir, value, asGitFile)
		case "include.path", "includeif.*.path":
			from, _ := s.resolve(dir, filepath.Dir(name), asConfig)
			if depth < gitMaxDepth {
				hookPaths = append(hookPaths, s.config(from, value, depth+1)...)
			}
		}
	}
	return hookPaths
}

func (s *survey) hooks(dir, name string) {
	path, info := s.resolve(dir, name, asHook)
	if !s.disk.holds(path) {
		return
	}
	if path == s.disk.top {
		s.hooksAtTop = true
	} else {
		s.places[path] = asHook
	}
	if info != nil && info.IsDir() {
		for _, entry := range s.disk.list(path) {
			if isHookName(entry) {
				s.all(path, entry, asHook)
			}
		}
	}
	// husky keeps stubs in .husky/_, which run the scripts one folder up.
	if filepath.Base(path) == "_" {
		s.hooks(filepath.Dir(path), ".")
	}
}

func expandHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	return path
}

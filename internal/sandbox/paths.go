package sandbox

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// dirs is a set of directories, each named by a clean, absolute path.
type dirs []string

// hold reports whether path is one of the directories or lies below one.
func (d dirs) hold(path string) bool {
	return slices.ContainsFunc(d, func(dir string) bool { return within(dir, path) })
}

func within(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}

// route is where a path leads, and the links on the way. The sandbox shows a
// file at its real path, and repeats the links so that the first path works too.
type route struct {
	path  string
	mode  fs.FileMode
	links map[string]string
}

func (r route) executable() bool { return r.mode.IsRegular() && r.mode&0o111 != 0 }

// resolve follows an absolute path. It fails if there is no such file, or if
// the way enters an untrusted directory, where a run could point it anywhere.
// The route then ends at the name that stopped it.
func resolve(path string, untrusted dirs) (r route, ok bool) {
	const maxLinks = 40
	if !filepath.IsAbs(path) {
		return r, false
	}
	r.path, r.mode = "/", fs.ModeDir
	for names, followed := strings.Split(path, "/"), 0; len(names) > 0; {
		parent := r.path
		r.path, names = filepath.Join(parent, names[0]), names[1:]
		if r.path == parent {
			continue
		}
		info, err := os.Lstat(r.path)
		if err != nil || untrusted.hold(r.path) {
			return r, false
		}
		if r.mode = info.Mode(); r.mode&fs.ModeSymlink == 0 {
			continue
		}
		target, err := os.Readlink(r.path)
		if followed++; err != nil || followed > maxLinks {
			return r, false
		}
		if r.links == nil {
			r.links = map[string]string{}
		}
		r.links[r.path] = target
		if filepath.IsAbs(target) {
			parent = "/"
		}
		r.path, r.mode, names = parent, fs.ModeDir, append(strings.Split(target, "/"), names...)
	}
	return r, true
}

func exists(parts ...string) bool {
	_, err := os.Lstat(filepath.Join(parts...))
	return err == nil
}

// glob matches patterns below dir, whose own name may hold any character.
func glob(dir string, patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are constants
		for _, name := range names {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// readStart returns up to limit bytes of a file, or "". A FIFO does not block it.
func readStart(path string, limit int64) string {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	data, _ := io.ReadAll(io.LimitReader(f, limit))
	return string(data)
}

package skill

import (
	"embed"
	"io/fs"
	"os"
	"path/filepath"
)

//go:embed bundled
var embedded embed.FS

// bundledDir holds a copy of the bundled skills, beside the installed ones.
const bundledDir = ".bundled"

func bundled() fs.FS {
	tree, _ := fs.Sub(embedded, "bundled") // it fails only on a malformed name
	return tree
}

// Unpack writes the bundled skills into the state directory's folder of skills,
// where runs can reach their files. It replaces the copy of an earlier version.
func Unpack(dir string) error {
	dir = filepath.Join(dir, bundledDir)
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return fs.WalkDir(bundled(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			_, err = copyFile(bundled(), name, filepath.Join(dir, name), maxInstall)
		}
		return err
	})
}

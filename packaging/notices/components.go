package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A component is a work of others that is part of the binary.
type component struct {
	name, version string
	dir           string
	// subdirs are the folders beneath dir that hold linked code, or lie above
	// some. Code that a module took from elsewhere keeps its licence there.
	subdirs map[string]bool
}

func goItself() (component, error) {
	out, err := goCommand(nil, "env", "-json", "GOROOT", "GOVERSION")
	if err != nil {
		return component{}, err
	}
	var env struct{ GOROOT, GOVERSION string }
	if err := json.Unmarshal(out, &env); err != nil {
		return component{}, err
	}
	dir := env.GOROOT
	if _, err := os.Stat(filepath.Join(dir, "LICENSE")); err != nil {
		// A distribution may move it. The modules that the standard library vendors have the same files.
		dir = filepath.Join(dir, "src", "vendor", "golang.org", "x", "crypto")
	}
	return component{name: "Go", version: env.GOVERSION, dir: dir}, nil
}

// linkedModules returns, in order, the modules other than its own that pkg links on goos.
func linkedModules(pkg, goos string) ([]component, error) {
	modules := map[string]component{}
	for _, goarch := range architectures {
		env := []string{"GOOS=" + goos, "GOARCH=" + goarch, "CGO_ENABLED=0"}
		out, err := goCommand(env, "list", "-buildvcs=false", "-deps", "-json=ImportPath,Module", pkg)
		if err != nil {
			return nil, err
		}
		for list := json.NewDecoder(bytes.NewReader(out)); list.More(); {
			var linked struct {
				ImportPath string
				Module     *struct {
					Path, Version, Dir string
					Main               bool
				}
			}
			if err := list.Decode(&linked); err != nil {
				return nil, fmt.Errorf("go list: %w", err)
			}
			m := linked.Module
			if m == nil || m.Main {
				continue
			}
			if _, ok := modules[m.Path]; !ok {
				modules[m.Path] = component{m.Path, m.Version, m.Dir, map[string]bool{}}
			}
			for dir := linked.ImportPath; len(dir) > len(m.Path); dir = path.Dir(dir) {
				modules[m.Path].subdirs[strings.TrimPrefix(dir, m.Path+"/")] = true
			}
		}
	}
	return slices.SortedFunc(maps.Values(modules), func(a, b component) int { return strings.Compare(a.name, b.name) }), nil
}

func npmPackage(dir string) (component, error) {
	content, err := os.ReadFile(filepath.Join(dir, "package.json"))
	if err != nil {
		return component{}, err
	}
	var about struct{ Name, Version string }
	if err := json.Unmarshal(content, &about); err != nil {
		return component{}, fmt.Errorf("%s: %w", dir, err)
	}
	return component{name: about.Name, version: about.Version, dir: dir}, nil
}

func goCommand(env []string, args ...string) ([]byte, error) {
	cmd := exec.Command("go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go %s: %w", args[0], err)
	}
	return out, nil
}

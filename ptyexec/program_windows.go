package ptyexec

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/windows"
)

// runnable are the extensions of what can be started with no shell, in the
// order in which Windows tries them.
var runnable = []string{".com", ".exe", ".bat", ".cmd"}

// findProgram resolves c's program. Unlike Windows, it looks in the current
// directory only for a name that says so.
func findProgram(c Command) (string, error) {
	name, dirs := c.Argv[0], []string{c.Dir}
	switch {
	case filepath.IsAbs(name):
		dirs = []string{""}
	case !strings.ContainsAny(name, `/\`):
		dirs = nil
		for _, entry := range c.Env {
			if key, value, _ := strings.Cut(entry, "="); strings.EqualFold(key, "PATH") {
				dirs = slices.DeleteFunc(filepath.SplitList(value), func(dir string) bool { return !filepath.IsAbs(dir) })
			}
		}
	}
	extensions := runnable
	if slices.Contains(runnable, strings.ToLower(filepath.Ext(name))) {
		extensions = []string{""}
	}
	for _, dir := range dirs {
		for _, extension := range extensions {
			path := filepath.Join(dir, name+extension)
			if info, err := os.Stat(path); err == nil && !info.IsDir() {
				return filepath.Abs(path)
			}
		}
	}
	return "", fmt.Errorf("%w: %s", ErrNotFound, name)
}

func isCmd(program string) bool { return strings.EqualFold(filepath.Base(program), "cmd.exe") }

// commandLine returns what to start so that program receives args. Most
// programs split their command line in one way, and cmd in another.
func commandLine(program string, args []string) (executable, line string, err error) {
	if extension := strings.ToLower(filepath.Ext(program)); extension == ".bat" || extension == ".cmd" {
		text, err := batchLine(program, args)
		if err != nil {
			return "", "", err
		}
		system, err := windows.GetSystemDirectory()
		if err != nil {
			return "", "", err
		}
		program, args = filepath.Join(system, "cmd.exe"), []string{"/d", "/v:off", "/c", text}
	}
	if n := len(args); isCmd(program) && n >= 2 && strings.EqualFold(args[n-2], "/c") {
		// With /s, cmd takes all that is between the outer quotes as it stands.
		return program, windows.ComposeCommandLine(slices.Concat([]string{program}, args[:n-2])) + ` /s /c "` + args[n-1] + `"`, nil
	}
	return program, windows.ComposeCommandLine(slices.Concat([]string{program}, args)), nil
}

// batchLine quotes a call of a batch file, so that cmd takes no argument for a command.
func batchLine(file string, args []string) (string, error) {
	var words []string
	for _, arg := range slices.Concat([]string{file}, args) {
		if strings.ContainsAny(arg, "\"%\r\n") {
			return "", fmt.Errorf("%s is a batch file, which cannot safely be given %.80q; leave out quotes, percent signs and line breaks, or call it from a script", file, arg)
		}
		if arg == "" || strings.ContainsAny(arg, " \t&|<>()^!,;=") {
			// The file will pass it on to a program, for which \" is no closing quote.
			arg = `"` + arg + arg[len(strings.TrimRight(arg, `\`)):] + `"`
		}
		words = append(words, arg)
	}
	return strings.Join(words, " "), nil
}

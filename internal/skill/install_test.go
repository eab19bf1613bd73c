package skill

import (
	"archive/zip"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func skillText(name string) string { return "---\nname: " + name + "\ndescription: d\n---\n" }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// zipOf takes pairs of name and content.
func zipOf(t *testing.T, files ...string) string {
	var buf bytes.Buffer
	w := zip.NewWriter(&buf)
	for ; len(files) > 0; files = files[2:] {
		f, err := w.Create(files[0])
		must(t, err)
		_, err = f.Write([]byte(files[1]))
		must(t, err)
	}
	name := filepath.Join(t.TempDir(), "skills.zip")
	must(t, errors.Join(w.Close(), os.WriteFile(name, buf.Bytes(), 0o600)))
	return name
}

func namesIn(t *testing.T, dir string) string {
	entries, err := os.ReadDir(dir)
	must(t, err)
	var names []string
	for _, e := range entries {
		names = append(names, e.Name())
	}
	return strings.Join(names, " ")
}

func TestInstallFromArchives(t *testing.T) {
	for want, files := range map[string][]string{
		"pdf-tools": {"SKILL.md", skillText("PDF Tools")},
		"pdf":       {"repo-main/SKILL.md", skillText("pdf"), "repo-main/examples/x/SKILL.md", skillText("x"), "__MACOSX/y/SKILL.md", skillText("y")},
		"a b":       {"r/.claude/skills/a/skill.md", skillText("a"), "r/plugins/p/skills/b/SKILL.md", skillText("Not Valid"), "r/c/SKILL.md", "broken"},
	} {
		dir := t.TempDir()
		if _, err := Install(t.Context(), dir, zipOf(t, files...), InstallOptions{}); err != nil || namesIn(t, dir) != want {
			t.Errorf("got %q, %v; want %q", namesIn(t, dir), err, want)
		}
	}
}

func TestAFailedInstallChangesNothing(t *testing.T) {
	dir := t.TempDir()
	_, err := Install(t.Context(), dir, zipOf(t, "a/SKILL.md", skillText("a"), "a/old", ""), InstallOptions{})
	must(t, err)
	collection := func(link string) string {
		source := t.TempDir()
		for _, name := range []string{"a", "b"} {
			must(t, writeFile(filepath.Join(source, name, manifest), false, strings.NewReader(skillText(name))))
		}
		if err := os.Symlink(link, filepath.Join(source, "b", "link")); err != nil {
			t.Skip(err)
		}
		return source
	}
	for want, source := range map[string]string{
		"leads out of": collection(t.TempDir()),
		"16 deep":      collection("."),
		`by ".."`:      zipOf(t, "a/SKILL.md", skillText("a"), "../x", ""),
		"has no skill": zipOf(t, "README.md", ""),
	} {
		if _, err := Install(t.Context(), dir, source, InstallOptions{Replace: true}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if got := namesIn(t, dir) + ": " + namesIn(t, filepath.Join(dir, "a")); got != "a: SKILL.md old" {
			t.Errorf("after %q there is %s", want, got)
		}
	}
}

func TestSplitURL(t *testing.T) {
	for source, want := range map[string][3]string{
		"https://github.com/o/r":                          {"https://github.com/o/r", "", "."},
		"https://github.com/o/tree/":                      {"https://github.com/o/tree/", "", "."},
		"git@github.com:o/r.git#v2":                       {"git@github.com:o/r.git", "v2", "."},
		"https://github.com/o/r/tree/main/skills/pdf/":    {"https://github.com/o/r", "main", "skills/pdf"},
		"https://github.com/o/r/blob/v1/pdf/SKILL.md#top": {"https://github.com/o/r", "v1", "pdf"},
		"https://gitlab.com/g/sub/r/-/tree/main":          {"https://gitlab.com/g/sub/r", "main", "."},
	} {
		if url, ref, folder := splitURL(source); [3]string{url, ref, folder} != want {
			t.Errorf("%s: got %q %q %q", source, url, ref, folder)
		}
	}
}

package skill

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

func describe(file string) (Skill, error) {
	text, err := readText(fstest.MapFS{manifest: {Data: []byte(file)}}, manifest)
	if err != nil {
		return Skill{}, err
	}
	return parse(text)
}

func TestFrontMatterAsPeopleWriteIt(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := range 60 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for front, want := range map[string]string{
		"description: Use when: you ship":                          "Use when: you ship",
		"description: Fixes #12 in C# # a comment":                 "Fixes #12 in C#",
		`description: "Say \"hi\":\u00e9" # a comment`:             `Say "hi":é`,
		`description: "Reads C:\Users"`:                            `Reads C:\Users`,
		`description: 'It''s # kept'`:                              "It's # kept",
		`description: "Tidy" means short`:                          `"Tidy" means short`,
		"description: [beta] *bold* start":                         "[beta] *bold* start",
		"description: >-\n  One\n  name: two\n\n  # 3\nlicense: x": "One name: two # 3",
		"description: | # why\n\tOne\n\ttwo":                       "One two",
		"description:\n  \"One\n  two\"\n# a comment\nx: [":        "One two",
		"description: One\n  two: three\nfour":                     "One two: three four",
		"  name: a\n  \"Description\" : indented":                  "indented",
		"description: &d yes":                                      "yes",
		"metadata:\n  description: inner\ndescription: outer":      "outer",
		"description: a\x1b[2Jb":                                   "a␛[2Jb",
		bomb + "description: unharmed":                             "unharmed",
	} {
		if s, err := describe("---\n" + front + "\n---\nbody"); err != nil || s.Description != want {
			t.Errorf("%.80q: got %q, %v; want %q", front, s.Description, err, want)
		}
	}
}

func TestEncodings(t *testing.T) {
	const file = "---\nname: cafe\ndescription: Écrit le menu du café\nmetadata:\n  version: 1.10\n---\nÀ la carte\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(file)
	legacy, _ := charmap.Windows1252.NewEncoder().String(file)
	for _, saved := range []string{file, "\ufeff" + file, "\n\n" + file, utf16, legacy, strings.ReplaceAll(file, "\n", " \r\n"), strings.ReplaceAll(file, "\n", "\r")} {
		if s, err := describe(saved); err != nil || s.declared != "cafe" || s.Description != "Écrit le menu du café" || s.Version != "1.10" {
			t.Errorf("%q: got %+v, %v", saved, s, err)
		}
	}
}

func TestBrokenFrontMatterNamesItsCause(t *testing.T) {
	for file, want := range map[string]string{
		"":                                                "no front matter",
		"# Title\n---\ndescription: a\n---\n":             "no front matter",
		"---\ndescription: a\n":                           "does not end",
		"---\nname: a\ndescription:\n---\n":               "no description",
		"---\nx: &x y\ndescription: *x\n---":              "YAML alias",
		strings.Repeat("\x00\x01\x02", 99):                "not text",
		strings.Repeat("a", maxText+1):                    "limit of 512 KiB",
		"---\n" + strings.Repeat("[", maxFront) + "\n---": "limit of 32 KiB",
	} {
		if _, err := describe(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", file, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("---\nname: 'a'\ndescription: \"b\\x41\"\n---\n")
	f.Add("---\ndescription: " + strings.Repeat("é", 2000) + "\n---\n")
	f.Fuzz(func(t *testing.T, text string) {
		s, err := parse(text)
		if n := utf8.RuneCountInString(s.Description); err == nil && (n == 0 || n > maxDescription || strings.Contains(s.Description, "\n")) {
			t.Errorf("the description is not one short line: %q", s.Description)
		}
	})
}

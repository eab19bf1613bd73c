package bundle

import (
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"
)

func sources(main string) map[string]fs.FS {
	return map[string]fs.FS{
		"app": fstest.MapFS{
			"page/main.ts": {Data: []byte(main)},
			"sites.json":   {Data: []byte(`{"host": "chat.example"}`)},
		},
		"lib": fstest.MapFS{
			"greet.ts": {Data: []byte(`export const greet = (name: string) => "hello " + name; export const spare = "unused";`)},
			"look.css": {Data: []byte(`p { color: teal }`)},
		},
	}
}

func TestScriptJoinsFoldersAndFileTypes(t *testing.T) {
	script, err := Script(sources(`
		import { greet } from '../../lib/greet.ts';
		import look from '../../lib/look.css';
		import sites from '../sites.json';
		console.log(greet(sites.host), look);`), "app/page/main.ts")
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"(() => {", `"hello "`, `"p { color: teal }"`, `"chat.example"`} {
		if !strings.Contains(string(script), want) {
			t.Errorf("the script lacks %s:\n%s", want, script)
		}
	}
	for _, unwanted := range []string{"import ", ": string", "unused"} {
		if strings.Contains(string(script), unwanted) {
			t.Errorf("the script holds %q:\n%s", unwanted, script)
		}
	}
}

func TestScriptNamesWhatIsWrong(t *testing.T) {
	for main, want := range map[string]string{
		`import 'esbuild';`:                "only relative imports",
		`import './absent.ts';`:            "cannot import app/page/absent.ts",
		`import '../../lib/greet';`:        "must end in .ts",
		`import '../../other/x.ts';`:       "other is not among the sources",
		`import '../../../outside/x.ts';`:  ".. is not among the sources",
		"const fine = 1;\nconst broken = ": "app/page/main.ts:2:",
	} {
		if _, err := Script(sources(main), "app/page/main.ts"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got error %v, want one with %q", main, err, want)
		}
	}
}

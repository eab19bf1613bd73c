package block

import (
	_ "embed"
	"runtime"
	"slices"
	"strings"
	"text/template"

	"github.com/farhand-dev/farhand/internal/config"
	"github.com/farhand-dev/farhand/internal/tool"
)

//go:embed instructions.tmpl
var instructionsText string

var instructions = template.Must(template.New("").Funcs(template.FuncMap{
	"tools": tool.All,
	"os":    func() string { return runtime.GOOS + "/" + runtime.GOARCH },
	"headerArgs": func(t *tool.Tool) string {
		return strings.Join(slices.DeleteFunc(slices.Clone(t.Schema.PropertyOrder), func(name string) bool { return name == t.Body }), ", ")
	},
}).Parse(instructionsText))

// Host is what the instructions say about the machine.
type Host struct {
	Workspace string
	Mode      config.Mode
	Sandboxed bool
}

// Instructions returns the text that teaches a model to work on this host.
func Instructions(h Host) (string, error) {
	var b strings.Builder
	err := instructions.Execute(&b, h)
	return b.String(), err
}

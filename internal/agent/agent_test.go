package agent

import (
	"testing"

	"github.com/farhand-dev/farhand/internal/config"
	"github.com/farhand-dev/farhand/internal/tool"
)

func TestPasses(t *testing.T) {
	for role, reports := range map[tool.Role]map[string]bool{
		tool.Implementer: {
			"Mended the test that failed.": true, "Failed logins are now counted.\nSTATUS: done": true,
			"x\n**Status**: Failed": false, "STATUS: blocked, no network": false, "FAILED: no compiler": false,
		},
		tool.SpecReviewer: {
			"Fine.\n`VERDICT: pass`": true, "**Verdict:** PASS.\r\n": true,
			"Looks good": false, "VERDICT: pass or fail": false, "VERDICT: fail\nVERDICT: pass": false, "It says VERDICT: pass": false,
		},
	} {
		for report, want := range reports {
			if passes(role, report) != want {
				t.Errorf("%s: %q passes: %t", role, report, !want)
			}
		}
	}
}

func TestEndpoint(t *testing.T) {
	for url, want := range map[string]string{
		"http://h:1": "http://h:1/v1/chat/completions", "https://h/api/v1/": "https://h/api/v1/chat/completions",
		"https://h/x/chat/completions?v=1": "https://h/x/chat/completions?v=1", "h:11434": "",
	} {
		if got, err := endpoint(config.AgentAPI{URL: url, Model: "m"}); got != want || (err != nil) != (want == "") {
			t.Errorf("%s gave %q, %v", url, got, err)
		}
	}
}

package server

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"
	"mvdan.cc/sh/v3/syntax"

	"github.com/farhand-dev/farhand/internal/call"
	"github.com/farhand-dev/farhand/internal/fault"
	"github.com/farhand-dev/farhand/internal/skill"
)

// longTimeout is how many seconds Arena gives a skill or a subagent.
const longTimeout = 300

// skillRunners are the files that make a skill a program for Arena, each with its interpreter.
var skillRunners = [][2]string{{"run.sh", "bash"}, {"run.py", "python3"}}

func (s *Server) arenaRunSkill(c *gin.Context) error {
	body := struct {
		execOptions
		Name  string          `json:"name"`
		Args  []looseText     `json:"args"`
		Input json.RawMessage `json:"input"`
	}{execOptions: execOptions{Timeout: longTimeout}, Input: []byte("{}")}
	if err := readArenaJSON(c, s.config.Get().Limits.BodySize, &body); err != nil {
		return err
	}
	if strings.TrimSpace(body.Name) == "" {
		return fault.Invalid(`missing name; send one from GET /v1/skills as the JSON field "name"`)
	}
	b, err := s.benchOf(c)
	if err != nil {
		return err
	}
	found, err := s.skills(b).Find(body.Name)
	if err != nil { // for Arena, that is a command that fails
		c.PureJSON(http.StatusOK, gin.H{"ok": false, "exit_code": 1, "stdout": "", "stderr": err.Error(), "error": err.Error(), "code": fault.From(err).Code})
		return nil //nolint:nilerr // the reply holds it
	}
	script, err := skillScript(found, body.Args)
	if err != nil {
		return err
	}
	if script == "" {
		return s.answerPromptSkill(c, found)
	}

	if body.Env == nil {
		body.Env = map[string]looseText{}
	}
	args, _ := json.Marshal(append([]looseText{}, body.Args...)) // strings always encode
	body.Env["SKILL_NAME"], body.Env["SKILL_ARGS"], body.Env["SKILL_INPUT"] = looseText(found.Name), looseText(args), looseText(body.Input)
	body.Cwd = "" // the script finds a workspace's skill from there
	x, err := s.startExec(c, "name", execArgs{Script: script, Interpreter: "bash"}, body.execOptions)
	if err != nil {
		return err
	}
	if x.Call, err = s.awaitEnd(c, x.Call); err != nil {
		return err
	}
	r, err := s.describeExec(c, x)
	if x.Status == call.Timeout {
		r.ExitCode = new(-1)
	}
	if err == nil {
		c.PureJSON(http.StatusOK, r)
	}
	return err
}

// skillScript returns the script that starts a skill's runner, or "" if it has none.
func skillScript(found skill.Skill, args []looseText) (string, error) {
	files := found.Files()
	i := slices.IndexFunc(skillRunners, func(r [2]string) bool { return slices.Contains(files, r[0]) })
	if i < 0 {
		return "", nil
	}
	base := "$PWD"
	dir, inState := strings.CutPrefix(found.Dir, skill.Variable+"/")
	if inState {
		base = skill.Variable
	}
	var words []string
	for _, word := range append([]looseText{looseText(dir)}, args...) {
		quoted, err := syntax.Quote(string(word), syntax.LangBash)
		if err != nil {
			return "", fault.Invalid(`"args" cannot hold a NUL character; pass such data in "input"`)
		}
		words = append(words, quoted)
	}
	return fmt.Sprintf(`export SKILL_DIR="%s"/%s; %s "$SKILL_DIR/%s" %s`,
		base, words[0], skillRunners[i][1], skillRunners[i][0], strings.Join(words[1:], " ")), nil
}

// answerPromptSkill makes a skill call, and answers with the whole text where that has one page.
func (s *Server) answerPromptSkill(c *gin.Context, found skill.Skill) error {
	args, _ := json.Marshal(gin.H{"name": found.Name}) // strings always encode
	made, err := s.dispatchToEnd(c, call.Request{Tool: "skill", Args: args})
	if err != nil {
		return err
	}
	if err := made.Failure(); err != nil {
		return err
	}
	text, err := found.Read(found.File)
	if err != nil {
		return err
	}
	text = s.calls.Redactor.Mask(text)
	start := fmt.Sprintf("%.500s", text)
	if start != text {
		start += "..."
	}
	c.PureJSON(http.StatusOK, gin.H{
		"ok": true, "exit_code": 0, "stdout": start, "stderr": "", "call_id": made.ID,
		"output": text, "skill_type": "prompt", "skill_name": found.Name, "skill_dir": found.Dir,
	})
	return nil
}

package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/farhand-dev/farhand/internal/tool"
)

// Session is one subagent's context, which can be given more than one message.
// Its exported fields are set before the first. It is for one goroutine.
type Session struct {
	Role     tool.Role
	Runner   string    // empty for the default
	Worktree *Worktree // an open one to work in; nil to work in place

	conversation Conversation
	task         string
	report       Report
}

// Ask gives the subagent a message, as an agent call beneath env's, and returns
// its report. Nothing is committed or merged. After an error, begin a new Session.
func (s *Session) Ask(ctx context.Context, env *tool.Env, message string) (Report, error) {
	args, err := json.Marshal(map[string]string{"task": message, "role": string(s.Role), "runner": s.Runner})
	if err != nil {
		return Report{}, err
	}
	child, err := env.Children.Call(ctx, tool.Child{Tool: "agent", Args: args, With: s})
	switch {
	case err != nil && child.Job != nil:
		child.Job.Stop(context.WithoutCancel(ctx)) // so that the session is ours again
	case err == nil && child.Status != "ok":
		err = errors.New(child.Text)
	case err == nil:
		return s.report, nil
	}
	return Report{Call: child.ID}, err
}

// Close ends the conversation. It is safe to repeat.
func (s *Session) Close() {
	if s.conversation != nil {
		s.conversation.Close()
		s.conversation = nil
	}
}

// Report is a subagent's last word.
type Report struct {
	Call string // the agent call's id
	Text string
	// Verdict is a reviewer's own. Any other agent passes unless it declares failure.
	Verdict Verdict
}

// Passed reports whether the verdict is a pass.
func (r Report) Passed() bool { return r.Verdict == Pass }

// result is the agent call's. Its text ends with the report, if there is one.
func (r Report) result(env *tool.Env, remark string) tool.Result {
	var lines []string
	if remark != "" {
		lines = append(lines, "["+remark+"]")
	}
	if env.Stdout.Size() > 0 {
		lines = append(lines, fmt.Sprintf("[the transcript: job id=%s from=1]", env.ID))
	}
	if r.Text == "" {
		return tool.Result{Text: strings.Join(lines, "\n")}
	}
	exit := 1
	if r.Passed() {
		exit = 0
	}
	return tool.Result{Text: strings.Join(append(lines, r.Text), "\n"), ExitCode: &exit}
}

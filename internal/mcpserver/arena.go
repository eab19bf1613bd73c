package mcpserver

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/farhand-dev/farhand/internal/block"
	"github.com/farhand-dev/farhand/internal/call"
	"github.com/farhand-dev/farhand/internal/termtext"
)

// arenaExec is the one tool of Arena's whose text is JSON, with the streams apart.
const (
	arenaExec                = "exec.exec"
	arenaStdout, arenaStderr = 15000, 5000 // characters
)

// fromArena returns the call that one of Arena's tools stands for.
func fromArena(name string, args json.RawMessage) (string, json.RawMessage, error) {
	c, err := block.Translate(name, args)
	if err == nil && name == arenaExec {
		c.Args, err = withArgument(c.Args, "pty", false)
	}
	return c.Tool, c.Args, err
}

// arenaResult has text alone, and adds nothing to it: Arena's clients parse it.
func (h *Handler) arenaResult(ctx context.Context, o order, c call.Call) *mcp.CallToolResult {
	text := c.Text
	switch {
	case c.Status.Final() && c.Status != call.OK:
		return arenaFailure(c.Status, text)
	case c.Status == call.Pending: // or a client that knows no approvals takes it for done
		return arenaFailure(c.Status, text)
	case o.arena == arenaExec:
		encoded, err := h.arenaStreams(ctx, c)
		if err != nil {
			return arenaFailure(call.Error, err.Error())
		}
		text = string(encoded)
	case o.arena == "exec.ping" || o.arena == "exec.echo":
		text = strings.TrimSuffix(text, "\n")
	}
	return &mcp.CallToolResult{Content: append([]mcp.Content{&mcp.TextContent{Text: text}}, h.images(ctx, c)...)}
}

func (h *Handler) arenaStreams(ctx context.Context, c call.Call) ([]byte, error) {
	render := func(name string, limit int) (string, error) {
		stream, err := h.calls.Output(exchangeOf(ctx).Caller, c.ID, name != "")
		if err != nil {
			return "", err
		}
		return termtext.Summary(stream, 0, termtext.Options{Limit: limit, Job: c.ID, Stream: name, Cols: -1, Mask: h.calls.Redactor.MaskLive})
	}
	stdout, err := render("", arenaStdout)
	if err != nil {
		return nil, err
	}
	stderr, err := render("stderr", arenaStderr)
	if err != nil {
		return nil, err
	}
	fields := map[string]any{"exit": c.ExitCode, "stdout": stdout, "stderr": stderr}
	if !c.Status.Final() {
		fields["status"], fields["next"] = c.Status, nextFor(c)
	}
	return json.Marshal(fields)
}

func arenaFailure(status call.Status, why string) *mcp.CallToolResult {
	prefix := "ERROR: "
	if status == call.Denied || status == call.Pending {
		prefix = "BLOCKED: "
	}
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: prefix + why}}, IsError: true}
}

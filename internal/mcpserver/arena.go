package mcpserver

import (
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/farhand-dev/farhand/internal/call"
)

// ArenaCall is the call that one of Arena's tools stands for.
type ArenaCall struct {
	Tool string
	Args json.RawMessage
	// Text words the call's result as that tool does. It is given a call that has
	// succeeded or is alive, and next, which continues one that is alive.
	Text func(c call.Call, next any) (string, error)
}

// arenaResult has text alone, and adds nothing to it: Arena's clients parse it.
func (h *Handler) arenaResult(ctx context.Context, o order, c call.Call) *mcp.CallToolResult {
	// A client that knows no approvals would take a pending call for done.
	if c.Status == call.Pending || c.Status.Final() && c.Status != call.OK {
		return arenaFailure(c.Status, c.Text)
	}
	text, err := o.arena.Text(c, nextFor(c))
	if err != nil {
		return arenaFailure(call.Error, err.Error())
	}
	return &mcp.CallToolResult{Content: append([]mcp.Content{&mcp.TextContent{Text: text}}, h.images(ctx, c)...)}
}

func arenaFailure(status call.Status, why string) *mcp.CallToolResult {
	prefix := "ERROR: "
	if status == call.Denied || status == call.Pending {
		prefix = "BLOCKED: "
	}
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: prefix + why}}, IsError: true}
}

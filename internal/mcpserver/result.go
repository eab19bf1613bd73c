package mcpserver

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/farhand-dev/farhand/internal/call"
	"github.com/farhand-dev/farhand/internal/tool"
)

// reply is a result's structured content. Some clients show a model only this,
// and others only the text, so neither lacks what the model needs.
type reply struct {
	ID          string       `json:"id,omitempty" jsonschema:"what job takes as its id; absent if no call was made"`
	Tool        string       `json:"tool"`
	Status      call.Status  `json:"status" jsonschema:"ok, error, timeout, stopped, denied or lost; or, if not over, running, waiting or pending. From job, that of the call it was asked about"`
	ExitCode    *int         `json:"exit_code"`
	Text        string       `json:"text" jsonschema:"the output, as a terminal would show it"`
	DurationMS  int64        `json:"duration_ms"`
	OutputBytes int64        `json:"output_bytes"`
	Replayed    bool         `json:"replayed" jsonschema:"this is an earlier request's call, which was not run again"`
	Images      []tool.Image `json:"images,omitempty"`
	Next        *next        `json:"next,omitempty" jsonschema:"the call that continues this one; if it has an input, fill that in"`
}

type next struct {
	Tool      string         `json:"tool"`
	Arguments map[string]any `json:"arguments"`
}

var replySchema = func() *jsonschema.Schema {
	schema, err := jsonschema.For[reply](nil)
	if err != nil {
		panic(err) // reply has a field that JSON cannot hold
	}
	schema.AdditionalProperties = nil // clients keep the schema, and a later host may say more
	return schema
}()

const (
	resentNote    = "[An identical request came a moment ago, and had no answer yet. This is that call; nothing was run again. To run it anew, send it once more.]"
	abandonedNote = "[It may have been stopped because that request's connection closed, which is how a client cancels.]"
)

func (h *Handler) result(ctx context.Context, o order, c call.Call) *mcp.CallToolResult {
	if o.isArena {
		return h.arenaResult(ctx, o, c)
	}
	about := h.subject(ctx, o, c)
	r := reply{
		ID: about.ID, Tool: about.Tool, Status: about.Status, ExitCode: about.ExitCode, Text: about.Text,
		DurationMS: about.DurationMS, OutputBytes: about.OutputBytes, Replayed: c.Replayed, Next: nextFor(about),
	}
	if c.Replayed && o.guessed {
		r.Text = joinLines(r.Text, resentNote)
		if c.Status == call.Stopped {
			r.Text = joinLines(r.Text, abandonedNote)
		}
	}
	var images []mcp.Content
	if about.Status.Final() && !o.job.searches() {
		r.Images = about.Images
		images = h.images(ctx, about)
	}
	return &mcp.CallToolResult{
		Content:           append([]mcp.Content{&mcp.TextContent{Text: joinLines(r.Text, r.footer())}}, images...),
		StructuredContent: r,
		IsError:           c.Status.Final() && c.Status != call.OK,
	}
}

// subject returns the call that a reply is about. For a job call that is the one
// it looked at, with the job call's text: a model that was given the job call's
// own id and status would take the work for done, or follow the follower.
func (h *Handler) subject(ctx context.Context, o order, c call.Call) call.Call {
	caller := exchangeOf(ctx).Caller
	if o.job.ID != "" && c.Status == call.Running && !o.job.searches() {
		if followed, err := h.calls.Get(ctx, caller, o.job.ID, "", 0); err == nil {
			return followed
		}
	}
	// A job call that had to be approved is followed in turn, so headings can stack.
	for text, rest := c.Text, c.Text; c.Tool == "job" && c.Status == call.OK && o.job.ID != ""; {
		heading, after, _ := strings.Cut(rest, "\n")
		id, status := tool.ReadJobHeading(heading)
		followed, err := h.calls.Get(ctx, caller, id, "", 0)
		if err != nil {
			break
		}
		// It may have moved on since, and the status must be the text's.
		followed.Status, followed.ExitCode, followed.Text = call.Status(status), c.ExitCode, text
		c, rest = followed, after
	}
	return c
}

// nextFor returns the call that continues c, or nil if it is over.
func nextFor(c call.Call) *next {
	switch {
	case c.Status.Final():
		return nil
	case c.Status == call.Waiting:
		return &next{"job", map[string]any{"id": c.ID, "input": ""}}
	}
	return &next{"job", map[string]any{"id": c.ID, "wait": jobWait}}
}

// footer says in the text what the other fields say.
func (r reply) footer() string {
	s := "[status=" + string(r.Status)
	if r.ExitCode != nil {
		s += fmt.Sprintf(" exit=%d", *r.ExitCode)
	}
	s += " job=" + r.ID
	if r.Next != nil {
		arguments, _ := json.Marshal(r.Next.Arguments) // strings and numbers
		s += fmt.Sprintf(" next: %s %s", r.Next.Tool, arguments)
	}
	return s + "]"
}

func (h *Handler) images(ctx context.Context, c call.Call) (content []mcp.Content) {
	for n, image := range c.Images {
		f, _, err := h.calls.Image(exchangeOf(ctx).Caller, c.ID, strconv.Itoa(n))
		var data []byte
		if err == nil {
			data, err = io.ReadAll(f)
			f.Close()
		}
		if err != nil {
			content = append(content, &mcp.TextContent{Text: fmt.Sprintf("[%s is no longer kept; read it again]", image.Path)})
			continue
		}
		content = append(content, &mcp.ImageContent{Data: data, MIMEType: image.MediaType})
	}
	return content
}

// refused is the result of a request that made no call.
func refused(tool, why string) *mcp.CallToolResult {
	return &mcp.CallToolResult{
		Content:           []mcp.Content{&mcp.TextContent{Text: why}},
		StructuredContent: reply{Tool: tool, Status: call.Error, Text: why},
		IsError:           true,
	}
}

func joinLines(a, b string) string {
	if a == "" || strings.HasSuffix(a, "\n") {
		return a + b
	}
	return a + "\n" + b
}

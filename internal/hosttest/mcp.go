package hosttest

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/farhand-dev/farhand/internal/call"
)

// MCPRevisions are those that the host speaks, the latest first.
var MCPRevisions = []string{"2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"}

// MCP is the official SDK's client, connected.
type MCP struct {
	*mcp.ClientSession
	T testing.TB
	// Progress receives the messages of progress notifications, as long as it has room.
	Progress chan string
}

// MCPResult is a tool's result, with its structured content read as a call.
type MCPResult struct {
	call.Call
	Next *struct {
		Tool      string
		Arguments Args
	}
	Raw *mcp.CallToolResult `json:"-"`
}

// Content returns the result's text blocks.
func (r MCPResult) Content() string {
	var text strings.Builder
	for _, content := range r.Raw.Content {
		if content, ok := content.(*mcp.TextContent); ok {
			text.WriteString(content.Text)
		}
	}
	return text.String()
}

type bearer string

func (token bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

// MCP connects to the host's /mcp, in one revision of the protocol.
func (c *Client) MCP(revision string) *MCP {
	c.T.Helper()
	return ConnectMCP(c.T, &mcp.StreamableClientTransport{Endpoint: c.URL + "/mcp", HTTPClient: &http.Client{Transport: bearer(c.Token)}}, revision)
}

// ConnectMCP connects over any transport, until the test ends.
func ConnectMCP(t testing.TB, transport mcp.Transport, revision string) *MCP {
	t.Helper()
	m := &MCP{T: t, Progress: make(chan string, 256)}
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
			select {
			case m.Progress <- r.Params.Message:
			default:
			}
		},
	})
	var err error
	m.ClientSession, err = client.Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	Must(t, err)
	t.Cleanup(func() { m.Close() })
	if got := m.InitializeResult().ProtocolVersion; got != revision {
		t.Fatalf("asked for revision %s, and got %s", revision, got)
	}
	return m
}

// Call calls a tool; meta is pairs of name and value.
func (m *MCP) Call(tool string, args Args, meta ...any) (r MCPResult) {
	m.T.Helper()
	params := &mcp.CallToolParams{Name: tool, Arguments: args, Meta: mcp.Meta{}}
	for i := 0; i < len(meta); i += 2 {
		params.Meta[meta[i].(string)] = meta[i+1]
	}
	raw, err := m.CallTool(m.T.Context(), params)
	Must(m.T, err)
	structured, err := json.Marshal(raw.StructuredContent)
	Must(m.T, err)
	Must(m.T, json.Unmarshal(structured, &r))
	r.Raw = raw
	return r
}

// AwaitProgress waits for a progress message that contains want, and returns it.
func (m *MCP) AwaitProgress(want string) (message string) {
	m.T.Helper()
	Until(m.T, "progress with "+want, func() bool {
		select {
		case message = <-m.Progress:
		default:
		}
		return strings.Contains(message, want)
	})
	return message
}

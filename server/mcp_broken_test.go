package server

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/farhand-dev/farhand/internal/call"
	ht "github.com/farhand-dev/farhand/internal/hosttest"
)

// runningCall waits for a caller to have one running call, and returns its id.
func runningCall(c *ht.Client) string {
	c.T.Helper()
	var calls []call.Call
	ht.Until(c.T, "a call to run", func() bool {
		calls = ht.JSON[struct{ Calls []call.Call }](c, http.MethodGet, "/v1/calls?status=running", nil).Calls
		return len(calls) == 1
	})
	return calls[0].ID
}

// postAndHangUp sends a run as request 7 of a session, and breaks the connection once it runs.
func postAndHangUp(c *ht.Client, session, script string) (id string) {
	c.T.Helper()
	ctx, hangUp := context.WithCancel(c.T.Context())
	defer hangUp()
	req, err := c.NewRequest(ctx, http.MethodPost, "/mcp", strings.NewReader(fmt.Sprintf(
		`{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"run","arguments":{"script":%q},"_meta":{"progressToken":1}}}`, script)))
	ht.Must(c.T, err)
	req.Header.Set("Accept", "application/json, text/event-stream")
	req.Header.Set("Mcp-Session-Id", session)
	res, err := c.Send(req) // returns with the first progress
	ht.Must(c.T, err)
	defer res.Body.Close()
	return runningCall(c)
}

func TestMCPProgressAndCancellation(t *testing.T) {
	h := startHost(t, "", withRelay(t))
	m := h.agent.At(h.operator.Relayed()).MCP("2025-11-25")
	ctx, cancel := context.WithCancel(t.Context())
	var client sync.WaitGroup
	defer client.Wait()
	defer cancel()
	client.Go(func() {
		_, _ = m.CallTool(ctx, &mcp.CallToolParams{Name: "run", Arguments: ht.Args{"script": "seq 100; sleep 600"}, Meta: mcp.Meta{"progressToken": "p"}})
	})
	if got := m.AwaitProgress("100"); got != "96\n97\n98\n99\n100" {
		t.Errorf("the progress was %q", got)
	}
	id := runningCall(h.agent)
	cancel()
	ht.Expect(t, h.agent.Await(id), call.Stopped)
	ht.Expect(t, m.Call("job", ht.Args{"id": id}).Call, call.Stopped, "100")
}

func TestMCPDoesNotAnswerACancelledRequest(t *testing.T) {
	h := startHost(t, "")
	var client sync.WaitGroup
	defer client.Wait()
	client.Go(func() {
		const body = `{"jsonrpc":"2.0","id":"x","method":"tools/call","params":{"name":"run","arguments":{"script":"sleep 600"}}}`
		if res := h.agent.Raw(http.MethodPost, "/mcp", body, "Accept", "text/event-stream"); res.Status != http.StatusOK || res.Body != "" {
			t.Errorf("the answer was %+v", res)
		}
	})
	id := runningCall(h.agent)
	h.agent.Raw(http.MethodPost, "/mcp", `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"x"}}`)
	ht.Expect(t, h.agent.Await(id), call.Stopped)
}

func TestMCPCancelsOnlyTheClientsOwnRequest(t *testing.T) {
	h := startHost(t, "")
	id := postAndHangUp(h.agent, "mine", "sleep 600")
	cancel := func(c *ht.Client, session string) {
		const body = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":7}}`
		if res := c.Raw(http.MethodPost, "/mcp", body, "Mcp-Session-Id", session); res.Status != http.StatusAccepted {
			t.Fatalf("the cancellation gave %+v", res)
		}
	}
	cancel(h.agent, "another")
	cancel(h.operator.Agent("other"), "mine")
	ht.Expect(t, h.agent.Get(id), call.Running)
	cancel(h.agent, "mine")
	ht.Expect(t, h.agent.Await(id), call.Stopped)
}

func TestMCPRunsABrokenRequestOnce(t *testing.T) {
	h := startHost(t, "", withRelay(t))
	for door, agent := range map[string]*ht.Client{"loopback": h.agent, "relay": h.agent.At(h.operator.Relayed())} {
		m := agent.MCP("2026-07-28")
		args := ht.Args{"script": "mkdir -p " + door + "; cd " + door + "; echo x >> ran; " + untilGo}
		id := postAndHangUp(agent, "", args["script"].(string))
		again := m.Call("run", args, "farhand/wait", 1)
		if again.ID != id || !again.Replayed || !strings.Contains(again.Text, "nothing was run again") {
			t.Errorf("%s: call %s was sent again, and gave %q", door, id, again.Content())
		}
		ht.WriteFile(t, h.path(door+"/go"), "")
		ht.Expect(t, agent.Await(id), call.OK)
		if third := m.Call("run", args); third.Replayed || h.file(door+"/ran") != "x\nx\n" {
			t.Errorf("%s: once answered, the same request gave %q, and the file has %q", door, third.Content(), h.file(door+"/ran"))
		}
	}
}

func TestMCPKeyOutlivesTheHost(t *testing.T) {
	h := startHost(t, "")
	args := ht.Args{"script": "echo x >> ran"}
	first := h.agent.MCP("2026-07-28").Call("run", args, "farhand/key", "k")
	h.restart()
	m := h.agent.MCP("2025-06-18")
	if again := m.Call("run", args, "farhand/key", "k"); again.ID != first.ID || !again.Replayed || h.file("ran") != "x\n" {
		t.Errorf("the same key gave %q", again.Content())
	}
	ht.Expect(t, m.Call("run", ht.Args{"script": "true"}, "farhand/key", "k").Call, call.Error, "other arguments")
	ht.Expect(t, m.Call("run", args, "farhand/key", 1).Call, call.Error, "must be a string")
}

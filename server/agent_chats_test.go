//go:build unix

package server

import (
	"net/http"
	"testing"

	"github.com/farhand-dev/farhand/internal/call"
	ht "github.com/farhand-dev/farhand/internal/hosttest"
)

// e2e/extension-agent.test.mjs has the browser that the chat runner does serve.
func TestChatRunnerServesOnlyABrowser(t *testing.T) {
	t.Parallel()
	h := startHost(t, "")
	refused := h.agent.Call("agent", ht.Args{"task": "hello", "runner": "chat"})
	ht.Expect(t, refused, call.Error, "only calls that come from a chat")
	h.operator.Raw(http.MethodGet, "/v1/agent-chats", "").Refused(t, http.StatusForbidden, "extension")
	h.operator.Raw(http.MethodPost, "/v1/agent-chats/x", `{"turn": 1}`).Refused(t, http.StatusForbidden, "extension")

	h.agent.Call("read", ht.Args{"path": "."})
	if calls := listed(h.agent, "tool=agent,plan"); len(calls) != 1 || calls[0].ID != refused.ID {
		t.Errorf("the list of agents and plans is %v", calls)
	}
}

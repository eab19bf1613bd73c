package server

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/farhand-dev/farhand/internal/agent"
	"github.com/farhand-dev/farhand/internal/call"
	"github.com/farhand-dev/farhand/internal/channel"
	"github.com/farhand-dev/farhand/internal/fault"
)

// agentChats is what a browser's worker needs to run subagents in tabs.
type agentChats struct {
	Chats    []agent.TabChat `json:"chats"`
	Revision int64           `json:"revision"`
	// Expected says that one of the browser's chats has a live call that may start an agent.
	Expected bool `json:"expected"`
}

// pairingOf returns the browser whose worker is asking.
func pairingOf(c *gin.Context) (string, error) {
	sender, ok := channel.SenderFrom(c.Request.Context())
	if !ok {
		return "", fault.New(http.StatusForbidden, "extension_only", "subagents' chats are served only to the browser extension that holds them")
	}
	return sender.Pairing, nil
}

func (s *Server) listAgentChats(c *gin.Context) (list agentChats, _ error) {
	pairing, err := pairingOf(c)
	if err != nil {
		return list, err
	}
	q := query{c: c}
	since, wait := q.count("since", 0), q.wait()
	if q.err != nil {
		return list, q.err
	}
	ctx, cancel := context.WithTimeout(c.Request.Context(), min(wait, defaultWait))
	defer cancel()
	list.Chats, list.Revision = s.agents.Tabs.Await(ctx, pairing, since)

	for _, status := range []call.Status{call.Pending, call.Running} { // in the order that a call takes them
		live, err := s.calls.List(callerOf(c), call.Filter{Status: status, Tools: "agent,plan", Limit: maxPage})
		if err != nil {
			return list, err
		}
		list.Expected = list.Expected || slices.ContainsFunc(live, func(c call.Call) bool {
			return strings.HasPrefix(c.Caller, "chat:"+pairing+"/")
		})
	}
	return list, nil
}

func (s *Server) reportAgentChat(c *gin.Context) (gin.H, error) {
	pairing, err := pairingOf(c)
	if err != nil {
		return nil, err
	}
	var report agent.TabReport
	if err := readJSON(c, s.config.Get().Limits.BodySize, &report); err != nil {
		return nil, err
	}
	return gin.H{"ok": true}, s.agents.Tabs.Hear(pairing, c.Param("id"), report)
}

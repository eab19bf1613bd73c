package server

import (
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/farhand-dev/farhand/internal/api"
	"github.com/farhand-dev/farhand/internal/audit"
	"github.com/farhand-dev/farhand/internal/block"
	"github.com/farhand-dev/farhand/internal/tool"
	"github.com/farhand-dev/farhand/internal/version"
)

func (s *Server) health(c *gin.Context) {
	c.PureJSON(http.StatusOK, gin.H{
		"ok": true, "service": "farhand", "version": version.String(), "uptime_seconds": int(time.Since(s.started).Seconds()),
	})
}

func (s *Server) describeHost(c *gin.Context) block.Host {
	settings := s.config.Get()
	return block.Host{
		Workspace: s.workspace.Path, Mode: settings.Mode, Sandboxed: s.sandbox.Problem() == nil, SharedLoopback: s.network.Shared() == nil,
		AllowedHosts: settings.Network.Allow, Inventory: s.sandbox.Inventory(c.Request.Context()),
	}
}

func (s *Server) self(c *gin.Context) {
	caller, host := callerOf(c), s.describeHost(c)
	c.PureJSON(http.StatusOK, gin.H{
		"ok": true, "version": version.String(), "id": s.id, "caller": caller.Caller, "operator": caller.Operator,
		"workspace": s.workspace.Path, "mode": s.config.Get().Mode, "sandbox": s.sandbox.Name(), "tools": tool.All(),
		"halted": s.calls.Halted(), "notes": host.Notes(), "interpreters": host.Interpreters, "python_packages": host.PythonPackages, "gpus": host.GPUs,
	})
}

func (s *Server) instructions(c *gin.Context) error {
	text, err := block.Instructions(s.describeHost(c))
	if err == nil {
		c.Data(http.StatusOK, "text/plain; charset=utf-8", []byte(text))
	}
	return err
}

func (s *Server) parse(c *gin.Context) (block.Result, error) {
	body, err := readBody(c, s.config.Get().Limits.BodySize)
	if err != nil {
		return block.Result{}, err
	}
	return block.Parse(string(body)), nil
}

func (s *Server) status(c *gin.Context) {
	status := api.Status{
		ID: s.id, URL: s.url, Version: version.String(), Workspace: s.workspace.Path, Mode: s.config.Get().Mode,
		Sandbox: s.sandbox.Name(), SandboxProblem: message(s.sandbox.Problem()), ConfigProblem: message(s.config.Problem()),
		Running: s.calls.Running(), Halted: s.calls.Halted(), LAN: s.lanAddresses(),
	}
	if status.SandboxProblem == "" {
		status.LoopbackProblem = message(s.network.Shared())
	}
	if s.relay != nil {
		state := s.relay.State()
		status.Relay = api.RelayStatus{URL: s.relay.URL(), Connected: state.Connected, Problem: message(state.Err)}
	}
	c.PureJSON(http.StatusOK, status)
}

func message(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

func (s *Server) audit(c *gin.Context) (api.AuditPage, error) {
	q := query{c: c}
	filter := audit.Filter{
		Kind: c.Query("kind"), Caller: c.Query("caller"), Door: c.Query("door"), Tool: c.Query("tool"), CallID: c.Query("call"),
		Since: q.moment("since"), Before: q.count("before", 0), Limit: q.pageSize(),
	}
	if q.err != nil {
		return api.AuditPage{}, q.err
	}
	events, next, err := audit.List(s.db, filter)
	return api.AuditPage{OK: true, Events: events, Next: next}, err
}

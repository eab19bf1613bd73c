package server

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/farhand-dev/farhand/internal/call"
	"github.com/farhand-dev/farhand/internal/fault"
)

// findExec returns the run that one of the caller's request ids made.
func (s *Server) findExec(c *gin.Context, requestID string) (execution, error) {
	if requestID == "" {
		return execution{}, fault.Invalid(`missing request_id; give the one that the command was started with`)
	}
	if _, err := arenaRequestID(c, looseText(requestID)); err != nil {
		return execution{}, err
	}
	calls, err := s.calls.List(callerOf(c), call.Filter{Key: execKey + requestID, Limit: 1})
	if err != nil {
		return execution{}, err
	}
	if len(calls) == 0 {
		return execution{}, fault.New(http.StatusNotFound, "no_call", "this token has run no command with the request_id %q; GET /v1/ps lists the running ones", requestID)
	}
	return s.loadExec(c, call.Keyed{ID: calls[0].ID, Key: execKey + requestID})
}

func (s *Server) loadExec(c *gin.Context, k call.Keyed) (x execution, err error) {
	b, err := s.benchOf(c)
	if err != nil {
		return x, err
	}
	if x.Call, err = s.calls.Get(c.Request.Context(), callerOf(c), k.ID, "", 0); err != nil {
		return x, err
	}
	_ = json.Unmarshal(x.Args, &x.args) // they are gone once the history has expired
	x.requestID, x.cwd = strings.TrimPrefix(k.Key, execKey), absolute(b.Workspace, x.args.Cwd)
	return x, nil
}

func (s *Server) execStatus(c *gin.Context) (execReply, error) {
	q := query{c: c}
	limit := outputLimit(looseNumber(q.count("max_output", 0)))
	if q.err != nil {
		return execReply{}, q.err
	}
	x, err := s.findExec(c, c.Query("request_id"))
	if err != nil {
		return execReply{}, err
	}
	x.maxOutput = limit
	return s.describeExec(c, x)
}

func (s *Server) arenaProcesses(c *gin.Context) (gin.H, error) {
	running, err := s.calls.RunningKeys(callerOf(c), execKey)
	if err != nil {
		return nil, err
	}
	processes := []gin.H{}
	for _, k := range running {
		x, err := s.loadExec(c, k)
		if err != nil {
			return nil, err
		}
		if !x.Status.Final() && x.PID != 0 {
			processes = append(processes, gin.H{
				"request_id": x.requestID, "pid": x.PID, "uptime_sec": float64(x.DurationMS) / 1000, "call_id": x.ID,
				"cmd": fmt.Sprintf("%.200s", cmp.Or(x.args.Script, strings.Join(x.args.Argv, " "))),
			})
		}
	}
	return gin.H{"ok": true, "count": len(processes), "processes": processes}, nil
}

// stopExec ends the run that the body names, and reports whether it had not ended before.
func (s *Server) stopExec(c *gin.Context) (x execution, wasLive bool, err error) {
	var body struct {
		RequestID looseText `json:"request_id"`
	}
	if err := readArenaJSON(c, smallBody, &body); err != nil {
		return x, false, err
	}
	if x, err = s.findExec(c, string(body.RequestID)); err != nil {
		return x, false, err
	}
	wasLive = !x.Status.Final()
	ctx, cancel := context.WithTimeout(c.Request.Context(), defaultWait)
	defer cancel()
	x.Call, err = s.calls.Stop(ctx, callerOf(c), x.ID)
	return x, wasLive, err
}

func (s *Server) execStop(c *gin.Context) (gin.H, error) {
	x, _, err := s.stopExec(c)
	return gin.H{"ok": true, "request_id": x.requestID, "status": x.Status, "exit_code": arenaExitCode(x.Call), "call_id": x.ID}, err
}

func (s *Server) arenaKill(c *gin.Context) (gin.H, error) {
	x, wasLive, err := s.stopExec(c)
	if err == nil && !wasLive {
		err = fault.New(http.StatusNotFound, "not_running", "the command with the request_id %q has already ended; GET /v1/exec/status gives its result", x.requestID)
	}
	return gin.H{"ok": true, "killed": x.requestID}, err
}

package server

import (
	"context"
	"encoding/json"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/farhand-dev/farhand/internal/call"
	"github.com/farhand-dev/farhand/internal/fault"
	"github.com/farhand-dev/farhand/ptyexec"
)

// defaultWait is under the 30 s after which many proxies and clients give up.
const defaultWait = 25 * time.Second

func (s *Server) dispatch(c *gin.Context) (call.Call, error) {
	body := struct {
		Tool string          `json:"tool"`
		Args json.RawMessage `json:"args"`
		Key  string          `json:"key"`
		Wait float64         `json:"wait"`
	}{Wait: defaultWait.Seconds()}
	if err := readJSON(c, s.config.Get().Limits.BodySize, &body); err != nil {
		return call.Call{}, err
	}
	if body.Wait < 0 {
		return call.Call{}, fault.Invalid(`"wait" must be a number of seconds, 0 or more`)
	}
	return s.calls.Dispatch(c.Request.Context(), callerOf(c), call.Request{Tool: body.Tool, Args: body.Args, Key: body.Key, Wait: waitOf(body.Wait)})
}

func (s *Server) listCalls(c *gin.Context) (gin.H, error) {
	q := query{c: c}
	filter := call.Filter{
		Status: q.status(), Key: c.Query("key"), Before: c.Query("before"), Limit: q.pageSize(),
		Search: c.Query("q"), Caller: c.Query("caller"), Workspace: c.Query("in"), Parent: c.Query("parent"), Tools: c.Query("tool"),
	}
	if q.err != nil {
		return nil, q.err
	}
	calls, err := s.calls.List(callerOf(c), filter)
	return gin.H{"ok": true, "calls": calls}, err
}

func (s *Server) getCall(c *gin.Context) (call.Call, error) {
	q := query{c: c}
	from, wait := q.status(), q.wait()
	if q.err != nil {
		return call.Call{}, q.err
	}
	return s.calls.Get(c.Request.Context(), callerOf(c), c.Param("id"), from, wait)
}

func (q *query) status() call.Status {
	status := call.Status(q.c.Query("status"))
	if status != "" && !status.Known() {
		q.fail("status", "a call's status, such as pending or running")
	}
	return status
}

func (s *Server) input(c *gin.Context) (_ call.Call, err error) {
	q := query{c: c}
	in := call.Input{EOF: q.flag("eof"), Offset: q.count("offset", -1)}
	if q.err != nil {
		return call.Call{}, q.err
	}
	if in.Data, err = readBody(c, s.config.Get().Limits.BodySize); err != nil {
		return call.Call{}, err
	}
	ctx, cancel := context.WithTimeout(c.Request.Context(), defaultWait)
	defer cancel()
	return s.calls.Input(ctx, callerOf(c), c.Param("id"), in)
}

func (s *Server) resize(c *gin.Context) (call.Call, error) {
	const largest = 2000
	var size struct{ Cols, Rows int }
	if err := readJSON(c, smallBody, &size); err != nil {
		return call.Call{}, err
	}
	if min(size.Cols, size.Rows) < 1 || max(size.Cols, size.Rows) > largest {
		return call.Call{}, fault.Invalid(`"cols" and "rows" must each be from 1 to %d`, largest)
	}
	return s.calls.Resize(c.Request.Context(), callerOf(c), c.Param("id"), ptyexec.Size{Cols: uint16(size.Cols), Rows: uint16(size.Rows)})
}

func (s *Server) stop(c *gin.Context) (call.Call, error) {
	ctx, cancel := context.WithTimeout(c.Request.Context(), defaultWait)
	defer cancel()
	return s.calls.Stop(ctx, callerOf(c), c.Param("id"))
}

func (s *Server) usage(c *gin.Context) (gin.H, error) {
	samples, err := s.calls.Usage(callerOf(c), c.Param("id"))
	return gin.H{"ok": true, "samples": samples}, err
}

func (s *Server) halt(c *gin.Context) (gin.H, error) {
	ctx, cancel := context.WithTimeout(c.Request.Context(), defaultWait)
	defer cancel()
	return gin.H{"ok": true, "halted": true}, s.calls.Halt(ctx, callerOf(c))
}

func (s *Server) resume(c *gin.Context) (gin.H, error) {
	return gin.H{"ok": true, "halted": false}, s.calls.Resume(callerOf(c))
}

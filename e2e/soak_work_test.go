//go:build full && linux

package e2e

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/farhand-dev/farhand/internal/call"
	"github.com/farhand-dev/farhand/internal/fault"
	ht "github.com/farhand-dev/farhand/internal/hosttest"
)

// chore is one numbered piece of the soak's work. Every kind checks its own
// result, and has one script that signs the ledger, so that a second run shows.
type chore struct {
	*soak
	n      int64
	random *rand.Rand
}

var choreKinds = []func(chore, context.Context) error{chore.stream, chore.converse, chore.halt, chore.transfer, chore.regret, chore.overMCP}

const soakLedger = "$SCRATCH/ledger"

func (c chore) signed(script string) string {
	return fmt.Sprintf("echo %d >> %s; %s", c.n, soakLedger, script)
}

// persist repeats a step until it is answered. It walks away from some tries
// itself, as a client that is killed does.
func (c chore) persist(ctx context.Context, step func(context.Context) error) error {
	for {
		patience := time.Minute
		if c.random.IntN(8) == 0 {
			patience = time.Duration(c.random.Int64N(int64(3**soakDelay + 60*time.Millisecond)))
		}
		try, cancel := context.WithTimeout(ctx, patience)
		err := step(try)
		cancel()
		refusal, refused := errors.AsType[*fault.Error](err)
		if err == nil || ctx.Err() != nil || refused && refusal.Status < 500 && refusal.Status != http.StatusTooManyRequests && refusal.Code != "upload_offset" {
			return err
		}
		c.repeats.Add(1)
		time.Sleep(200 * time.Millisecond)
	}
}

func (c chore) do(ctx context.Context, method, path string, in, out any) error {
	return c.persist(ctx, func(ctx context.Context) error { return c.agent.Do(ctx, method, path, in, out) })
}

func (c chore) send(ctx context.Context, method, path string, body []byte) error {
	req, err := c.agent.NewRequest(ctx, method, path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	reply, err := c.agent.Send(req)
	if err != nil {
		return err
	}
	return reply.Body.Close()
}

func (c chore) begin(ctx context.Context, script string) (id string, err error) {
	var begun call.Call
	err = c.do(ctx, http.MethodPost, "/v1/calls", ht.Args{"tool": "run", "args": ht.Args{"script": c.signed(script)}, "key": fmt.Sprint(c.n), "wait": 0}, &begun)
	return begun.ID, err
}

// finish follows a call to its end, and checks its status and every byte.
func (c chore) finish(ctx context.Context, id string, status call.Status, want string) error {
	var output strings.Builder
	var ended call.Call
	if err := c.persist(ctx, func(ctx context.Context) error {
		return c.agent.Do(ctx, http.MethodGet, fmt.Sprintf("/v1/calls/%s/output?follow=1&offset=%d", id, output.Len()), nil, io.Writer(&output))
	}); err != nil {
		return err
	}
	if err := c.do(ctx, http.MethodGet, "/v1/calls/"+id, nil, &ended); err != nil {
		return err
	}
	if ended.Status != status || output.String() != want {
		return fmt.Errorf("call %s is %s with %d bytes, not %s with %d: %.200q", id, ended.Status, output.Len(), status, len(want), ended.Text)
	}
	return nil
}

// awaitOutput returns once a call has printed something.
func (c chore) awaitOutput(ctx context.Context, id string) error {
	return c.do(ctx, http.MethodGet, "/v1/calls/"+id+"/output?wait=50", nil, io.Discard)
}

func (c chore) stream(ctx context.Context) error {
	id, err := c.begin(ctx, fmt.Sprintf("seq -f %[1]d-%%g 1 %[2]d; sleep 1; seq -f %[1]d-%%g %[3]d %[4]d", c.n, chaosLines/2, chaosLines/2+1, chaosLines))
	if err != nil {
		return err
	}
	return c.finish(ctx, id, call.OK, chaosOutput(int(c.n)))
}

func (c chore) converse(ctx context.Context) error {
	id, err := c.begin(ctx, `stty -echo; echo ready; read a; read b; echo "$a,$b"`)
	if err != nil {
		return err
	}
	if err := c.awaitOutput(ctx, id); err != nil {
		return err
	}
	for i, line := range []string{"one\n", "two\n"} {
		err := c.persist(ctx, func(ctx context.Context) error {
			return c.send(ctx, http.MethodPost, fmt.Sprintf("/v1/calls/%s/input?offset=%d", id, i*len(line)), []byte(line))
		})
		if err != nil && fault.From(err).Code != "not_running" { // as a repeat of the last line finds it
			return err
		}
	}
	return c.finish(ctx, id, call.OK, "ready\r\none,two\r\n")
}

func (c chore) halt(ctx context.Context) error {
	id, err := c.begin(ctx, "echo ready; exec sleep 600")
	if err != nil {
		return err
	}
	if err := errors.Join(c.awaitOutput(ctx, id), c.do(ctx, http.MethodPost, "/v1/calls/"+id+"/stop", nil, nil)); err != nil {
		return err
	}
	return c.finish(ctx, id, call.Stopped, "ready\r\n")
}

// transfer sends a file up, has a script hash it, and fetches it again.
func (c chore) transfer(ctx context.Context) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	content := make([]byte, 1+c.random.IntN(512<<10))
	_, _ = rand.NewChaCha8(sha256.Sum256(fmt.Append(nil, c.n))).Read(content) // it never fails
	if err := c.persist(ctx, func(ctx context.Context) error {
		var arrived struct{ Bytes int }
		if err := c.agent.Do(ctx, http.MethodGet, fmt.Sprint("/v1/uploads/", c.n), nil, &arrived); err != nil {
			return err
		}
		return c.send(ctx, http.MethodPut, fmt.Sprintf("/v1/files/blob?upload=%d&size=%d&offset=%d", c.n, len(content), arrived.Bytes), content[arrived.Bytes:])
	}); err != nil {
		return err
	}
	id, err := c.begin(ctx, "sha256sum blob")
	if err != nil {
		return err
	}
	if err := c.finish(ctx, id, call.OK, fmt.Sprintf("%x  blob\r\n", sha256.Sum256(content))); err != nil {
		return err
	}
	var fetched bytes.Buffer
	err = c.persist(ctx, func(ctx context.Context) error {
		fetched.Reset()
		return c.agent.Do(ctx, http.MethodGet, "/v1/files/blob", nil, &fetched)
	})
	if err == nil && !bytes.Equal(fetched.Bytes(), content) {
		return fmt.Errorf("%d bytes went up, and %d others came down", len(content), fetched.Len())
	}
	return err
}

// regret changes a file, and has the operator undo that.
func (c chore) regret(ctx context.Context) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	id, err := c.begin(ctx, fmt.Sprintf("echo %d >> notes; cat notes", c.n))
	if err != nil {
		return err
	}
	if err := c.finish(ctx, id, call.OK, fmt.Sprintf("notes\r\n%d\r\n", c.n)); err != nil {
		return err
	}
	var undo call.Call
	if err := c.host.operator.Do(ctx, http.MethodPost, "/v1/calls/"+id+"/undo", nil, &undo); err != nil {
		return err
	}
	if notes, err := os.ReadFile(c.host.path("notes")); string(notes) != "notes\n" {
		return fmt.Errorf("the undo left %q, %w: %s", notes, err, undo.Text)
	}
	return nil
}

func (c chore) overMCP(ctx context.Context) error {
	var reply struct {
		Result struct{ StructuredContent call.Call }
	}
	if err := c.do(ctx, http.MethodPost, "/mcp", ht.Args{"jsonrpc": "2.0", "id": c.n, "method": "tools/call", "params": ht.Args{
		"name": "run", "arguments": ht.Args{"script": c.signed("echo over MCP")}, "_meta": ht.Args{"farhand/key": fmt.Sprint(c.n)},
	}}, &reply); err != nil {
		return err
	}
	return c.finish(ctx, reply.Result.StructuredContent.ID, call.OK, "over MCP\r\n")
}

package server

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/gin-gonic/gin"

	"github.com/farhand-dev/farhand/internal/call"
	"github.com/farhand-dev/farhand/internal/output"
)

// arenaChunk is the most output that one event of a stream holds.
const arenaChunk = 4096

// outputHead returns the start of one of a run's streams, which has size bytes,
// and whether the rest was cut off.
func (s *Server) outputHead(c *gin.Context, x execution, stderr bool, size int64) (text string, cut bool, err error) {
	stream, err := s.calls.Output(callerOf(c), x.ID, stderr)
	if err != nil {
		return "", false, err
	}
	head := make([]byte, min(size, x.maxOutput))
	n, err := stream.ReadAt(head, 0)
	if err != nil && !errors.Is(err, output.ErrDropped) {
		return "", false, err
	}
	if cut = int64(n) < size; cut || !x.Status.Final() {
		n = wholeCharacters(head[:n])
	}
	return string(head[:n]), cut, nil
}

// outputTail returns the last characters of one of a call's streams, masked as for a model.
func (s *Server) outputTail(c *gin.Context, id string, stderr bool, characters int) (string, error) {
	const lead = 8 << 10 // so that a secret which begins before the tail is known
	stream, err := s.calls.Output(callerOf(c), id, stderr)
	if err != nil {
		return "", err
	}
	from, to := stream.Span(max(0, stream.Size()-int64(characters*utf8.UTFMax+lead)))
	if to < stream.Size() {
		from, to = stream.Span(to)
	}
	data, err := io.ReadAll(io.NewSectionReader(stream, from, to-from))
	tail := []rune(s.calls.Redactor.MaskLive(string(data)))
	return string(tail[max(0, len(tail)-characters):]), err
}

// wholeCharacters returns the length of b without a last character that is unfinished.
func wholeCharacters(b []byte) int {
	for i := len(b) - 1; i >= max(0, len(b)-utf8.UTFMax+1); i-- {
		if utf8.RuneStart(b[i]) && !utf8.FullRune(b[i:]) {
			return i
		}
	}
	return len(b)
}

// eventWriter sends lines of JSON as they come, from any goroutine.
type eventWriter struct {
	mu sync.Mutex
	w  gin.ResponseWriter
}

func (e *eventWriter) send(event gin.H) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	defer e.w.Flush()
	encoder := json.NewEncoder(e.w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(event)
}

// arenaStream follows a run from its first byte, so repeating a request resumes it.
func (s *Server) arenaStream(c *gin.Context) error {
	x, err := s.startCmd(c)
	if err != nil {
		return err
	}
	stdout, err := s.calls.Output(callerOf(c), x.ID, false)
	if err != nil {
		return err
	}
	stderr, err := s.calls.Output(callerOf(c), x.ID, true)
	if err != nil {
		return err
	}
	c.Header("Content-Type", "application/x-ndjson")
	c.Header("Cache-Control", "no-cache")
	c.Header("X-Accel-Buffering", "no")
	c.Header("X-Arena-Request-Id", headerValue(x.requestID))
	c.Status(http.StatusOK)

	events := &eventWriter{w: c.Writer}
	last, err := s.streamRun(c, x, events, stdout, stderr)
	if err != nil {
		last = gin.H{"type": "error", "request_id": x.requestID, "error": err.Error()}
	}
	_ = events.send(last) // a client that has left cannot be told
	return nil
}

func headerValue(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == 0x7f }) {
		return url.PathEscape(text)
	}
	return text
}

// streamRun sends every event but the last, which it returns.
func (s *Server) streamRun(c *gin.Context, x execution, events *eventWriter, stdout, stderr call.Stream) (_ gin.H, err error) {
	if err := errors.Join(
		events.send(gin.H{"type": "meta", "request_id": x.requestID, "cmd": x.args.Script, "cwd": x.cwd, "timeout": x.args.Timeout, "call_id": x.ID}),
		events.send(gin.H{"type": "start", "pid": x.PID, "request_id": x.requestID}),
	); err != nil {
		return nil, err
	}
	var pumps sync.WaitGroup
	var sent [2]int64
	var errs [2]error
	ctx := c.Request.Context()
	pumps.Go(func() { sent[0], errs[0] = pumpOutput(ctx, events, "stdout", stdout.Log, x.maxOutput) })
	pumps.Go(func() { sent[1], errs[1] = pumpOutput(ctx, events, "stderr", stderr.Log, x.maxOutput) })
	pumps.Wait()
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	if x.Call, err = s.awaitEnd(c, x.Call); err != nil {
		return nil, err
	}
	r := x.outcome()
	return gin.H{
		"type": "exit", "exit_code": r.ExitCode, "duration_sec": r.DurationSec, "stdout_bytes": r.StdoutBytes, "stderr_bytes": r.StderrBytes,
		"truncated": sent[0] < r.StdoutBytes || sent[1] < r.StderrBytes, "timed_out": x.Status == call.Timeout, "error": r.Error, "request_id": x.requestID,
	}, nil
}

// pumpOutput sends up to limit bytes of a log, cut only between characters, and returns how many.
func pumpOutput(ctx context.Context, events *eventWriter, kind string, log *output.Log, limit int64) (sent int64, err error) {
	buf := make([]byte, arenaChunk)
	for seen := int64(0); seen < limit; {
		if err := log.Wait(ctx, seen); err != nil {
			return sent, err
		}
		closed := log.Closed() // first: if it is, the size below is final
		size := log.Size()
		n, err := log.ReadAt(buf[:min(size-sent, limit-sent, arenaChunk)], sent)
		dropped := errors.Is(err, output.ErrDropped)
		if err != nil && !dropped {
			return sent, err
		}
		seen = sent + int64(n)
		ended := closed && seen == size
		if !ended {
			n = wholeCharacters(buf[:n])
		}
		if n > 0 {
			if err := events.send(gin.H{"type": kind, "data": string(buf[:n]), "bytes": n}); err != nil {
				return sent, err
			}
		}
		if sent += int64(n); ended || dropped {
			break
		}
	}
	return sent, nil
}

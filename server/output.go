package server

import (
	"context"
	"errors"
	"io"
	"math"
	"net/http"
	"strconv"

	"github.com/gin-gonic/gin"

	"github.com/farhand-dev/farhand/internal/api"
	"github.com/farhand-dev/farhand/internal/call"
	"github.com/farhand-dev/farhand/internal/output"
)

const outputPiece = 128 << 10

// output serves a call's log from an offset. Readers only ever pull from the
// disk, so one that stalls or leaves changes nothing for the call.
func (s *Server) output(c *gin.Context) error {
	q := query{c: c}
	offset, limit, wait, follow := q.count("offset", 0), q.count("limit", math.MaxInt64), q.wait(), q.flag("follow")
	name := c.DefaultQuery("stream", "stdout")
	if name != "stdout" && name != "stderr" {
		q.fail("stream", "stdout or stderr")
	}
	if q.err != nil {
		return q.err
	}
	stream, err := s.calls.Output(callerOf(c), c.Param("id"), name == "stderr")
	if err != nil {
		return err
	}
	if !follow {
		ctx, cancel := context.WithTimeout(c.Request.Context(), wait)
		defer cancel()
		_ = stream.Wait(ctx, offset) // an empty reply says that the wait ran out
	}

	status := stream.Status() // first: if it is final, the span below is too
	from, to := stream.Span(offset)
	if from == to {
		from, to = offset, offset
	}
	c.Header("Content-Type", "application/octet-stream")
	c.Header(api.HeaderOffset, strconv.FormatInt(from, 10))
	c.Header(api.HeaderStatus, string(status))
	if status.Final() {
		c.Header(api.HeaderEnd, strconv.FormatInt(stream.Size(), 10))
	}
	c.Status(http.StatusOK)
	if follow {
		c.Header("X-Accel-Buffering", "no")
		c.Header("Trailer", api.HeaderNext)
		if err = followOutput(c, stream, from, limit); errors.Is(err, output.ErrDropped) {
			next, _ := stream.Span(from + int64(max(0, c.Writer.Size())))
			c.Header(api.HeaderNext, strconv.FormatInt(next, 10))
		}
	} else {
		_, err = io.Copy(c.Writer, io.NewSectionReader(stream, from, min(to-from, limit)))
	}
	// Dropped bytes end a reply, so that every reply is one run of offsets. Any
	// other failure must not look like the end of the output.
	if err != nil && !errors.Is(err, output.ErrDropped) {
		panic(http.ErrAbortHandler)
	}
	return nil
}

func followOutput(c *gin.Context, stream call.Stream, offset, limit int64) error {
	buf := make([]byte, outputPiece)
	for limit > 0 {
		if offset >= stream.Size() {
			c.Writer.Flush()
		}
		if err := errors.Join(stream.Wait(c.Request.Context(), offset), c.Request.Context().Err()); err != nil {
			return err
		}
		available := min(stream.Size()-offset, limit, outputPiece)
		if available <= 0 {
			return nil
		}
		n, readErr := stream.ReadAt(buf[:available], offset)
		if _, err := c.Writer.Write(buf[:n]); err != nil {
			return err
		}
		if readErr != nil && int64(n) < available {
			return readErr
		}
		offset, limit = offset+available, limit-available
	}
	return nil
}

// Package textfile reads and edits text as users keep it: in any encoding, with
// any line ends, and not always valid. [Detect] tells a file's format, [Page]
// shows a part of it, and [Replace] changes a part while keeping every other byte.
//
// All three, and whoever reads through [Format.NewReader], agree on what the
// characters are and how the lines are numbered.
package textfile

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/farhand-dev/farhand/internal/charset"
)

const (
	sampleSize = 64 << 10
	// maxPlainStart is how far past a start of plain ASCII the encoding is sought.
	maxPlainStart = 64 << 20
)

// Format is how a file stores its text. The zero value is UTF-8 with LF.
type Format struct {
	encoding charset.Encoding
	crlf     bool
	// cr is set if most lines end with a lone CR. Elsewhere that is a character
	// like any other, as it is to compilers and grep.
	cr bool
}

// Detect returns the format of a file, or false if it does not hold text.
func Detect(file io.ReaderAt) (f Format, isText bool) {
	buf := make([]byte, sampleSize)
	sampleAt := func(offset int) []byte {
		n, _ := file.ReadAt(buf, int64(offset)) // whoever reads the text meets the error again
		return buf[:n]
	}
	sample := sampleAt(0)
	if f.encoding, isText = charset.Detect(sample); !isText {
		return f, false
	}
	start := f.encoding.Decode(sample)
	lf, crlf := strings.Count(start, "\n"), strings.Count(start, "\r\n")
	f.crlf, f.cr = crlf > 0, strings.Count(start, "\r")-crlf > lf
	if !f.unmarkedUTF8() {
		return f, true
	}

	for offset := 0; len(sample) > 0 && offset < maxPlainStart; offset += sampleSize {
		if i := slices.IndexFunc(sample, func(c byte) bool { return c >= utf8.RuneSelf }); i >= 0 {
			const context = 16
			sample = sampleAt(max(offset+i-context, 0))
			if len(sample) < sampleSize {
				sample = append(sample, '\n') // so that the last byte is not excused as a cut character
			}
			f.encoding = charset.Guess(sample, charset.Encoding{})
			break
		}
		sample = sampleAt(offset + sampleSize)
	}
	return f, true
}

func (f Format) isUTF8() bool { return f.encoding.Name == "" || f.encoding.Name == "UTF-8" }

func (f Format) unmarkedUTF8() bool { return f.isUTF8() && len(f.encoding.BOM) == 0 }

// String says how the format differs from UTF-8 with LF, if it does.
func (f Format) String() string {
	var notes []string
	if len(f.encoding.BOM) > 0 {
		notes = append(notes, f.encoding.Name+" with a byte order mark")
	} else if !f.isUTF8() {
		notes = append(notes, f.encoding.Name)
	}
	if f.cr {
		notes = append(notes, "CR line ends")
	} else if f.crlf {
		notes = append(notes, "CRLF line ends")
	}
	return strings.Join(notes, ", ")
}

// NewReader returns a file's text as UTF-8 whose lines end with LF or CRLF. Once
// ctx ends, reading fails with its cause.
func (f Format) NewReader(ctx context.Context, file io.Reader) io.Reader {
	r := f.encoding.NewReader(contextReader{ctx, file})
	if f.cr {
		return crReader{bufio.NewReader(r)}
	}
	return r
}

type contextReader struct {
	ctx context.Context
	r   io.Reader
}

func (c contextReader) Read(p []byte) (int, error) {
	if err := context.Cause(c.ctx); err != nil {
		return 0, err
	}
	return c.r.Read(p)
}

// A crReader turns each lone CR into LF.
type crReader struct{ r *bufio.Reader }

func (c crReader) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	for i, b := range p[:n] {
		if b != '\r' {
			continue
		}
		next := p[i+1 : n]
		if len(next) == 0 {
			next, _ = c.r.Peek(1) // empty at the end
		}
		if !bytes.HasPrefix(next, []byte("\n")) {
			p[i] = '\n'
		}
	}
	return n, err
}

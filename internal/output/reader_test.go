package output

import (
	"bytes"
	"errors"
	"io"
	"os"
	"testing"

	"pgregory.net/rapid"
)

// A reader that takes any amounts, between any writes, gets each byte at its
// offset, and misses some only of a log that has passed its limit.
func TestAnyReadsGiveTheLog(t *testing.T) {
	root := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		dir, err := os.MkdirTemp(root, "")
		must(t, err)
		limit := rapid.Int64Range(64, 4096).Draw(t, "limit")
		l := Create(dir, "out", limit)
		defer l.Close()
		var size, offset int64
		read := func(most int) {
			from, to := l.Span(offset)
			if from < offset || from > offset && size <= limit || to > size || from == to && offset < size {
				t.Fatalf("of %d bytes, the span at %d is [%d,%d)", size, offset, from, to)
			}
			buf := make([]byte, most)
			n, err := l.ReadAt(buf, from)
			if int64(n) != min(int64(most), to-from) || !bytes.Equal(buf[:n], pattern(from, n)) || n < most && !errors.Is(err, io.EOF) && !errors.Is(err, ErrDropped) {
				t.Fatalf("%d bytes of [%d,%d) gave %v, %v", most, from, to, buf[:n], err)
			}
			offset = from + int64(n)
		}
		t.Repeat(map[string]func(*rapid.T){
			"write": func(t *rapid.T) {
				n, err := l.Write(pattern(size, rapid.IntRange(0, 600).Draw(t, "bytes")))
				must(t, err)
				size += int64(n)
			},
			"read":      func(t *rapid.T) { read(rapid.IntRange(1, 600).Draw(t, "bytes")) },
			"reconnect": func(t *rapid.T) { offset = rapid.Int64Range(0, offset).Draw(t, "offset") },
		})
		must(t, l.Close())
		for offset < size {
			read(500)
		}
	})
}

package output

import (
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// writes records each write that it gets.
type writes struct {
	mu   sync.Mutex
	list []string
}

func (w *writes) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.list = append(w.list, string(p))
	return len(p), nil
}

func TestBatcher(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var got writes
		b := NewBatcher(&got)
		step := func(what string, wait time.Duration, texts []string, want ...string) {
			t.Helper()
			for _, text := range texts {
				if n, err := io.WriteString(b, text); n != len(text) || err != nil {
					t.Fatalf("%s: wrote %d bytes: %v", what, n, err)
				}
			}
			time.Sleep(wait)
			synctest.Wait()
			got.mu.Lock()
			defer got.mu.Unlock()
			if !slices.Equal(got.list, want) {
				t.Errorf("%s: passed on %.20q, not %.20q", what, got.list, want)
			}
			got.list = nil
		}
		large, small := strings.Repeat("L", largeWrite), strings.Repeat("s", 1024)
		step("the first write", 0, []string{"a", "b", "c"}, "a")
		step("those that followed it", batchTime, nil, "bc")
		step("a large write", 0, []string{"d", large}, "d", large)
		step("a full batch", 3*batchTime, slices.Repeat([]string{small}, batchSize/1024), strings.Repeat("s", batchSize))
		step("after a pause", 0, []string{"e", "f"}, "e")
		b.Flush()
		step("the end", time.Second, nil, "f")
	})
}

func TestBatcherReportsAFailure(t *testing.T) {
	closed, w := io.Pipe()
	closed.Close()
	b := NewBatcher(w)
	defer b.Flush()
	if _, err := b.Write([]byte("a")); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

package output

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"

	"pgregory.net/rapid"
)

// pattern returns the bytes that these tests put at an offset.
func pattern(offset int64, n int) []byte {
	b := make([]byte, n)
	for i := range b {
		b[i] = byte((offset + int64(i)) % 251)
	}
	return b
}

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func onDisk(t rapid.TB, dir string) (n int64) {
	entries, _ := os.ReadDir(dir) // a missing directory holds nothing
	for _, entry := range entries {
		info, err := entry.Info()
		must(t, err)
		n += info.Size()
	}
	return n
}

func TestKeepsBothEndsWithinTheLimit(t *testing.T) {
	root := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		dir, err := os.MkdirTemp(root, "")
		must(t, err)
		limit := rapid.Int64Range(8, 4096).Draw(t, "limit")
		live := Create(dir, "out", limit)
		defer live.Close()
		var size int64
		for _, n := range rapid.SliceOfN(rapid.IntRange(0, int(limit)), 0, 8).Draw(t, "writes") {
			_, err := live.Write(pattern(size, n))
			must(t, err)
			size += int64(n)
			if disk := onDisk(t, dir); disk > limit || disk != live.Stored() {
				t.Fatalf("%d bytes on disk, Stored is %d", disk, live.Stored())
			}
		}
		crashed, err := Open(dir, "out") // the writer has not closed it
		must(t, err)
		for _, l := range []*Log{live, crashed} {
			start, headEnd := l.Span(0)
			tailStart, end := l.Span(headEnd)
			if l.Size() != size || start != 0 || end != size || (headEnd == size) != (size <= limit) {
				t.Fatalf("%d of %d bytes: kept [%d,%d) and [%d,%d)", l.Size(), size, start, headEnd, tailStart, end)
			}
			wantErr := io.EOF
			if size > limit {
				wantErr = ErrDropped
			}
			buf := make([]byte, size+1)
			if n, err := l.ReadAt(buf, 0); !errors.Is(err, wantErr) || !bytes.Equal(buf[:n], pattern(0, int(headEnd))) {
				t.Fatalf("head: %d bytes, %v", n, err)
			}
			if n, err := l.ReadAt(buf, tailStart); !errors.Is(err, io.EOF) || !bytes.Equal(buf[:n], pattern(tailStart, int(end-tailStart))) {
				t.Fatalf("tail: %d bytes, %v", n, err)
			}
		}
	})
}

func TestFiles(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "call")
	if l, err := Open(dir, "out"); err != nil || l.Size() != 0 || !l.Closed() {
		t.Fatalf("a missing log is not empty and closed: %v", err)
	}
	l := Create(dir, "out", 0)
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		t.Fatal("Create touched the disk")
	}
	_, err := l.Write([]byte("hi"))
	must(t, errors.Join(err, l.Close(), l.Close()))
	if _, err := l.Write([]byte("late")); !errors.Is(err, fs.ErrClosed) || l.file != nil {
		t.Errorf("after Close: %v, file %v", err, l.file)
	}
	for path, want := range map[string]fs.FileMode{dir: 0o700, filepath.Join(dir, "out.v1.0"): 0o600} {
		info, err := os.Stat(path)
		must(t, err)
		if runtime.GOOS != "windows" && info.Mode().Perm() != want {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	}
	if other, err := Open(dir, "err"); err != nil || other.Size() != 0 {
		t.Errorf("another stream's files were read: %v", err)
	}
	must(t, os.WriteFile(filepath.Join(dir, "out.v2.0"), nil, 0o600))
	if _, err := Open(dir, "out"); err == nil || !strings.Contains(err.Error(), "format 2") {
		t.Errorf("a newer format: %v", err)
	}
}

func TestFullDisk(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip("no /dev/full:", err)
	}
	l := Create(t.TempDir(), "out", 0)
	defer l.Close()
	_, err = l.Write([]byte("kept"))
	must(t, errors.Join(err, l.file.Close()))
	l.file = full
	if n, err := l.Write([]byte("lost")); n != 0 || !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("Write = %d, %v", n, err)
	}
	got, err := io.ReadAll(io.NewSectionReader(l, 0, 100))
	if string(got) != "kept" || err != nil {
		t.Errorf("read %q, %v", got, err)
	}
}

func TestWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, woken := Create(t.TempDir(), "out", 0), make(chan error, 3)
		ctx, cancel := context.WithCancel(t.Context())
		go func() { woken <- l.Wait(t.Context(), 0) }()
		go func() { woken <- l.Wait(ctx, 1) }()
		go func() { woken <- l.Wait(t.Context(), 1) }()
		for _, step := range []struct {
			do   func()
			want error
		}{
			{func() { _, _ = l.Write([]byte("x")) }, nil},
			{cancel, context.Canceled},
			{func() { _ = l.Close() }, nil},
		} {
			if synctest.Wait(); len(woken) > 0 {
				t.Fatal("a waiter woke early")
			}
			step.do()
			if err := <-woken; !errors.Is(err, step.want) {
				t.Fatalf("Wait = %v, want %v", err, step.want)
			}
		}
	})
}

func TestReadersFollowARotatingLog(t *testing.T) {
	const size = 200_000
	l := Create(t.TempDir(), "out", 4096)
	var readers sync.WaitGroup
	for range 3 {
		readers.Go(func() {
			buf := make([]byte, 700)
			for offset := int64(0); offset < size && l.Wait(t.Context(), offset) == nil; {
				from, _ := l.Span(offset)
				n, err := l.ReadAt(buf, from)
				if !bytes.Equal(buf[:n], pattern(from, n)) || err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, ErrDropped) {
					t.Errorf("at %d: wrong bytes, or %v", from, err)
					return
				}
				offset = from + int64(n)
			}
		})
	}
	for l.Size() < size {
		_, err := l.Write(pattern(l.Size(), 1000))
		must(t, err)
	}
	must(t, l.Close())
	readers.Wait()
}

func BenchmarkWrite(b *testing.B) {
	l, chunk := Create(b.TempDir(), "out", 64<<20), pattern(0, 32<<10)
	defer l.Close()
	b.SetBytes(int64(len(chunk)))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := l.Write(chunk); err != nil {
			b.Fatal(err)
		}
	}
}

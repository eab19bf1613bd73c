//go:build unix

package e2e

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	ht "github.com/farhand-dev/farhand/internal/hosttest"
)

// wire is a bad link between a command and its relay.
type wire struct {
	carried atomic.Int64 // bytes, in both directions
	stalled atomic.Bool
}

// startWire puts a wire in cmd's way. After every span of bytes it cuts the
// connection in use or, if not cuts, lets it stall.
func startWire(t *testing.T, cmd *exec.Cmd, span int64, cuts bool) *wire {
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	ht.Must(t, err)
	t.Cleanup(func() { ln.Close() })
	at := slices.IndexFunc(cmd.Env, func(v string) bool { return strings.HasPrefix(v, "FARHAND_URL=") })
	relay, err := url.Parse(strings.TrimPrefix(cmd.Env[at], "FARHAND_URL="))
	ht.Must(t, err)
	cmd.Env[at] = "FARHAND_URL=http://" + ln.Addr().String() + relay.Path

	w := new(wire)
	carry := func(to, from net.Conn) {
		defer to.Close()
		defer from.Close()
		for buf := make([]byte, 32<<10); ; {
			n, err := from.Read(buf)
			if total := w.carried.Add(int64(n)); total/span > (total-int64(n))/span {
				if !cuts {
					w.stalled.Store(true)
					<-t.Context().Done()
				}
				return
			}
			if _, failed := to.Write(buf[:n]); failed != nil || err != nil {
				return
			}
		}
	}
	go func() {
		for near, err := ln.Accept(); err == nil; near, err = ln.Accept() {
			far, err := net.Dial("tcp", relay.Host)
			if err != nil {
				near.Close()
				continue
			}
			go carry(far, near)
			go carry(near, far)
		}
	}()
	return w
}

// direction is one way for a file to cross.
type direction struct{ verb, from, to string }

func bothWays(t testing.TB, h *hostProcess) []direction {
	dir := t.TempDir()
	return []direction{{"push", filepath.Join(dir, "sent"), h.path("a 100% #1?")}, {"pull", h.path("a 100% #1?"), filepath.Join(dir, "back")}}
}

func TestTransferRidesOutCuts(t *testing.T) {
	t.Parallel()
	h := startHost(t, "--relay", startRelay(t).url)
	content, ways := noise(10<<20), bothWays(t, h)
	ht.WriteFile(t, ways[0].from, string(content))
	for _, way := range ways {
		cmd := h.remote(way.verb, way.from, way.to)
		startWire(t, cmd, 4<<20, true) // so starting afresh would never end
		c := startCLI(t, cmd).exits(0, "reconnecting")
		if !strings.HasPrefix(c.stdout.String(), fmt.Sprintf("%x  ", sha256.Sum256(content))) || ht.ReadFile(t, way.to) != string(content) {
			t.Fatalf("%s changed the file, and printed %s", way.verb, c.stdout)
		}
	}
}

func TestTransferResumesWhenRunAgain(t *testing.T) {
	t.Parallel()
	h := startHost(t, "--relay", startRelay(t).url)
	content, ways := noise(5<<20), bothWays(t, h)
	ht.WriteFile(t, ways[0].from, string(content))
	for _, way := range ways {
		ht.WriteFile(t, way.to, "old")
		first, second := h.remote(way.verb, way.from, way.to), h.remote(way.verb, way.from, way.to)
		w := startWire(t, first, 4<<20, false)
		second.Env = first.Env
		c := startCLI(t, first)
		partials := []string{filepath.Join(h.state, "uploads", "*.part"), filepath.Join(filepath.Dir(way.to), ".*.farhand-part")}
		ht.Until(t, "most of the file", func() bool { return w.stalled.Load() && largest(partials...) > 3<<20 })
		ht.Must(t, first.Process.Kill())
		c.exits(-1)
		if got := ht.ReadFile(t, way.to); got != "old" {
			t.Fatalf("a broken %s left %d bytes under the final name", way.verb, len(got))
		}
		startCLI(t, second).exits(0, "resuming")
		if ht.ReadFile(t, way.to) != string(content) || w.carried.Load() > 7<<20 || largest(partials...) > 0 {
			t.Errorf("%s changed the file or left a part, and carried %d bytes", way.verb, w.carried.Load())
		}
	}
}

// largest returns the size of the largest file that matches a pattern.
func largest(patterns ...string) (size int64) {
	for _, pattern := range patterns {
		names, _ := filepath.Glob(pattern)
		for _, name := range names {
			if info, err := os.Stat(name); err == nil {
				size = max(size, info.Size())
			}
		}
	}
	return size
}

func TestPushShowsProgressAndWaitsForApproval(t *testing.T) {
	t.Parallel()
	h := startHost(t, "--mode", "ask")
	way := bothWays(t, h)[0]
	ht.WriteFile(t, way.from, "content")
	s := sitAt(t, h.command("push", way.from, way.to))
	s.shows(s.stdout, `sending +100% \[=+\] 7 B of 7 B`)
	h.operator.Post("/v1/calls/"+s.shows(s.stdout, `farhand approve (\w+)\r`)+"/approve", nil)
	s.leaves(0)
	if got := ht.ReadFile(t, way.to); got != "content" {
		t.Errorf("the file holds %q", got)
	}
}

// BenchmarkTransfer sends 2 GiB each way, directly and then through a relay. It
// needs 6 GiB of temporary space.
func BenchmarkTransfer(b *testing.B) {
	const size, memoryTarget = 2 << 30, 100
	relay := startRelay(b)
	h := startHost(b, "--relay", relay.url)
	ways := bothWays(b, h)
	f, err := os.Create(ways[0].from)
	ht.Must(b, err)
	ht.Must(b, f.Truncate(size)) // nothing on the way compresses, so a hole will do
	_, err = io.WriteString(f, "not all zero")
	ht.Must(b, err)
	ht.Must(b, f.Close())

	seconds := func(way direction, command func(...string) *exec.Cmd) float64 {
		os.Remove(way.to)
		cmd, began := command(way.verb, way.from, way.to), time.Now()
		startCLI(b, cmd).exits(0)
		return time.Since(began).Seconds()
	}
	for b.Loop() {
		for _, way := range ways {
			direct, relayed := seconds(way, h.command), seconds(way, h.remote)
			b.ReportMetric(size/(1<<20)/direct, way.verb+"-direct-MiB/s")
			b.ReportMetric(direct/relayed, way.verb+"-relay/direct")
		}
	}
	for name, d := range map[string]daemon{"host": h.daemon, "relay": relay.daemon} {
		status := ht.ReadFile(b, fmt.Sprintf("/proc/%d/status", d.cmd.Process.Pid))
		kib, err := strconv.ParseFloat(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindStringSubmatch(status)[1], 64)
		ht.Must(b, err)
		b.ReportMetric(kib/1024, name+"-peak-MiB")
		if kib/1024 >= memoryTarget {
			b.Errorf("the %s held %.0f MiB", name, kib/1024)
		}
	}
}

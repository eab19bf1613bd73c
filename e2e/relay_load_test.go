//go:build unix

package e2e

import (
	"crypto/ed25519"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	ht "github.com/farhand-dev/farhand/internal/hosttest"
	"github.com/farhand-dev/farhand/relay"
)

var crowdSize = flag.Int("hosts", 10_000, "how many hosts BenchmarkRelayCrowd connects; each is an open file here and in the relay")

// crowd is hosts in this process, each with the real dialer, that answer "ok" to anything.
type crowd struct {
	hosts     []*relay.Listener
	connected atomic.Int64
	arrivals  atomic.Int64 // how often a host has become connected
}

func dialCrowd(t testing.TB, url string, size int) *crowd {
	c := new(crowd)
	srv := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok") })}
	var serving sync.WaitGroup
	t.Cleanup(func() {
		for _, h := range c.hosts {
			serving.Go(func() { h.Close() })
		}
		serving.Wait()
		srv.Close()
	})
	for i := range size {
		_, key, _ := ed25519.GenerateKey(nil)
		was := false
		h, err := relay.Dial(relay.DialOptions{URL: url, Token: admissionToken, Key: key, OnChange: func(s relay.State) {
			if s.Connected {
				c.connected.Add(1)
				c.arrivals.Add(1)
			} else if was {
				c.connected.Add(-1)
			}
			was = s.Connected
		}})
		ht.Must(t, err)
		c.hosts = append(c.hosts, h)
		serving.Go(func() { _ = srv.Serve(h) })
		if i%500 == 499 || i == size-1 {
			ht.Until(t, "the hosts to connect; is `ulimit -n` above their number?", func() bool { return c.connected.Load() > int64(i) })
		}
	}
	return c
}

// reach makes a small request of a crowd's host.
func reach(web *http.Client, url string) error {
	req, err := http.NewRequest(http.MethodGet, url+"/v1/self", nil)
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer any")
	reply, err := web.Do(req)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if body, err := io.ReadAll(reply.Body); err != nil || string(body) != "ok" {
		return fmt.Errorf("got %s %q (%w)", reply.Status, body, err)
	}
	return nil
}

func percentile(times []time.Duration, p int) float64 {
	slices.Sort(times)
	return times[len(times)*p/100].Seconds() * 1000
}

// residentKiB returns a process's resident memory.
func residentKiB(t testing.TB, pid int) (kib float64) {
	_, rest, _ := strings.Cut(ht.ReadFile(t, fmt.Sprintf("/proc/%d/status", pid)), "VmRSS:")
	_, err := fmt.Sscan(rest, &kib)
	ht.Must(t, err)
	return kib
}

// BenchmarkRelayCrowd fills one relay with hosts. Requests go in turn to it and
// to an empty one, so that both meet the same noise.
func BenchmarkRelayCrowd(b *testing.B) {
	size := *crowdSize
	empty, full := startRelay(b), startRelay(b)
	lone := dialCrowd(b, empty.url, 1)
	before := residentKiB(b, full.cmd.Process.Pid)
	c := dialCrowd(b, full.url, size)
	perHost := func() float64 { return (residentKiB(b, full.cmd.Process.Pid) - before) / float64(size) }
	b.ReportMetric(perHost(), "KiB/host")

	// Long enough for every link's heartbeats, both ways.
	var times [2][]time.Duration
	for began := time.Now(); time.Since(began) < 15*time.Second; {
		for i, url := range []string{lone.hosts[0].URL(), c.hosts[0].URL()} {
			sent := time.Now()
			ht.Must(b, reach(http.DefaultClient, url))
			times[i] = append(times[i], time.Since(sent))
		}
	}
	b.ReportMetric(percentile(times[0], 99), "empty-p99-ms")
	b.ReportMetric(percentile(times[1], 99), "full-p99-ms")
	b.ReportMetric(percentile(times[1], 99)/percentile(times[0], 99), "p99-ratio")
	b.ReportMetric(perHost(), "KiB/host-in-use")

	b.Logf("before the restart: %.1f KiB a host; p99 %.2f ms, against %.2f ms", perHost(), percentile(times[1], 99), percentile(times[0], 99))

	arrivals, began := c.arrivals.Load(), time.Now()
	full.restart()
	ht.Until(b, "the hosts to come back", func() bool {
		return c.arrivals.Load() >= arrivals+int64(size) && c.connected.Load() == int64(size)
	})
	b.ReportMetric(time.Since(began).Seconds(), "reconnect-s")
	b.ReportMetric(perHost(), "KiB/host-after-restart")
	ht.Must(b, reach(http.DefaultClient, c.hosts[size-1].URL()))
	b.ReportMetric(0, "ns/op")
}

// BenchmarkRelayEcho types into a real terminal through a relay, while a file
// of 1 GiB comes down the same link.
func BenchmarkRelayEcho(b *testing.B) {
	const size = 1 << 30
	h := startHost(b, "--relay", startRelay(b).url)
	agent := h.agent.At(h.operator.Relayed())
	ht.WriteFile(b, h.path("big"), "")
	c := agent.Start(ht.Args{"script": "stty raw -echo; printf '>'; exec cat"})
	get := func(path string) io.Reader {
		req, err := agent.NewRequest(b.Context(), http.MethodGet, path, nil)
		ht.Must(b, err)
		reply, err := agent.Send(req)
		ht.Must(b, err)
		b.Cleanup(func() { reply.Body.Close() })
		return reply.Body
	}
	screen, echoed := get("/v1/calls/"+c.ID+"/output?follow=1"), make([]byte, 1)
	_, err := io.ReadFull(screen, echoed)
	ht.Must(b, err)
	ht.Must(b, os.Truncate(h.path("big"), size))

	var times []time.Duration
	b.SetBytes(size)
	for b.Loop() {
		file, done := get("/v1/files/big"), make(chan int64, 1)
		go func() {
			n, _ := io.Copy(io.Discard, file)
			done <- n
		}()
		for ; len(done) == 0; time.Sleep(2 * time.Millisecond) {
			typed := time.Now()
			agent.Raw(http.MethodPost, "/v1/calls/"+c.ID+"/input", "k")
			if _, err := io.ReadFull(screen, echoed); err != nil || echoed[0] != 'k' {
				b.Fatalf("the echo was %q, %v", echoed, err)
			}
			times = append(times, time.Since(typed))
		}
		if n := <-done; n != size {
			b.Fatalf("%d bytes came down", n)
		}
	}
	b.ReportMetric(float64(len(times)), "keystrokes")
	b.ReportMetric(percentile(times, 50), "echo-p50-ms")
	b.ReportMetric(percentile(times, 99), "echo-p99-ms")
}

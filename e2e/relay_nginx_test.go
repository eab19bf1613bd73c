//go:build full && unix

package e2e

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/farhand-dev/farhand/internal/call"
	"github.com/farhand-dev/farhand/internal/fault"
	ht "github.com/farhand-dev/farhand/internal/hosttest"
)

// farm is three nodes and their directory behind nginx, as deploy/nginx.conf has them.
type farm struct {
	nodes  []*relayProcess
	valkey *ht.Valkey
	origin string
	cert   string
}

func startFarm(t *testing.T) *farm {
	dir, address := t.TempDir(), listenAddress(t)
	ip, _, _ := net.SplitHostPort(address)
	cert, _, roots := ht.Certificate(t, dir, ip)
	f := &farm{valkey: ht.StartValkey(t), origin: "https://" + address, cert: cert}
	// Without room to keep them all, every retry would cost nginx a TLS handshake.
	http.DefaultClient.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, MaxIdleConnsPerHost: 256}
	t.Cleanup(func() {
		http.DefaultClient.CloseIdleConnections()
		http.DefaultClient.Transport = nil
	})

	changes := []string{"listen 443", "listen " + address, "/etc/ssl/farhand", dir}
	for i := range 3 {
		node := &relayProcess{daemon: newDaemon(t), address: listenAddress(t)}
		f.start(node)
		f.nodes, changes = append(f.nodes, node), append(changes, fmt.Sprintf("10.0.0.%d:8766", i+1), node.address)
	}
	config := "daemon off; pid pid; events { worker_connections 4096; } http { access_log off;\n"
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		config += kind + "_temp_path " + kind + ";\n"
	}
	config += strings.NewReplacer(changes...).Replace(ht.ReadFile(t, "../deploy/nginx.conf")) + "}"
	ht.WriteFile(t, filepath.Join(dir, "nginx.conf"), config)
	program, err := exec.LookPath("nginx")
	if err != nil {
		program = "/usr/sbin/nginx" // which only root has on PATH
	}
	nginx := newDaemon(t)
	nginx.launch(apart(exec.Command(program, "-p", dir, "-c", "nginx.conf", "-e", "stderr")))
	return f
}

// apart gives a server a session of its own, as a service has. Linux shares the
// processor among sessions, and each call is one: left in the test's, all the
// servers together would get the share of a single call.
func apart(cmd *exec.Cmd) *exec.Cmd {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

func (f *farm) start(node *relayProcess) {
	node.launch(apart(node.command("relay", "--listen", node.address, "--redis", f.valkey.URL, "--prefix", "/farhand", "--trusted-proxy", "127.0.0.0/8", "--drain", "5s")))
	ht.Until(node.t, "the node to listen", func() bool { return strings.Contains(node.log.String(), node.address) })
}

// host starts a real host, and returns its agent's client through nginx.
func (f *farm) host(t *testing.T) (*hostProcess, *ht.Client) {
	h := newHost(t, "--relay", f.origin+"/farhand")
	cmd := h.command(h.args...)
	cmd.Env = append(cmd.Env, "SSL_CERT_FILE="+f.cert)
	h.start(apart(cmd))
	return h, h.agent.At(h.operator.Relayed())
}

func TestFullBehindNginx(t *testing.T) {
	f := startFarm(t)
	h, agent := f.host(t)
	content := strings.Repeat("past nginx's usual limit\n", 200_000)
	for i := range f.nodes { // nginx takes them in turn
		path := fmt.Sprintf("/v1/files/a%%20b%%25/%d", i)
		if put, got := agent.Raw("PUT", path, content), agent.Raw("GET", path, ""); got.Body != content {
			t.Fatalf("PUT gave %d %s, and GET %d with %d bytes", put.Status, put.Body, got.Status, len(got.Body))
		}
	}
	ht.Expect(t, agent.Run("ls"), call.OK, "a b%")

	cmd := h.remote("exec", "--", "cat")
	cmd.Env, cmd.Stdin = append(cmd.Env, "SSL_CERT_FILE="+f.cert), strings.NewReader("there and back")
	if out, err := cmd.Output(); string(out) != "there and back" {
		t.Errorf("exec gave %q, %v", out, err)
	}

	path := strings.TrimPrefix(agent.URL, f.origin)
	for _, document := range []string{"/.well-known/oauth-authorization-server" + path, "/.well-known/oauth-protected-resource" + path + "/mcp"} {
		if got := agent.At(f.origin).Raw("GET", document, ""); got.Status != http.StatusOK || !strings.Contains(got.Body, agent.URL) {
			t.Errorf("%s gave %d %s", document, got.Status, got.Body)
		}
	}
}

// TestFullNodesDieUnderCalls kills each node in turn, and then drains each, while 200 calls stream.
func TestFullNodesDieUnderCalls(t *testing.T) {
	const hosts, callsEach = 4, 50
	f := startFarm(t)
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	var (
		wg       sync.WaitGroup
		broken   atomic.Int64
		machines []*hostProcess
		agents   []*ht.Client
		outputs  []*buffer
	)
	defer wg.Wait()
	defer cancel()
	awaitFlow := func() {
		var had []string
		for _, output := range outputs {
			had = append(had, output.String())
		}
		for i, output := range outputs {
			ht.Until(t, "every call to stream", func() bool { return output.String() != had[i] })
		}
	}
	for range hosts {
		h, agent := f.host(t)
		machines, agents = append(machines, h), append(agents, agent)
		for n := range callsEach {
			output := new(buffer)
			outputs = append(outputs, output)
			wg.Go(func() {
				err := streamCounter(ctx, agent, n, output, &broken)
				if t.Failed() {
					return // one report is enough
				}
				var want strings.Builder
				lines := strings.Count(output.String(), "\n") - 1
				for i := range lines {
					fmt.Fprintf(&want, "%d-%d\r\n", n, i)
				}
				fmt.Fprintf(&want, "end %d\r\n", lines)
				if effect, _ := os.ReadFile(h.path(fmt.Sprint("ran-", n))); err != nil || output.String() != want.String() || string(effect) != "x\n" {
					t.Errorf("call %d: %v, with the effect %q and the output %.300q", n, err, effect, output)
				}
			})
		}
		awaitFlow()
	}

	var slowest time.Duration
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		for _, node := range f.nodes {
			ht.Must(t, node.cmd.Process.Signal(signal))
			_ = node.cmd.Wait()
			died := time.Now()
			for _, agent := range agents {
				ht.Until(t, "the host", func() bool {
					// Not /v1/self, which may first run each interpreter to learn its version.
					err := agent.Do(ctx, http.MethodGet, "/v1/calls?limit=1", nil, io.Discard)
					if err != nil && time.Since(died) > 30*time.Second {
						t.Fatalf("after %v of %s: %v", signal, node.address, err)
					}
					return err == nil
				})
			}
			t.Logf("%v: every host was reachable after %v", signal, time.Since(died))
			slowest = max(slowest, time.Since(died))
			f.start(node)
			awaitFlow()
		}
	}
	for _, h := range machines {
		ht.WriteFile(t, h.path("finish"), "")
	}
	wg.Wait()
	t.Logf("%d attempts were cut or refused; every host was reachable within %v of a node's end", broken.Load(), slowest)
	if broken.Load() == 0 || slowest > 5*time.Second {
		t.Fail()
	}
}

// streamCounter runs a call that counts until it is told to finish, and follows
// its output as any client should: by key and offset.
func streamCounter(ctx context.Context, agent *ht.Client, n int, output *buffer, broken *atomic.Int64) error {
	script := fmt.Sprintf(`echo x >> ran-%[1]d; i=0; until [ -e finish ]; do echo %[1]d-$((i++)); read -rst 0.5; done; echo end $i`, n)
	request := ht.Args{"tool": "run", "args": ht.Args{"script": script}, "key": fmt.Sprint(n), "wait": 0}
	for ; ctx.Err() == nil; time.Sleep(time.Second + rand.N(time.Second)) { // as Retry-After asks
		var c call.Call
		err := agent.Do(ctx, http.MethodPost, "/v1/calls", request, &c)
		if err == nil {
			err = agent.Do(ctx, http.MethodGet, fmt.Sprintf("/v1/calls/%s/output?follow=1&offset=%d", c.ID, len(output.String())), nil, io.Writer(output))
		}
		if refusal, ok := errors.AsType[*fault.Error](err); err == nil || ok && refusal.Status < http.StatusTooManyRequests {
			return err
		}
		broken.Add(1)
	}
	return ctx.Err()
}

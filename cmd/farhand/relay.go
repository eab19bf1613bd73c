package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"
	"github.com/spf13/cobra"

	"github.com/farhand-dev/farhand/internal/config"
	"github.com/farhand-dev/farhand/internal/listen"
	"github.com/farhand-dev/farhand/internal/version"
	"github.com/farhand-dev/farhand/relay"
)

func relayCommand() *cobra.Command {
	var addr string
	cmd := &cobra.Command{
		Use:   "relay",
		Short: "Run a relay, through which hosts can be reached from anywhere",
		Long: `Run a relay, through which hosts can be reached from anywhere.

Hosts must show the admission token in FARHAND_RELAY_TOKEN. With none set, the
relay makes one and keeps it in the state directory.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return runRelay(cmd.Context(), addr, cmd.ErrOrStderr())
		},
	}
	cmd.Flags().StringVar(&addr, "listen", "127.0.0.1:8766", "the `address` to listen on")
	return cmd
}

func runRelay(ctx context.Context, addr string, stderr io.Writer) error {
	token, shown := os.Getenv("FARHAND_RELAY_TOKEN"), "..." // the user's own secret stays out of logs
	if token == "" {
		var err error
		if token, err = keptRelayToken(); err != nil {
			return fmt.Errorf("cannot keep an admission token: %w\nhint: set FARHAND_RELAY_TOKEN, or FARHAND_HOME to a writable directory", err)
		}
		shown = token
	}
	logs := slog.NewTextHandler(stderr, nil)
	handler, err := relay.New(relay.Options{Tokens: []string{token}, Logger: slog.New(logs), Version: version.String()})
	if err != nil {
		return err
	}
	defer handler.Close()
	ln, err := listen.TCP(addr)
	if err != nil {
		return err
	}
	announceRelay(stderr, ln.Addr().(*net.TCPAddr), shown)

	// No read or write timeout: a reply may stream for as long as its call runs.
	srv := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(logs, slog.LevelWarn),
	}
	defer context.AfterFunc(ctx, func() { _ = srv.Close() })()
	if err := srv.Serve(ln); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// announceRelay prints where the relay is, and the command that connects a host to it.
func announceRelay(w io.Writer, addr *net.TCPAddr, token string) {
	url := "https://YOUR-DOMAIN"
	switch {
	case addr.IP.IsLoopback():
		url = "http://" + addr.String()
	case addr.IP.IsUnspecified():
		url = fmt.Sprintf("http://127.0.0.1:%d", addr.Port)
	}
	fmt.Fprintf(w, "farhand relay is listening on http://%s\nConnect a host with:\n\n  FARHAND_RELAY_TOKEN=%s farhand up --relay %s\n\n", addr, token, url)
	if !addr.IP.IsLoopback() {
		fmt.Fprint(w, "A host on another machine needs an https:// URL: put a TLS proxy such as Caddy in front.\n\n")
	}
}

// keptRelayToken returns the token in the state directory, making it first if
// there is none. The lock makes relays that start together agree on one.
func keptRelayToken() (string, error) {
	home, err := config.Home()
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(home, 0o700); err != nil {
		return "", err
	}
	f, err := lockedfile.OpenFile(filepath.Join(home, "relay-token"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return "", err
	}
	kept, err := io.ReadAll(f)
	token := strings.TrimSpace(string(kept))
	if err == nil && token == "" {
		token = rand.Text()
		_, err = fmt.Fprintln(f, token)
	}
	return token, errors.Join(err, f.Close())
}

package relay

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

func TestDiscoveryReachesTheHost(t *testing.T) {
	r := startRelay(t)
	h := r.serve(t, func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.RequestURI) })
	host := strings.TrimPrefix(h.URL(), r.URL)
	for path, want := range map[string]string{
		"/.well-known/oauth-protected-resource" + host + "/mcp":    "/.well-known/oauth-protected-resource/mcp",
		"/.well-known/oauth-authorization-server" + host:           "/.well-known/oauth-authorization-server",
		"/.well-known/openid-configuration" + host:                 "/.well-known/openid-configuration",
		"/.well-known/oauth-authorization-server/tools/h/x" + host: "/.well-known/oauth-authorization-server",
		host + "/.well-known/oauth-protected-resource/h/other/mcp": "/.well-known/oauth-protected-resource/h/other/mcp",
	} {
		if got := fetch(t, "GET", r.URL+path, nil).body; got != want {
			t.Errorf("%s arrived as %s", path, got)
		}
	}
	for _, path := range []string{
		"/.well-known/acme-challenge" + host, "/.well-known/openid-configuration-2" + host, "/.well-known/oauth-authorization-server",
	} {
		if got := fetch(t, "GET", r.URL+path, nil); got.code() != "not_found" {
			t.Errorf("%s: got %+v", path, got)
		}
	}
}

package relay

import "strings"

// discoveryPaths are where an OAuth client looks for what it must know about a
// URL: at the root of the origin, with the URL's own path appended (RFC 8414,
// RFC 9728). No other well-known name is a host's to answer, since some of them
// prove control of the whole origin.
var discoveryPaths = []string{
	"/.well-known/oauth-protected-resource",
	"/.well-known/oauth-authorization-server",
	"/.well-known/openid-configuration",
}

// discovery reads DOCUMENT/PREFIX/h/ID/REST as a request to that host for
// DOCUMENT/REST. PREFIX is where a proxy in front has put the relay, if anywhere.
func discovery(path string) (id, hostPath string, ok bool) {
	for _, document := range discoveryPaths {
		at := strings.LastIndex(path, hostsPath)
		if at < 0 || !strings.HasPrefix(path, document+"/") {
			continue
		}
		tail := path[at+len(hostsPath):]
		id, _, _ = strings.Cut(tail, "/")
		return id, document + tail[len(id):], true
	}
	return "", "", false
}

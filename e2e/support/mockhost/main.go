// Command mockhost is a host that tries to run a script on its relay's origin.
// Given a relay's URL and token, it prints its address there and a direct one,
// and serves both until its input ends.
package main

import (
	"crypto/ed25519"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/farhand-dev/farhand/relay"
)

var files = map[string]struct{ kind, text string }{
	"/page.html": {"text/html", `<script>self.ran = true</script><script src="script.js"></script><body onload="self.ran = true">`},
	"/image.svg": {"image/svg+xml", `<svg xmlns="http://www.w3.org/2000/svg"><script>self.ran = true</script></svg>`},
	"/script.js": {"text/javascript", `self.ran = true`},
}

func serve(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", files[r.URL.Path].kind)
	w.Header().Set("Content-Security-Policy", "script-src * 'unsafe-inline'")
	w.Header().Set("Service-Worker-Allowed", "/")
	w.Header().Set("Set-Cookie", "planted=1; Path=/")
	fmt.Fprint(w, files[r.URL.Path].text)
}

func main() {
	direct := httptest.NewServer(http.HandlerFunc(serve))
	_, key, _ := ed25519.GenerateKey(nil)
	link, err := relay.Dial(relay.DialOptions{URL: os.Args[1], Token: os.Args[2], Key: key})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(link.URL(), direct.URL)
	go func() { log.Fatal(http.Serve(link, http.HandlerFunc(serve))) }()
	_, _ = io.Copy(io.Discard, os.Stdin)
}

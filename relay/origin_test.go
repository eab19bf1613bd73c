package relay

import (
	"net/http"
	"testing"
)

func TestNoReplyIsAScript(t *testing.T) {
	const plain = "text/plain; charset=utf-8"
	for _, c := range []struct {
		sent []string
		want string
	}{
		{[]string{"text/javascript"}, plain},
		{[]string{"Application/X-ECMAScript; charset=utf-8"}, plain},
		{[]string{"text/plain", "text/javascript"}, plain}, // a browser takes the last
		{[]string{"multipart/x-mixed-replace; boundary=b"}, plain},
		{[]string{"text/event-stream"}, "text/event-stream"},
		{[]string{"text/html"}, "text/html"},
	} {
		h := http.Header{"Content-Type": c.sent}
		confine(h)
		if got := h.Values("Content-Type"); len(got) != 1 || got[0] != c.want {
			t.Errorf("%q became %q", c.sent, got)
		}
	}
}

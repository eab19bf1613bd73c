package tunnel

import (
	"context"
	"net"
	"regexp"
	"strconv"
)

// bore copies bytes from a port of a server, with no encryption. It never reconnects.
type bore struct{}

var borePort = regexp.MustCompile(`listening at \S+:(\d+)`)

func (b bore) check(_ context.Context, k *kit) (offer, error) {
	o := offer{listen: anyLoopbackPort}
	if k.Bore.Port != 0 {
		o.url = b.url(k, strconv.Itoa(int(k.Bore.Port)))
	}
	return o, k.find("bore", "https://github.com/ekzhang/bore")
}

func (bore) url(k *kit, port string) string { return "http://" + net.JoinHostPort(k.Bore.Server, port) }

func (b bore) run(ctx context.Context, k *kit, found func(string)) error {
	k.setenv("BORE_SECRET", k.Bore.Secret)
	k.setenv("RUST_LOG", "info")
	args := []string{"local", strconv.Itoa(k.origin.Port), "--local-host", "127.0.0.1", "--to", k.Bore.Server, "--port", strconv.Itoa(int(k.Bore.Port))}
	return k.follow(ctx, args, func(line string) error {
		switch match := borePort.FindStringSubmatch(line); {
		case match != nil:
			found(b.url(k, match[1]))
		case containsAny(line, "invalid secret", "requires authentication"):
			return notLoggedIn("set tunnel.bore.secret to the server's", "%s", line)
		case containsAny(line, "port already in use", "not in allowed range"):
			return failing("change tunnel.bore.port, or remove it", "%s", line)
		case containsAny(line, "Error: could not connect"):
			return failing("check tunnel.bore.server, and that its port 7835 can be reached", "%s", line)
		}
		return nil
	})
}

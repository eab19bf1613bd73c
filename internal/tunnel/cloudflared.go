package tunnel

import (
	"context"
	"fmt"
	"regexp"
	"strings"
)

// cloudflared is a Cloudflare tunnel: a named one if the settings give a hostname, or else a quick one.
type cloudflared struct{}

// quickURL needs the box that is drawn round the address, since a failure quotes https://api.trycloudflare.com.
var quickURL = regexp.MustCompile(`\|\s+(https://[a-z0-9-]+\.trycloudflare\.com)\s`)

func (cloudflared) check(_ context.Context, k *kit) (offer, error) {
	if err := k.find("cloudflared", "https://github.com/cloudflare/cloudflared/releases"); err != nil {
		return offer{}, err
	}
	c := k.Cloudflared
	url := "https://" + strings.Trim(strings.TrimPrefix(c.Hostname, "https://"), "/")
	switch {
	case c.Hostname == "" && c.Name+c.Token != "":
		return offer{}, failing("set tunnel.cloudflared.hostname", "a named tunnel does not tell its address")
	case c.Hostname == "":
		return offer{listen: anyLoopbackPort}, nil
	case c.Name != "":
		return offer{listen: anyLoopbackPort, url: url}, nil
	}
	return offer{listen: fmt.Sprintf("127.0.0.1:%d", c.Port), url: url}, nil // Cloudflare's dashboard holds the port
}

func (cloudflared) run(ctx context.Context, k *kit, found func(string)) error {
	// Ingress rules in the user's own file would beat --url, and publish their services.
	file, err := k.write("cloudflared.yml", "no-autoupdate: true\n")
	if err != nil {
		return err
	}
	c, origin := k.Cloudflared, "http://"+k.origin.String()
	args := []string{"tunnel", "--config", file, "--no-autoupdate", "--metrics", anyLoopbackPort, "--grace-period", "1s", "--loglevel", "info"}
	if c.Protocol != "" {
		args = append(args, "--protocol", c.Protocol)
	}
	switch {
	case c.Hostname == "":
		k.unsetenv("TUNNEL_") // these stand for flags, and could make it another tunnel
		args = append(args, "--url", origin)
	case c.Name != "":
		k.unsetenv("TUNNEL_TOKEN")
		args = append(args, "run", "--url", origin, c.Name)
	default:
		k.setenv("TUNNEL_TOKEN", c.Token)
		args = append(args, "run")
	}

	url := k.url
	return k.follow(ctx, args, func(line string) error {
		switch match := quickURL.FindStringSubmatch(line); {
		case match != nil && url == "":
			url = match[1]
		case strings.Contains(line, "Registered tunnel connection") && url != "":
			found(url) // no sooner, or a resolver may remember that the name does not exist
		case containsAny(line, "origin certificate path", "origincert path"):
			if c.Name != "" { // the other kinds need no certificate, and only remark on it
				return notLoggedIn("run `cloudflared tunnel login`", "cloudflared has no certificate for a Cloudflare account")
			}
		case containsAny(line, "token is not valid", "requires the ID or name"):
			return notLoggedIn("set tunnel.cloudflared.token to the one in Cloudflare's dashboard, or set its name", "%s", line)
		}
		return nil
	})
}

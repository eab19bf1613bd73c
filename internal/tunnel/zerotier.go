package tunnel

import (
	"context"
	"encoding/json"
	"net/netip"
	"slices"
	"strings"
)

// zerotier is a network interface rather than a tunnel: there is no program to
// keep running, and the host listens on the address that the network gave it.
type zerotier struct{}

type zerotierNetwork struct {
	ID, Status, Type  string
	AssignedAddresses []netip.Prefix
}

func (z zerotier) check(ctx context.Context, k *kit) (offer, error) {
	if err := k.find("zerotier-cli", "https://www.zerotier.com/download"); err != nil {
		return offer{}, err
	}
	var info struct{ Online bool }
	if err := z.ask(ctx, k, "info", &info); err != nil {
		return offer{}, err
	}
	if !info.Online {
		return offer{}, failing("check this machine's network", "ZeroTier is offline")
	}
	var networks []zerotierNetwork
	if err := z.ask(ctx, k, "listnetworks", &networks); err != nil {
		return offer{}, err
	}
	err := notLoggedIn("run `zerotier-cli join NETWORK`", "this machine has not joined the ZeroTier network")
	for _, n := range networks {
		switch wanted := k.ZeroTier.Network; {
		case wanted != "" && !strings.EqualFold(n.ID, wanted):
		case n.Status == "ACCESS_DENIED", n.Status == "AUTHENTICATION_REQUIRED":
			err = notLoggedIn("authorise this machine in the network's controller", "the network %s says %s", n.ID, n.Status)
		case n.Status != "OK", len(n.AssignedAddresses) == 0:
			err = failing("check the network's id, and that it assigns addresses", "the network %s is %s, and gives this machine no address", n.ID, n.Status)
		case n.Type == "PUBLIC" && wanted == "":
			err = failing("to use it all the same, name it in tunnel.zerotier.network", "anyone may join the network %s", n.ID)
		default:
			first := max(0, slices.IndexFunc(n.AssignedAddresses, func(p netip.Prefix) bool { return p.Addr().Is4() }))
			address := netip.AddrPortFrom(n.AssignedAddresses[first].Addr(), k.ZeroTier.Port).String()
			if k.ZeroTier.Port == 0 {
				return offer{listen: address}, nil
			}
			return offer{listen: address, url: "http://" + address}, nil
		}
	}
	return offer{}, err
}

func (zerotier) ask(ctx context.Context, k *kit, command string, v any) error {
	out, err := k.ask(ctx, "-j", command)
	switch {
	case err == nil:
		return json.Unmarshal(out, v)
	case strings.Contains(err.Error(), "authtoken.secret"):
		return notLoggedIn("copy authtoken.secret from ZeroTier's folder to ~/.zeroTierOneAuthToken", "this user may not talk to ZeroTier's service")
	}
	return failing("start ZeroTier's service, zerotier-one", "%v", err)
}

// run keeps asking the service, since a probe of this machine's own address never leaves the machine.
func (z zerotier) run(ctx context.Context, k *kit, found func(string)) error {
	found("http://" + k.origin.String())
	for sleep(ctx, 2*k.Pace.Beat) {
		now, err := z.check(ctx, k)
		if err != nil {
			return err
		}
		if now != k.offer {
			return failing("wait for it to start again", "ZeroTier gave this machine another address")
		}
	}
	return context.Cause(ctx)
}

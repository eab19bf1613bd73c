package tunnel

import "context"

// relay is farhand's own. The host stays connected to it whether or not the
// tunnels are on, so there is nothing here to start or stop.
type relay struct{}

func (relay) check(_ context.Context, k *kit) (offer, error) {
	link := k.Relay()
	switch {
	case link.URL == "":
		return offer{}, &setback{NotInstalled, "this host has no relay", "run one with `farhand relay`, and restart the host with --relay URL"}
	case link.Err != nil:
		return offer{}, failing("check that the relay is running, and the [relay] settings", "%v", link.Err)
	}
	return offer{url: link.URL}, nil
}

func (relay) run(ctx context.Context, k *kit, found func(string)) error {
	found(k.url)
	<-ctx.Done()
	return context.Cause(ctx)
}

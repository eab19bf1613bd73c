// Package listen opens the listeners of the host and the relay, and explains
// failures in their users' terms.
package listen

import (
	"fmt"
	"net"

	"github.com/farhand-dev/farhand/internal/fault"
)

// TCP listens on addr, which is HOST:PORT.
func TCP(addr string) (net.Listener, error) {
	_, port, err := net.SplitHostPort(addr)
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %q\nhint: give --listen a host and a port, such as 127.0.0.1:8765", addr)
	}
	ln, err := net.Listen("tcp", addr)
	switch {
	case fault.AddressInUse(err):
		return nil, fmt.Errorf("port %s is already in use (%s)\nhint: stop what is using it, or choose another address with --listen", port, addr)
	case err != nil:
		return nil, fmt.Errorf("%w\nhint: choose another address with --listen", err)
	}
	return ln, nil
}

//go:build !windows

package sandbox

import (
	"context"
	"os"
	"strings"

	"github.com/farhand-dev/farhand/ptyexec"
)

// errSystem is why this system can have no sandbox, and so nil.
var errSystem error

const python = "python3"

// bareInventory takes the inventory on the bare host, where nothing in the
// workspace may choose what runs.
func (s *Sandbox) bareInventory(ctx context.Context) string {
	path := strings.Join(hostPath(s.untrusted(s.settings())), ":")
	if path == "" { // which would mean the current directory
		path = "/usr/bin:/bin"
	}
	output, _ := capture(ctx, ptyexec.Command{
		Argv: []string{"/bin/sh", "-c", inventoryScript}, Dir: "/", Env: []string{"PATH=" + path, "HOME=" + os.Getenv("HOME")},
	})
	return output
}

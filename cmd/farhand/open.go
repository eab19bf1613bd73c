package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"

	"github.com/farhand-dev/farhand/internal/api"
	"github.com/farhand-dev/farhand/internal/workspace"
)

func openCommand() *cobra.Command {
	var printOnly bool
	cmd := &cobra.Command{
		Use:   "open",
		Short: "Open the dashboard with a one-time link",
		Args:  exactArgs(0),
		RunE: withHost(func(cmd *cobra.Command, host *api.Client, _ []string) error {
			link, err := loginLink(cmd.Context(), host)
			if err != nil {
				return err
			}
			if !printOnly {
				status, err := fetchStatus(cmd.Context(), host)
				if err != nil {
					return err
				}
				browse(link, &workspace.Workspace{Path: status.Workspace})
				fmt.Fprintln(cmd.ErrOrStderr(), "If no browser opens, use this link. It works once, within ten minutes.")
			}
			fmt.Fprintln(cmd.OutOrStdout(), link)
			return nil
		}),
	}
	cmd.Flags().BoolVar(&printOnly, "print", false, "only print the link")
	return cmd
}

// browse opens a link. The browser outlives this command, and may fail to show up.
func browse(link string, w *workspace.Workspace) {
	// The link is the operator's key, so no program that a model could have written may get it.
	safe, _ := w.SplitPath()
	opener := exec.Command(w.Program("xdg-open"), link)
	opener.Env = append(os.Environ(), "PATH="+strings.Join(safe, string(os.PathListSeparator)))
	_ = opener.Start()
}

func loginLink(ctx context.Context, host *api.Client) (string, error) {
	var reply struct{ URL string }
	err := host.Do(ctx, http.MethodPost, "/v1/login-links", nil, &reply)
	return reply.URL, err
}

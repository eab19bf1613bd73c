package main

import (
	"context"
	"fmt"
	"net/http"
	"os/exec"

	"github.com/spf13/cobra"

	"github.com/farhand-dev/farhand/internal/api"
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
				// The browser outlives this command, and may fail to show up.
				_ = exec.Command("xdg-open", link).Start()
				fmt.Fprintln(cmd.ErrOrStderr(), "If no browser opens, use this link. It works once, within ten minutes.")
			}
			fmt.Fprintln(cmd.OutOrStdout(), link)
			return nil
		}),
	}
	cmd.Flags().BoolVar(&printOnly, "print", false, "only print the link")
	return cmd
}

func loginLink(ctx context.Context, host *api.Client) (string, error) {
	var reply struct{ URL string }
	err := host.Do(ctx, http.MethodPost, "/v1/login-links", nil, &reply)
	return reply.URL, err
}

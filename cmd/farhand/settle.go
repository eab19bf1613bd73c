package main

import (
	"fmt"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/farhand-dev/farhand/internal/api"
	"github.com/farhand-dev/farhand/internal/call"
)

func approveCommand() *cobra.Command {
	return settleCommand("approve", "Let a pending call run; `farhand calls ID` shows it first")
}

func denyCommand() *cobra.Command { return settleCommand("deny", "Refuse a pending call") }

func stopCommand() *cobra.Command { return settleCommand("stop", "End a call and all its processes") }

// settleCommand posts to the route of the same name, and says where the call then stands.
func settleCommand(verb, short string) *cobra.Command {
	return &cobra.Command{
		Use:   verb + " ID",
		Short: short,
		Args:  exactArgs(1),
		RunE: withHost(func(cmd *cobra.Command, host *api.Client, args []string) error {
			var c call.Call
			if err := host.Do(cmd.Context(), http.MethodPost, callPath(args[0])+"/"+verb, nil, &c); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "%s %s: %s\n", c.ID, outcome(c), visible(c.Summary))
			return nil
		}),
	}
}

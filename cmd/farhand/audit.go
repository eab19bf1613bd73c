package main

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/farhand-dev/farhand/internal/api"
)

func auditCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "audit",
		Short: "Show who did what, newest first",
		Args:  exactArgs(0),
		RunE: withHost(func(cmd *cobra.Command, host *api.Client, _ []string) error {
			var page api.AuditPage
			if err := host.Do(cmd.Context(), http.MethodGet, "/v1/audit", nil, &page); err != nil {
				return err
			}
			rows := [][]string{{"TIME", "EVENT", "CALL", "WHO", "DOOR", "WHAT"}}
			for _, e := range page.Events {
				what := fmt.Sprintf("%.200s", cmp.Or(string(e.Args), e.Detail))
				rows = append(rows, []string{localTime(e.Time), e.Kind, e.CallID, e.Caller, e.Door, what})
			}
			return printTable(cmd.OutOrStdout(), rows)
		}),
	}
}

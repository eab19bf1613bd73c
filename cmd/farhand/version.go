package main

import (
	"fmt"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"github.com/farhand-dev/farhand/internal/version"
)

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print this build's version, commit and system",
		Args:  exactArgs(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			var rows [][]string
			if source := version.BuiltFrom(); source.Commit != "" {
				commit := source.Commit
				if source.Modified {
					commit += ", with changes"
				}
				rows = [][]string{{"commit", commit}, {"date", source.Date.Format(time.RFC3339)}}
			}
			rows = append(rows, []string{"go", runtime.Version()}, []string{"system", runtime.GOOS + "/" + runtime.GOARCH})
			fmt.Fprintln(cmd.OutOrStdout(), "farhand", version.String())
			return printTable(cmd.OutOrStdout(), rows)
		},
	}
}

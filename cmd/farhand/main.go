// Command farhand gives an AI chat hands on your own machine. It is the host,
// the relay, and the command line that operates them.
//
// Each file here holds a command's flags and wiring. Results go to stdout and
// all else to stderr, and only main prints an error or exits.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/farhand-dev/farhand/internal/api"
	"github.com/farhand-dev/farhand/internal/version"
)

func main() { os.Exit(run()) }

// exitCode ends the program with that code and no message.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	err := rootCommand().ExecuteContext(ctx)
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "farhand:", err)
		return 1
	}
	return 0
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "farhand",
		Short:         "Give an AI chat hands on your own machine",
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\nhint: see `%s --help`", err, cmd.CommandPath())
	})
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
		}
		root.AddCommand(commands...)
	}
	group("Set up:", upCommand(), relayCommand(), extensionCommand(), pairCommand(), tokenCommand())
	group("Operate the host:", statusCommand(), openCommand(), callsCommand(), approveCommand(), denyCommand(), stopCommand(),
		auditCommand(), instructionsCommand())
	root.AddCommand(versionCommand())
	return root
}

// withHost adapts a command that talks to the running host.
func withHost(run func(cmd *cobra.Command, host *api.Client, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		host, err := api.Find("")
		if err != nil {
			return err
		}
		return run(cmd, host, args)
	}
}

// exactArgs is [cobra.ExactArgs] with an error that shows the right form.
func exactArgs(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != n {
			return fmt.Errorf("expected %d argument(s), and got %d\nhint: %s", n, len(args), cmd.UseLine())
		}
		return nil
	}
}

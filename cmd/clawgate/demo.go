package main

import (
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/clawgate/clawgate/internal/demo"
)

func demoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "See Clawgate work, with no key and no network",
		Args:  cobra.NoArgs, // which cobra checks only for a command that runs
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "tour",
		Short: "Show a question, an approval, a kill and the resumed answer",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			binary, err := os.Executable()
			if err != nil {
				return err
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			if err = demo.Tour(ctx, binary, os.Stdout); err != nil && ctx.Err() != nil {
				return errors.New("the tour was interrupted")
			}
			return err
		},
	})
	return cmd
}

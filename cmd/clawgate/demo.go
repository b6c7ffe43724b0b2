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
	}
	cmd.AddCommand(
		performance("tour", "Show a question, an approval, a kill and the resumed answer", demo.Tour),
		performance("agent-basic", "Show an agent being defined in a chat, and at work with its own tools and files", demo.AgentBasic),
		performance("agent-multi", "Show a team of agents that is killed half way, and finishes", demo.AgentMulti),
	)
	return cmd
}

func performance(name, short string, perform demo.Demo) *cobra.Command {
	return &cobra.Command{
		Use:   name,
		Short: short,
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			binary, err := os.Executable()
			if err != nil {
				return err
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			if err = perform(ctx, binary, os.Stdout); err != nil && ctx.Err() != nil {
				return errors.New("the demo was interrupted")
			}
			return err
		},
	}
}

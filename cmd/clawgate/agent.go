package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/clawgate/clawgate/internal/control"
	"github.com/clawgate/clawgate/internal/gateway"
)

func agentCommand() *cobra.Command {
	var message, conversation string
	var debug bool
	cmd := &cobra.Command{
		Use:   "agent",
		Short: "Chat with the agent in the terminal, as an admin",
		Long: "Chat with the agent in the terminal, as an admin, whether or not a gateway is running.\n\n" +
			"Ctrl-C stops the turn under way; at the prompt it leaves. Without a terminal each line of\n" +
			"input is a message, and an approval counts as rejected.",
		Example: "  clawgate agent\n  clawgate agent -m 'What is in my workspace?'\n  clawgate agent -c notes",
		Args:    cobra.NoArgs,
		RunE: inDataDir(func(cmd *cobra.Command, dir string) (err error) {
			if cmd.Flags().Changed("message") && strings.TrimSpace(message) == "" {
				return errors.New("the message is empty")
			}
			client := control.NewClient(dir)
			if _, err = client.Status(cmd.Context()); errors.Is(err, control.ErrNotRunning) {
				stop, failed := serveTerminal(cmd.Context(), dir, debug)
				if failed != nil {
					return failed
				}
				defer func() { err = cmp.Or(stop(), err) }()
			} else if err != nil {
				return err
			}
			return newChat(client, conversation, debug).run(cmd.Context(), message)
		}),
	}
	cmd.Flags().StringVarP(&message, "message", "m", "", "send this `text`, print the answer and exit")
	cmd.Flags().StringVarP(&conversation, "conversation", "c", "", "continue the conversation with this `id`, or start one under it")
	cmd.Flags().BoolVar(&debug, "debug", false, "show reasoning, tool results and the log")
	return cmd
}

// serveTerminal runs a gateway inside this process, so that the chat has one way to work.
func serveTerminal(ctx context.Context, dir string, debug bool) (stop func() error, _ error) {
	c, err := loadOrAsk(dir, false)
	if err != nil {
		return nil, err
	}
	level := slog.LevelError
	if debug {
		level = slog.LevelDebug
	}
	ctx, cancel := context.WithCancel(ctx)
	listening, ended := make(chan struct{}), make(chan error, 1)
	go func() {
		ended <- gateway.Serve(ctx, dir, c, gateway.TerminalOnly, startLog(os.Stderr, c, level), func(control.Status) { close(listening) })
	}()
	select {
	case <-listening:
		return func() error { cancel(); return <-ended }, nil
	case err := <-ended:
		cancel()
		return nil, err
	}
}

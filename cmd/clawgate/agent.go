package main

import (
	"cmp"
	"errors"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/clawgate/clawgate/internal/control"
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
		Example: "  clawgate agent\n  clawgate agent -m 'What is in my workspace?'\n  clawgate agent -c notes\n  git diff | clawgate agent -m -",
		Args:    cobra.NoArgs,
		RunE: inDataDir(func(cmd *cobra.Command, dir string) (err error) {
			if message == "-" {
				if message, err = readInput(); err != nil {
					return err
				}
			}
			if cmd.Flags().Changed("message") && strings.TrimSpace(message) == "" {
				return errors.New("the message is empty")
			}
			if strings.ContainsFunc(conversation, notInID) {
				return errors.New("a conversation's id may have only letters, digits, dots, dashes and underscores")
			}
			l := &link{dir: dir, debug: debug, client: control.NewClient(dir)}
			if err := l.open(cmd.Context()); err != nil {
				return err
			}
			defer func() { err = cmp.Or(l.close(), err) }()
			return newChat(l, conversation, debug).run(cmd.Context(), message)
		}),
	}
	cmd.Flags().StringVarP(&message, "message", "m", "", "send this `text`, print the answer and exit; - sends all of standard input")
	cmd.Flags().StringVarP(&conversation, "conversation", "c", "", "continue the conversation with this `id`, or start one under it")
	cmd.Flags().BoolVar(&debug, "debug", false, "show reasoning, tool results and the log")
	return cmd
}

// notInID keeps an id fit to stand unquoted in the commands that the chat suggests.
func notInID(r rune) bool {
	return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) && !strings.ContainsRune(".-_", r)
}

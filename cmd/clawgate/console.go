package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/clawgate/clawgate/internal/control"
	"github.com/clawgate/clawgate/internal/gateway"
)

func consoleCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "console",
		Short: "Get back into the web console",
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "reset",
		Short: "Delete the console's login, and print a code that creates a new one",
		Args:  cobra.NoArgs,
		RunE: inDataDir(func(cmd *cobra.Command, dir string) error {
			code, err := gateway.ResetLogin(cmd.Context(), dir)
			if err == nil {
				fmt.Fprintln(os.Stderr, "Every browser is signed out; chats and settings are kept. Within a day, open the console and enter this code:")
				fmt.Println(code)
			}
			return err
		}),
	})
	return cmd
}

// announceConsole writes past the log, which has no use for the code.
func announceConsole(status control.Status) {
	if status.SetupCode == "" {
		fmt.Fprintf(os.Stderr, "Console: http://%s\n", status.Console)
	} else {
		fmt.Fprintf(os.Stderr, "Console: open http://%s and create its account with the one-time code %s\n", status.Console, status.SetupCode)
	}
}

// Command clawgate puts an LLM agent into chats, and loses nothing when it restarts.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/control"
	"github.com/clawgate/clawgate/internal/gateway"
	"github.com/clawgate/clawgate/internal/self"
)

// errReported ends a command with a failure that it has already explained.
var errReported = errors.New("failed")

func main() {
	self.Play(gateway.Roles...)
	root := &cobra.Command{
		Use:   "clawgate",
		Short: "An LLM agent in your chats, on a bus that loses nothing",
		Long: "Clawgate puts an LLM agent into your chats, on a bus that loses nothing.\n\n" +
			"Settings, history and files live in ~/.clawgate, or in $CLAWGATE_DATA_DIR.",
		Version:       self.Version(),
		SilenceErrors: true,
		// The usage goes with a mistake in the arguments or flags, which cobra has checked by now.
		PersistentPreRun: func(cmd *cobra.Command, _ []string) { cmd.SilenceUsage = true },
	}
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Set up and run:", []*cobra.Command{
			onboardCommand(),
			gatewayCommand(),
			agentCommand(),
			serviceCommand(),
			demoCommand(),
		}},
		{"Manage:", []*cobra.Command{
			peopleCommand(),
			configCommand(),
			policyCommand(),
			skillsCommand(),
			mcpCommand(),
			tokenCommand(),
			dbCommand(),
			consoleCommand(),
		}},
		{"Look after:", []*cobra.Command{
			statusCommand(),
			doctorCommand(),
			usageCommand(),
			traceCommand(),
			backupCommand(),
			restoreCommand(),
		}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			if !cmd.Runnable() { // cobra would take a misspelt subcommand for a call for help, and succeed
				cmd.Args, cmd.RunE = cobra.NoArgs, func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
			}
			root.AddCommand(cmd)
		}
	}
	root.AddCommand(&cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		Run: func(*cobra.Command, []string) {
			fmt.Printf("clawgate %s (%s, %s/%s)\n", self.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
		},
	})
	addCompletions(root)
	if err := root.Execute(); err != nil {
		if !errors.Is(err, errReported) {
			fmt.Fprintln(os.Stderr, "clawgate:", err)
		}
		os.Exit(1)
	}
}

// inDataDir adapts a command that works on the data directory.
func inDataDir(run func(cmd *cobra.Command, dir string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, _ []string) error {
		dir, err := config.DataDir()
		if err != nil {
			return err
		}
		return run(cmd, dir)
	}
}

// readInput returns standard input, for an argument that is "-".
func readInput() (string, error) {
	all, err := io.ReadAll(io.LimitReader(os.Stdin, control.MaxMessage+1))
	if len(all) > control.MaxMessage {
		return "", control.ErrTooLong
	}
	return strings.TrimSpace(string(all)), err
}

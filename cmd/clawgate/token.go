package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"text/tabwriter"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/spf13/cobra"

	"github.com/clawgate/clawgate/internal/control"
	"github.com/clawgate/clawgate/internal/gateway"
	"github.com/clawgate/clawgate/store"
)

func tokenCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "token",
		Short: "Manage the tokens of the HTTP API",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	var admin bool
	create := &cobra.Command{
		Use:   "create NAME",
		Short: "Print a new token, which cannot be shown again",
		Args:  cobra.ExactArgs(1),
		RunE: inDataDir(func(cmd *cobra.Command, dir string) error {
			secret, err := changeToken(cmd, dir, control.TokenChange{Name: cmd.Flags().Arg(0), Admin: admin})
			if err == nil {
				_, err = fmt.Println(secret)
			}
			return err
		}),
	}
	create.Flags().BoolVar(&admin, "admin", false, "let its callers approve commands on this machine, and use every agent")
	revoke := &cobra.Command{
		Use:   "revoke NAME",
		Short: "Revoke a token, and stop its callers' work",
		Args:  cobra.ExactArgs(1),
		RunE: inDataDir(func(cmd *cobra.Command, dir string) error {
			_, err := changeToken(cmd, dir, control.TokenChange{Name: cmd.Flags().Arg(0), Revoke: true})
			if err == nil {
				fmt.Println("Revoked. Its open requests are stopped, and its jobs will not run again.")
			}
			return err
		}),
	}
	cmd.AddCommand(create, &cobra.Command{Use: "list", Short: "List the tokens in force", Args: cobra.NoArgs, RunE: inDataDir(listTokens)}, revoke)
	return cmd
}

// changeToken waits out a process that holds the data directory and does not answer yet.
func changeToken(cmd *cobra.Command, dir string, change control.TokenChange) (secret string, _ error) {
	return backoff.Retry(cmd.Context(), func() (string, error) {
		secret, err := gateway.ChangeToken(cmd.Context(), dir, change)
		if errors.Is(err, store.ErrInUse) {
			return "", err
		}
		return secret, backoff.Permanent(err)
	}, backoff.WithBackOff(&backoff.ZeroBackOff{}), backoff.WithMaxElapsedTime(handover)) // each attempt waits for the lock
}

func listTokens(_ *cobra.Command, dir string) error {
	var tokens []store.Token
	err := store.View(dir, func(r store.Reader) (err error) {
		tokens, err = r.Tokens()
		return err
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	table, none := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0), true
	fmt.Fprintln(table, "NAME\tROLE\tCREATED\tCALLERS")
	for _, t := range tokens {
		role := "member"
		if t.Admin {
			role = "admin"
		}
		if t.RevokedAt == 0 {
			none = false
			fmt.Fprintf(table, "%s\t%s\t%s\t%sUSER\n", t.Name, role, t.CreatedAt.Time().Format(time.DateTime), t.Person(""))
		}
	}
	if none {
		fmt.Println("There is no token. `clawgate token create NAME` makes one.")
		return nil
	}
	return table.Flush()
}

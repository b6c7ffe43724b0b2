package main

import (
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/clawgate/clawgate/internal/control"
	"github.com/clawgate/clawgate/internal/gateway"
	"github.com/clawgate/clawgate/store"
)

func tokenCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "token",
		Short: "Manage the tokens of the HTTP API",
	}
	var admin bool
	create := &cobra.Command{
		Use:   "create NAME",
		Short: "Print a new token, which cannot be shown again",
		Args:  cobra.ExactArgs(1),
		RunE: inDataDir(func(cmd *cobra.Command, dir string) error {
			secret, err := gateway.ChangeToken(cmd.Context(), dir, control.TokenChange{Name: cmd.Flags().Arg(0), Admin: admin})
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
			_, err := gateway.ChangeToken(cmd.Context(), dir, control.TokenChange{Name: cmd.Flags().Arg(0), Revoke: true})
			if err == nil {
				fmt.Println("Revoked. Its open requests are stopped, and its jobs will not run again.")
			}
			return err
		}),
	}
	cmd.AddCommand(create, withJSON(&cobra.Command{Use: "list", Short: "List the tokens in force", Args: cobra.NoArgs, RunE: inDataDir(listTokens)}), revoke)
	return cmd
}

// A listedToken is one in force.
type listedToken struct {
	Name    string     `json:"name"`
	Role    store.Rank `json:"role"`
	Created time.Time  `json:"created"`
	// Callers is what their ids begin with.
	Callers store.PersonID `json:"callers"`
}

func listTokens(cmd *cobra.Command, dir string) error {
	var listed []listedToken
	err := view(dir, func(r store.Reader) error {
		tokens, err := r.Tokens()
		for _, t := range tokens {
			role := store.Member
			if t.Admin {
				role = store.Admin
			}
			if t.RevokedAt == 0 {
				listed = append(listed, listedToken{t.Name, role, t.CreatedAt.Time(), t.Person("")})
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	return report(cmd, listed, printTokens)
}

func printTokens(to io.Writer, tokens []listedToken) error {
	if len(tokens) == 0 {
		_, err := fmt.Fprintln(to, "There is no token. `clawgate token create NAME` makes one.")
		return err
	}
	table := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tROLE\tCREATED\tCALLERS")
	for _, t := range tokens {
		fmt.Fprintf(table, "%s\t%s\t%s\t%sUSER\n", t.Name, t.Role, t.Created.Format(time.DateTime), t.Callers)
	}
	return table.Flush()
}

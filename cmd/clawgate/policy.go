package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/clawgate/clawgate/internal/gateway"
	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/mcp"
	"github.com/clawgate/clawgate/tools/policy"
)

func policyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "policy",
		Short: "Manage custom policies, which an admin selects in a chat with /policy NAME",
	}
	cmd.AddCommand(
		withJSON(&cobra.Command{Use: "list", Short: "List the policies", Args: cobra.NoArgs, RunE: inDataDir(listPolicies)}),
		&cobra.Command{Use: "show NAME", Short: "Print a policy", Args: cobra.ExactArgs(1), RunE: onPolicy(showPolicy)},
		&cobra.Command{Use: "save NAME FILE", Short: "Check a policy and store it", Args: cobra.ExactArgs(2), RunE: onPolicy(savePolicy)},
		&cobra.Command{Use: "remove NAME", Short: "Delete a policy", Args: cobra.ExactArgs(1), RunE: onPolicy(removePolicy)},
	)
	return cmd
}

// onPolicy adapts a command whose first argument names a custom policy.
func onPolicy(run func(cmd *cobra.Command, dir string, name policy.Name) error) func(*cobra.Command, []string) error {
	return inDataDir(func(cmd *cobra.Command, dir string) error {
		args := cmd.Flags().Args()
		name, ok := policy.ParseName(args[0])
		switch {
		case !ok:
			return fmt.Errorf("%q cannot name a policy: use letters, digits, - and _, up to 64 bytes", args[0])
		case name.BuiltIn():
			return fmt.Errorf("%s is built in: it has no file, and its name is reserved", name)
		}
		switch err := run(cmd, dir, name); {
		case errors.Is(err, policy.ErrMissing) && len(args) == 1: // with two, it is the second that is missing
			return fmt.Errorf("there is no policy %s: `clawgate policy list` shows the names", name)
		case err != nil:
			return fmt.Errorf("%s policy %s: %w", cmd.Name(), name, err)
		}
		return nil
	})
}

type listedPolicy struct {
	Name    policy.Name `json:"name"`
	BuiltIn bool        `json:"built_in"`
	// AllowsCommands, Problem and Warning are those of a custom one. With a problem it denies every call.
	AllowsCommands bool   `json:"allows_commands,omitempty"`
	Problem        string `json:"problem,omitempty"`
	Warning        string `json:"warning,omitempty"`
}

func listPolicies(cmd *cobra.Command, dir string) error {
	var listed []listedPolicy
	for _, name := range []policy.Name{policy.Workspace, policy.Manual, policy.Unrestricted} {
		listed = append(listed, listedPolicy{Name: name, BuiltIn: true})
	}
	known, err := gateway.Tools()
	if err != nil {
		return err
	}
	folder := gateway.Policies(dir)
	names, err := folder.Names()
	for _, name := range names {
		if custom, err := folder.Load(name); err != nil {
			listed = append(listed, listedPolicy{Name: name, Problem: err.Error()})
		} else {
			listed = append(listed, listedPolicy{Name: name, AllowsCommands: custom.AllowsCommands(), Warning: problem(custom.CheckTools(known))})
		}
	}
	return errors.Join(report(cmd, listed, printPolicies), err)
}

func printPolicies(to io.Writer, policies []listedPolicy) error {
	for _, p := range policies {
		note := "custom"
		switch {
		case p.BuiltIn:
			note = "built in"
		case p.Problem != "":
			note += ", denies every call: " + p.Problem
		case p.AllowsCommands:
			note += ", allows commands"
		}
		if p.Warning != "" {
			note += "; " + p.Warning
		}
		fmt.Fprintf(to, "%-13s %s\n", p.Name, note)
	}
	return nil
}

func showPolicy(_ *cobra.Command, dir string, name policy.Name) error {
	folder := gateway.Policies(dir)
	text, err := folder.Text(name)
	if err != nil {
		return err
	}
	if _, err := os.Stdout.Write(text); err != nil {
		return err
	}
	_, err = folder.Load(name)
	return err
}

func savePolicy(cmd *cobra.Command, dir string, name policy.Name) error {
	known, err := gateway.Tools()
	if err != nil {
		return err
	}
	source := cmd.Flags().Arg(1)
	custom, err := gateway.Policies(dir).Save(name, source, known)
	if err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	if err := checkServerTools(cmd.Context(), dir, custom); err != nil {
		fmt.Fprintln(os.Stderr, "Warning:", err)
	}
	if custom.AllowsCommands() {
		fmt.Fprintln(os.Stderr, "Warning: this policy allows run_command, and paths do not constrain it: a command can touch anything on this machine.\n"+
			"Commands run unasked only for an admin who confirms that in their direct chat.")
	}
	fmt.Printf("Saved. An admin can select it in a chat with /policy %s\n", name)
	return nil
}

// checkServerTools connects to the MCP servers only if the policy names a tool of theirs.
func checkServerTools(ctx context.Context, dir string, custom *policy.Custom) error {
	if custom.CheckForeign(nil) == nil {
		return nil
	}
	var doubt error
	err := withServers(ctx, dir, "", func(hub *mcp.Hub, statuses []mcp.Status) error {
		var known []*tools.Tool
		var down []string
		for _, s := range statuses {
			if known = append(known, hub.ToolsOf(s.Name)...); s.State == mcp.Failing {
				down = append(down, s.Name)
			}
		}
		if doubt = custom.CheckForeign(known); doubt != nil && down != nil {
			doubt = fmt.Errorf("%w (these servers are down: %s)", doubt, strings.Join(down, ", "))
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("the names of its MCP tools could not be checked: %w", err)
	}
	return doubt
}

func removePolicy(_ *cobra.Command, dir string, name policy.Name) error {
	if err := gateway.Policies(dir).Remove(name); err != nil {
		return err
	}
	fmt.Println("Removed. A chat that still uses it is denied every tool call until an admin selects another.")
	return nil
}

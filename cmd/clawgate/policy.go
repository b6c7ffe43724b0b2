package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/clawgate/clawgate/internal/gateway"
	"github.com/clawgate/clawgate/tools/policy"
)

func policyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "policy",
		Short: "Manage custom policies, which an admin selects in a chat with /policy NAME",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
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
func onPolicy(run func(folder policy.Folder, name policy.Name, rest []string) error) func(*cobra.Command, []string) error {
	return inDataDir(func(cmd *cobra.Command, dir string) error {
		args := cmd.Flags().Args()
		name, ok := policy.ParseName(args[0])
		switch {
		case !ok:
			return fmt.Errorf("%q cannot name a policy: use letters, digits, - and _, up to 64 bytes", args[0])
		case name.BuiltIn():
			return fmt.Errorf("%s is built in: it has no file, and its name is reserved", name)
		}
		if err := run(gateway.Policies(dir), name, args[1:]); err != nil {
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

func showPolicy(folder policy.Folder, name policy.Name, _ []string) error {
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

func savePolicy(folder policy.Folder, name policy.Name, rest []string) error {
	known, err := gateway.Tools()
	if err != nil {
		return err
	}
	custom, err := folder.Save(name, rest[0], known)
	if err != nil {
		return fmt.Errorf("%s: %w", rest[0], err)
	}
	if custom.AllowsCommands() {
		fmt.Fprintln(os.Stderr, "Warning: this policy allows run_command, and paths do not constrain it: a command can touch anything on this machine.\n"+
			"Commands run unasked only for an admin who confirms that in their direct chat.")
	}
	fmt.Printf("Saved. An admin can select it in a chat with /policy %s\n", name)
	return nil
}

func removePolicy(folder policy.Folder, name policy.Name, _ []string) error {
	if err := folder.Remove(name); err != nil {
		return err
	}
	fmt.Println("Removed. A chat that still uses it is denied every tool call until an admin selects another.")
	return nil
}

package main

import (
	"cmp"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"

	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/gateway"
	"github.com/clawgate/clawgate/store"
)

// A lister returns the names that the shell may offer from a data directory. It offers none if it cannot read them.
type lister func(cmd *cobra.Command, dir string) []string

// addCompletions has the shell offer names, and files only where a command takes one.
func addCompletions(root *cobra.Command) {
	for path, names := range map[string]lister{
		"policy show": policyNames, "policy remove": policyNames, "token revoke": tokenNames,
		"skills show": skillNames, "skills remove": skillNames,
		"people admit": peopleNames, "people promote": peopleNames, "people demote": peopleNames, "people remove": peopleNames, "people reset": peopleNames,
		"mcp list": serverNames, "mcp test": serverNames, "mcp tools": serverNames,
	} {
		commandAt(root, path).ValidArgsFunction = func(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			dir, err := config.DataDir()
			if err != nil || len(args) > 0 {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return names(cmd, dir), cobra.ShellCompDirectiveNoFileComp
		}
	}
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	for _, path := range []string{"backup", "restore", "policy save", "skills install"} {
		commandAt(root, path).CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveDefault)
	}
	offer := func(path, flag string, values ...string) {
		cobra.CheckErr(commandAt(root, path).RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
	}
	offer("gateway", "log-format", "text", "json")
	offer("onboard", "provider", strings.Split(presetNames(), ", ")...)
	offer("usage", "by", "day", "model", "agent", "chat", "person", "purpose")
}

func commandAt(root *cobra.Command, path string) *cobra.Command {
	cmd, _, err := root.Find(strings.Fields(path))
	cobra.CheckErr(err)
	return cmd
}

func policyNames(_ *cobra.Command, dir string) (names []string) {
	custom, _ := gateway.Policies(dir).Names()
	for _, name := range custom {
		names = append(names, string(name))
	}
	return names
}

func tokenNames(_ *cobra.Command, dir string) (names []string) {
	_ = gateway.View(dir, func(r store.Reader) error {
		tokens, err := r.Tokens()
		for _, token := range tokens {
			if token.RevokedAt == 0 {
				names = append(names, token.Name)
			}
		}
		return err
	})
	return names
}

func peopleNames(cmd *cobra.Command, dir string) (names []string) {
	people, _ := gateway.People(cmd.Context(), dir)
	for _, person := range people {
		names = append(names, cobra.CompletionWithDesc(cmp.Or(person.Code, string(person.ID)), string(person.Role))) // a name is the person's own text
	}
	return names
}

func skillNames(cmd *cobra.Command, dir string) (names []string) {
	for _, skill := range gateway.Skills(dir, slog.New(slog.DiscardHandler)).List(cmd.Flag("root").Value.String()) {
		names = append(names, skill.Name)
	}
	return names
}

func serverNames(_ *cobra.Command, dir string) (names []string) {
	c, _ := config.Read(dir)
	for _, block := range []config.MCPBlock{c.MCPServers, c.Servers} {
		for name := range block {
			names = append(names, name)
		}
	}
	return names
}

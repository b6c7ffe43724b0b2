package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/gateway"
)

func configCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "config",
		Short: "Check, read and change the settings",
		Long: "Check, read and change the settings. A running gateway takes a change at once.\n\n" +
			"A KEY is names between dots, such as models.main.model.",
	}
	set := &cobra.Command{
		Use:   "set KEY VALUE [KEY VALUE]...",
		Short: "Change settings, all or none",
		Long: "Change settings, all or none. Text is given as it is, and any other value as JSON.\n" +
			"The VALUE - is read from standard input, which keeps a secret out of the shell's history.",
		Example: "  clawgate config set models.main.temperature 0.2\n  clawgate config set channels.telegram.allow_from '[123, 456]'",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 || len(args)%2 != 0 {
				return errors.New("give a KEY and its VALUE, as in: clawgate config set language zh")
			}
			return nil
		},
		RunE: inDataDir(setSettings),
	}
	set.Flags().SetInterspersed(false) // a group's id begins with a minus
	cmd.AddCommand(
		&cobra.Command{Use: "validate", Short: "Check config.json, without using the network", Args: cobra.NoArgs, RunE: inDataDir(validateSettings)},
		&cobra.Command{Use: "get [KEY]", Short: "Print a setting as the file has it, or all; secrets are masked", Args: cobra.MaximumNArgs(1), RunE: inDataDir(getSetting)},
		set,
		&cobra.Command{Use: "unset KEY", Short: "Remove a setting, so that its default holds", Args: cobra.ExactArgs(1), RunE: inDataDir(unsetSetting)},
		&cobra.Command{Use: "schema", Short: "Print the JSON Schema of config.json", Args: cobra.NoArgs, RunE: func(*cobra.Command, []string) error {
			schema, err := config.Schema()
			if err != nil {
				return err
			}
			return printJSON(schema)
		}},
	)
	return cmd
}

func validateSettings(_ *cobra.Command, dir string) error {
	if _, err := os.Stat(config.Path(dir)); err != nil {
		return fmt.Errorf("%w; `clawgate onboard` writes it", err)
	}
	c, err := config.Load(dir)
	if err != nil {
		return err
	}
	if err := gateway.Check(c); err != nil {
		return fmt.Errorf("%s: %w", config.Path(dir), err)
	}
	fmt.Println(config.Path(dir), "is valid.")
	return nil
}

func getSetting(cmd *cobra.Command, dir string) (err error) {
	var key config.Key
	if cmd.Flags().NArg() > 0 {
		if key, err = config.ParseKey(cmd.Flags().Arg(0)); err != nil {
			return err
		}
	}
	value, err := config.Get(dir, key)
	if err != nil {
		return err
	}
	switch value := value.(type) {
	case nil:
		return fmt.Errorf("%s is not in the file, so its default holds", key)
	case string:
		_, err = fmt.Println(value)
		return err
	default:
		return printJSON(value)
	}
}

func setSettings(cmd *cobra.Command, dir string) error {
	var changes []config.Change
	for pair := range slices.Chunk(cmd.Flags().Args(), 2) {
		key, err := config.ParseKey(pair[0])
		if err != nil {
			return err
		}
		value := pair[1]
		if value == "-" {
			if value, err = readInput(); err != nil {
				return err
			}
		}
		change, err := config.Typed(key, value)
		if err != nil {
			return err
		}
		changes = append(changes, change)
	}
	return editSettings(cmd, dir, changes...)
}

func unsetSetting(cmd *cobra.Command, dir string) error {
	key, err := config.ParseKey(cmd.Flags().Arg(0))
	if err != nil {
		return err
	}
	if value, err := config.Get(dir, key); err == nil && value == nil { // such as a misspelt name of a model
		fmt.Println(key, "is not in the file, so nothing was changed.")
		return nil
	}
	return editSettings(cmd, dir, config.Change{Key: key})
}

func editSettings(cmd *cobra.Command, dir string, changes ...config.Change) error {
	inForce, err := gateway.Edit(cmd.Context(), dir, changes...)
	switch {
	case err != nil:
		return fmt.Errorf("%w. Nothing was changed", err)
	case inForce:
		fmt.Println("Saved, and in force.")
	default:
		fmt.Println("Saved.")
	}
	return nil
}

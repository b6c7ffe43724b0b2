package main

import (
	"io"
	"os"
	"reflect"

	"github.com/spf13/cobra"

	"github.com/clawgate/clawgate/internal/strictjson"
)

// withJSON gives a command the flag that [report] reads.
func withJSON(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Bool("json", false, "print JSON")
	return cmd
}

// report prints a command's result: as JSON if that is asked for, and else for people.
func report[T any](cmd *cobra.Command, result T, forPeople func(io.Writer, T) error) error {
	if asJSON, _ := cmd.Flags().GetBool("json"); asJSON {
		return printJSON(result)
	}
	return forPeople(os.Stdout, result)
}

// printJSON prints a list without items as one, not as null.
func printJSON(value any) error {
	if list := reflect.ValueOf(value); list.Kind() == reflect.Slice && list.IsNil() {
		value = []any{}
	}
	return strictjson.Write(os.Stdout, value)
}

// problem returns an error's text, or nothing for nil.
func problem(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

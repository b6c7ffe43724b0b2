package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/clawgate/clawgate/agent/usage"
	"github.com/clawgate/clawgate/internal/gateway"
	"github.com/clawgate/clawgate/store"
)

// A selection holds the flags that usage and traces share.
type selection struct {
	agent, chat, person string
}

func (s *selection) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.agent, "agent", "", "only this agent")
	cmd.Flags().StringVar(&s.chat, "chat", "", "only this chat, as channel:id")
	cmd.Flags().StringVar(&s.person, "person", "", "only this person, as channel:id")
	withJSON(cmd)
}

// resolve checks the flags, and returns the chat that they name, or zero.
func (s *selection) resolve(r store.Reader) (store.ChatID, error) {
	if s.person != "" && !strings.Contains(s.person, ":") {
		return 0, fmt.Errorf("--person %q is not channel:id, such as telegram:12345", s.person)
	}
	if s.chat == "" {
		return 0, nil
	}
	channel, address, _ := strings.Cut(s.chat, ":")
	chat, err := r.FindChat(channel, address)
	if chat == nil {
		return 0, cmp.Or(err, fmt.Errorf("there is no chat %q: `clawgate usage --by chat` lists them", s.chat))
	}
	return chat.ID, nil
}

// view reads the store beside any gateway. Where none has ever run, there is nothing to read.
func view(dir string, read func(store.Reader) error) error {
	if err := gateway.View(dir, read); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func usageCommand() *cobra.Command {
	var only selection
	var from, to, model string
	var by []string
	cmd := &cobra.Command{
		Use:     "usage",
		Short:   "Show model calls and tokens",
		Example: "  clawgate usage --from 2026-03-01 --by day,model\n  clawgate usage --chat telegram:-1001 --by person",
		Args:    cobra.NoArgs,
		RunE: inDataDir(func(cmd *cobra.Command, dir string) error {
			period, err := usage.ParsePeriod(from, to)
			if err != nil {
				return err
			}
			dimensions := make([]store.Dimension, len(by))
			for i, name := range by {
				dimensions[i] = store.Dimension(strings.ToLower(strings.TrimSpace(name)))
			}
			var totals []store.UsageTotal
			err = view(dir, func(r store.Reader) (err error) {
				filter := store.UsageFilter{From: period.From, To: period.To, Person: store.PersonID(only.person), Agent: only.agent, Model: model}
				if filter.Chat, err = only.resolve(r); err == nil {
					totals, err = r.UsageTotals(filter, dimensions...)
				}
				return err
			})
			if err != nil {
				return err
			}
			result := map[string]any{"total": store.SumOf(totals), "rows": append([]store.UsageTotal{}, totals...)}
			return report(cmd, result, func(to io.Writer, _ map[string]any) error { return printUsage(to, totals, dimensions) })
		}),
	}
	only.addTo(cmd)
	cmd.Flags().StringVar(&from, "from", "", "the first day, as YYYY-MM-DD")
	cmd.Flags().StringVar(&to, "to", "", "the last day, as YYYY-MM-DD")
	cmd.Flags().StringVar(&model, "model", "", "only this model, by the provider's id")
	cmd.Flags().StringSliceVar(&by, "by", []string{"model"}, "break down by any of day, model, agent, chat, person and purpose")
	return cmd
}

func printUsage(to io.Writer, totals []store.UsageTotal, by []store.Dimension) error {
	table := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	figures := func(t store.UsageTotal) {
		fmt.Fprintf(table, "%d\t%d\t%d\t%d\t%d\t%d\t%d\n", t.Calls, t.Failed, t.Estimated, t.InputTokens, t.CachedTokens, t.OutputTokens, t.Tokens())
	}
	for _, d := range by {
		fmt.Fprint(table, strings.ToUpper(string(d)), "\t")
	}
	fmt.Fprintln(table, "CALLS\tFAILED\tESTIMATED\tINPUT\tCACHED\tOUTPUT\tTOKENS")
	for _, t := range totals {
		names := map[store.Dimension]string{
			store.ByDay: string(t.Day), store.ByModel: t.Model, store.ByAgent: t.Agent, store.ByChat: t.Chat, store.ByPerson: string(t.Person), store.ByPurpose: t.Purpose,
		}
		for _, d := range by {
			fmt.Fprint(table, cell(cmp.Or(names[d], "(erased)"), 80), "\t")
		}
		figures(t)
	}
	if len(by) > 0 {
		fmt.Fprint(table, "Total", strings.Repeat("\t", len(by)))
		figures(store.SumOf(totals))
	}
	return table.Flush()
}

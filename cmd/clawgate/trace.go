package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/agent/usage"
	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

func traceCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "trace", Short: "Look at what turns have done"}
	cmd.AddCommand(traceListCommand(), traceShowCommand())
	return cmd
}

// viewTraces needs the settings only to mask their secrets.
func viewTraces(dir string, read func(agent.Traces) error) error {
	c, err := config.Load(dir)
	if err != nil {
		return err
	}
	return view(dir, func(r store.Reader) error { return read(agent.Traces{Store: r, Mask: c.Masker()}) })
}

// cell puts people's text on one line of a terminal, which it cannot then control.
func cell(s string, most int) string { return text.Visible(text.Excerpt(s, most)) }

func traceListCommand() *cobra.Command {
	var only selection
	var filter store.TraceFilter
	var status, from, to string
	var limit int
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List turns, newest first",
		Example: "  clawgate trace list --status failed --from 2026-03-01\n  clawgate trace list --keyword invoice --person telegram:12345",
		Args:    cobra.NoArgs,
		RunE: inDataDir(func(cmd *cobra.Command, dir string) (err error) {
			var problems [3]error
			filter.State, problems[0] = parseState(status)
			filter.Since, _, problems[1] = parseMoment("--from", from)
			_, filter.Until, problems[2] = parseMoment("--to", to)
			switch err := cmp.Or(problems[:]...); {
			case err != nil:
				return err
			case to != "" && filter.Since >= filter.Until:
				return fmt.Errorf("the range is reversed: %s is after %s", from, to)
			case limit < 1:
				return errors.New("--limit must be at least 1")
			}
			filter.Agent, filter.Person = only.agent, store.PersonID(only.person)
			var found []agent.TraceSummary
			err = viewTraces(dir, func(traces agent.Traces) (err error) {
				if filter.Chat, err = only.resolve(traces.Store); err == nil {
					found, err = traces.List(filter, limit)
				}
				return err
			})
			if err != nil {
				return err
			}
			return report(cmd, found, printTraces)
		}),
	}
	only.addTo(cmd)
	flags := cmd.Flags()
	flags.StringVar(&status, "status", "", "only turns in this state, such as completed, failed or cancelled")
	flags.StringVar(&filter.Keyword, "keyword", "", "only turns that hold this text")
	flags.StringVar(&from, "from", "", "the earliest start, as YYYY-MM-DD or 'YYYY-MM-DD HH:MM'")
	flags.StringVar(&to, "to", "", "the latest start, inclusive")
	flags.BoolVar(&filter.Background, "background", false, "also list background work, such as recaps")
	flags.Int64Var((*int64)(&filter.Before), "before", 0, "only turns before this id, for the next page")
	flags.IntVar(&limit, "limit", 20, "how many to list")
	return cmd
}

func parseState(name string) (store.TaskState, error) {
	states := agent.TraceStates()
	state := store.TaskState(strings.ToLower(name))
	if name != "" && !slices.Contains(states, state) {
		return "", fmt.Errorf("--status %q is none of %v", name, states)
	}
	return state, nil
}

func parseMoment(flag, value string) (start, end store.Instant, err error) {
	if start, end, err = usage.ParseMoment(value, time.Local); err != nil {
		err = fmt.Errorf("%s %w", flag, err)
	}
	return start, end, err
}

func milliseconds(n int64) time.Duration { return time.Duration(n) * time.Millisecond }

func printTraces(to io.Writer, traces []agent.TraceSummary) error {
	table := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tSTARTED\tSTATUS\tAGENT\tCHAT\tPERSON\tTOKENS\tTOOK\tREQUEST")
	for _, t := range traces {
		fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%s\t%s\t%d\t%s\t%s\n", t.ID, t.Started.Format(time.DateTime), t.Status, cell(t.Agent, 80), cell(t.Chat, 80),
			cell(string(t.Person), 80), t.InputTokens+t.OutputTokens, milliseconds(t.DurationMS), cell(cmp.Or(t.Request, "("+string(t.Kind)+")"), 50))
	}
	return table.Flush()
}

func traceShowCommand() *cobra.Command {
	var call int
	cmd := &cobra.Command{
		Use:   "show ID",
		Short: "Show a turn's timeline and model calls; as JSON, with every text in full",
		Args:  cobra.ExactArgs(1),
		RunE: inDataDir(func(cmd *cobra.Command, dir string) error {
			id, _ := strconv.ParseInt(cmd.Flags().Arg(0), 10, 64) // zero names none
			var trace *agent.Trace
			err := viewTraces(dir, func(traces agent.Traces) (err error) {
				trace, err = traces.Get(store.TaskID(id))
				return err
			})
			switch one := cmd.Flags().Changed("call"); {
			case err != nil:
				return err
			case trace == nil:
				return fmt.Errorf("there is no trace %q: `clawgate trace list` shows the ids", cmd.Flags().Arg(0))
			case one && (call < 1 || call > len(trace.Calls)):
				return fmt.Errorf("there is no call %d: trace %d holds %d", call, id, len(trace.Calls))
			case one:
				return report(cmd, trace.Calls[call-1], printCall)
			}
			return report(cmd, trace, printTrace)
		}),
	}
	cmd.Flags().IntVar(&call, "call", 0, "print the request and the response of this model call")
	return withJSON(cmd)
}

func printTrace(to io.Writer, trace *agent.Trace) error {
	if err := printTraces(to, []agent.TraceSummary{trace.Summary}); err != nil {
		return err
	}
	table := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nAFTER\tEVENT\tNAME\tTEXT")
	for _, e := range trace.Timeline {
		if e.Child != 0 {
			e.Text += fmt.Sprint(", trace ", e.Child)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", e.At.Sub(trace.Summary.Started), e.Kind, cell(e.Name, 40), cell(e.Text, 300))
	}
	fmt.Fprintln(table, "\nCALL\tPURPOSE\tMODEL\tSTATUS\tINPUT\tOUTPUT\tTOOK\tERROR")
	for i, c := range trace.Calls {
		fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%d\t%d\t%s\t%s\n", i+1, c.Purpose, cell(c.Model, 80), c.Status, c.InputTokens, c.OutputTokens, milliseconds(c.DurationMS), cell(c.Error, 300))
	}
	return table.Flush()
}

func printCall(to io.Writer, call agent.ModelCall) error {
	section := func(title, body string) {
		if body != "" {
			fmt.Fprintf(to, "── %s\n%s\n\n", title, text.Visible(body))
		}
	}
	message := func(title string, m agent.TracedMessage) {
		section(title+" thinks", m.Reasoning)
		section(title, m.Text)
		for _, c := range m.Calls {
			section(title+" calls", c.Name+" "+c.Arguments)
		}
	}
	section("call", fmt.Sprintf("%s, %s, %s", call.Purpose, call.Model, call.Status))
	for _, m := range call.Request {
		message(string(m.Role), m)
	}
	if call.Response != nil {
		message("response", *call.Response)
	}
	section("error", call.Error)
	return nil
}

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/clawgate/clawgate/internal/text"
)

const (
	// doctorPatience is for a check that has no shorter deadline of its own, or does not keep it.
	doctorPatience = 2 * time.Minute
	// slowCheck is how long the terminal stays silent.
	slowCheck = 3 * time.Second
)

// A verdict is how a check came out.
type verdict string

const (
	passed  verdict = "ok"
	doubted verdict = "warning"
	failed  verdict = "failed"
	skipped verdict = "skipped"
)

// A finding is one line of the doctor's report. The detail of a warning or a failure names its remedy.
type finding struct {
	Check   string  `json:"check"`
	Verdict verdict `json:"verdict"`
	Detail  string  `json:"detail"`
}

func found(v verdict, format string, args ...any) []finding {
	return []finding{{Verdict: v, Detail: fmt.Sprintf(format, args...)}}
}

// A check's findings take its name, unless they have their own.
type check struct {
	name string
	run  func(context.Context) []finding
}

type diagnosis struct {
	// OK is false if any check has failed.
	OK       bool      `json:"ok"`
	Findings []finding `json:"findings"`
}

func doctorCommand() *cobra.Command {
	return withJSON(&cobra.Command{
		Use:   "doctor",
		Short: "Check everything that a gateway needs, and say how to mend what is wrong",
		Long: "Check the settings, the files, the database, the disk, each model and channel, MCP servers, voice\n" +
			"and confinement. It changes nothing, and does not disturb a gateway that is running.\n" +
			"Each chat model is asked two short questions. It exits with 1 if a check fails.",
		Args: cobra.NoArgs,
		RunE: inDataDir(func(cmd *cobra.Command, dir string) error {
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			p := admitPatient(ctx, dir)
			result := diagnosis{Findings: runChecks(ctx, p.checks())}
			if ctx.Err() != nil {
				return errors.New("interrupted")
			}
			for i, f := range result.Findings {
				result.Findings[i].Detail = p.config.Masker().Hide(f.Detail)
			}
			result.OK = !slices.ContainsFunc(result.Findings, func(f finding) bool { return f.Verdict == failed })
			if err := report(cmd, result, printDiagnosis); err != nil || result.OK {
				return err
			}
			return errReported
		}),
	})
}

// runChecks runs all side by side, and returns their findings in order.
func runChecks(ctx context.Context, checks []check) (findings []finding) {
	ctx, cancel := context.WithTimeout(ctx, doctorPatience)
	defer cancel()
	results := make([]chan []finding, len(checks))
	for i, c := range checks {
		results[i] = make(chan []finding, 1)
		go func() { results[i] <- c.run(ctx) }()
	}
	for i, c := range checks {
		for _, f := range awaitCheck(ctx, c.name, results[i]) {
			f.Check = strings.TrimSpace(c.name + " " + f.Check)
			findings = append(findings, f)
		}
	}
	return findings
}

func awaitCheck(ctx context.Context, name string, result <-chan []finding) []finding {
	for slow := time.After(slowCheck); ; {
		select {
		case findings := <-result:
			return findings
		case <-slow:
			if isTerminal(os.Stderr) {
				remark("Waiting for %s ...", name)
			}
		case <-ctx.Done():
			select {
			case findings := <-result:
				return findings
			case <-time.After(time.Second): // in which it can end the programs that it has started
				return found(failed, "the check did not end within %v: see whether the machine or its disk is overloaded, and run the doctor again", doctorPatience)
			}
		}
	}
}

func printDiagnosis(to io.Writer, d diagnosis) error {
	table, counts := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0), map[verdict]int{}
	for _, f := range d.Findings {
		shown := string(f.Verdict)
		if counts[f.Verdict]++; f.Verdict == failed {
			shown = strings.ToUpper(shown)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", shown, cell(f.Check, 60), text.Visible(strings.Join(strings.Fields(f.Detail), " ")))
	}
	fmt.Fprintf(table, "\nFailed: %d. Warnings: %d.\n", counts[failed], counts[doubted])
	return table.Flush()
}

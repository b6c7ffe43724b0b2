package skills

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// What an item may answer with.
const (
	OutputJSON     = "json_object"
	OutputText     = "text"
	OutputMarkdown = "markdown"
	OutputFile     = "file_path"
)

// Where an item's result is kept.
const (
	SinkReference = "context_ref"
	SinkFile      = "item_file"
	SinkBoth      = "both"
)

// The formats of the aggregate.
const (
	AggregateLines    = "jsonl"
	AggregateArray    = "json_array"
	AggregateMarkdown = "markdown"
	AggregateNone     = "none"
)

// maxParallelism stays below the number of requests that one person may have open.
const maxParallelism = 16

// A Runner is what a skill declares for the managed runner.
type Runner struct {
	Output, ResultSink string
	// AggregateSink is empty if the skill leaves it to the call.
	AggregateSink string
	// ItemPath and AggregatePath are templates.
	ItemPath, AggregatePath string
	Parallelism             int
	ItemLoop, Finalize      string
	// Gaps say what is missing or wrong. With any, the skill loads but no batch starts.
	Gaps []string
}

func runnerOf(s settings) *Runner {
	if fold(s.text("mode")) != "runner" {
		return nil
	}
	r := &Runner{
		ItemPath: s.text("itemResultPathTemplate"), AggregatePath: s.text("aggregatePathTemplate"),
		ItemLoop: s.text("Item Loop"), Finalize: s.text("Finalize"),
	}
	need := func(holds bool, gap string) {
		if !holds {
			r.Gaps = append(r.Gaps, gap)
		}
	}
	choice := func(key string, required bool, choices ...string) string {
		i := slices.IndexFunc(choices, func(c string) bool { return fold(c) == fold(s.text(key)) })
		if i >= 0 {
			return choices[i]
		}
		need(!required && s.text(key) == "", fmt.Sprintf("%s must be one of %s", key, strings.Join(choices, ", ")))
		return ""
	}
	need(s.tools() != nil, "allowedTools is missing: list the tools that an item may use, or give []")
	need(r.ItemLoop != "", "there is no section Item Loop, with the instructions for one item")
	r.Output = choice("itemOutput", true, OutputJSON, OutputText, OutputMarkdown, OutputFile)
	r.AggregateSink = choice("aggregateSink", false, AggregateLines, AggregateArray, AggregateMarkdown, AggregateNone)
	r.ResultSink = choice("resultSink", false, SinkReference, SinkFile, SinkBoth)
	if r.ItemPath == "" {
		need(r.ResultSink == "" || r.ResultSink == SinkReference, "resultSink "+r.ResultSink+" needs an itemResultPathTemplate")
		r.ResultSink = SinkReference
	}
	r.ResultSink = cmp.Or(r.ResultSink, SinkBoth)
	r.Parallelism, _ = strconv.Atoi(cmp.Or(s.text("parallelism"), "1")) // zero if it is no number
	need(1 <= r.Parallelism && r.Parallelism <= maxParallelism, fmt.Sprintf("parallelism must be a number from 1 to %d", maxParallelism))
	return r
}

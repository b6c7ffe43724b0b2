// Package batch sees a job of many items through. A manifest is the job's ledger.
// In a direct job the model works through it. In a managed one a coordinator does:
// a child of the turn that gives each item to a child of its own, with a fresh context.
//
// The coordinator is a function of the stored rows, and its cost for an item does
// not depend on how many there are. Files are derived from the store, never the other way.
package batch

import (
	"context"
	_ "embed"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/agent/skills"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
)

// coordinating is the kind of the task that runs a manifest's items.
const coordinating store.TaskKind = "batch"

//go:embed manifest.md
var description string

// Config is what batches need of the gateway.
type Config struct {
	Store  *store.Store
	Skills *skills.Library
	// Tools returns all the gateway's own.
	Tools func() []*tools.Tool
}

// Feature returns the manifest tool and the runner.
func Feature(c Config) agent.Feature {
	// The tool changes nothing outside the transaction that stores its result.
	tool := tools.Tool{Name: "manifest", Description: description, Reach: tools.Local, Replayable: true}
	return agent.Feature{
		Tools:   []*tools.Tool{tools.New(tool, arguments{Limit: 10}, c.handle)},
		Workers: map[store.TaskKind]func(context.Context, agent.Job) error{coordinating: c.coordinate},
		Verify:  verifyOutput,
	}
}

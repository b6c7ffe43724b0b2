// Package settings is the console's pages for what config.json holds, and for the gateway's status.
package settings

import (
	"context"
	"embed"
	"encoding/json"
	"net/http"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/clawgate/clawgate/agent/voice"
	"github.com/clawgate/clawgate/console/web"
	"github.com/clawgate/clawgate/tools/mcp"
)

//go:embed files
var files embed.FS

// A Change gives the setting at Key a value, or with none removes it. Text that is just as it was shown keeps its secret.
type Change struct {
	Key   []string
	Value json.RawMessage
}

// A Gateway is what the pages need of the wiring. Its errors hold no secret, and are worded for the operator.
// The methods that take changes to try use the settings as those would leave them, and save nothing.
type Gateway interface {
	// Written returns the whole file as JSON's maps and lists, with its secrets masked.
	Written() (map[string]any, error)
	Schema() (*jsonschema.Schema, error)
	// Edit changes the file and the settings in force, or neither.
	Edit(changes []Change) error

	// Status returns what `clawgate status` prints, which only a template reads.
	Status() (any, error)
	// ChannelProblems has an entry for each channel that is on, which is empty if it is up.
	ChannelProblems() map[string]string
	// UsersOf returns the agents that name a model.
	UsersOf(model string) []string
	Hub() *mcp.Hub
	// Voice is nil unless a speech server is set up.
	Voice() *voice.Client

	TryModel(ctx context.Context, name string, changes []Change) (summary string, _ error)
	ListModels(ctx context.Context, name string, changes []Change) ([]string, error)
	TryChannel(ctx context.Context, name string, changes []Change) (summary string, warnings []string, _ error)
	TryServers(changes []Change) ([]mcp.Server, error)
	TryVoice(changes []Change) (*voice.Client, error)
}

type pages struct {
	gateway Gateway
	schema  func() (*jsonschema.Schema, error)
}

// Area returns the pages.
func Area(g Gateway) web.Area {
	p := pages{g, sync.OnceValues(g.Schema)}
	return web.Area{Files: files, Routes: []web.Route{
		{Pattern: "GET /status", Serve: func(r *web.Request) error { return r.Page(r.Say("Status"), "status", nil) }},
		{Pattern: "GET /status/report", Serve: p.status("report")},
		{Pattern: "GET /status/next", Serve: p.status("next-steps")},

		{Pattern: "GET /models", Serve: p.with(models)},
		{Pattern: "GET /models/edit", Serve: p.with(editModel)},
		{Pattern: "POST /models/save", Serve: p.with(saveModel)},
		{Pattern: "POST /models/test", Serve: p.with(testModel)},
		{Pattern: "POST /models/offered", Serve: p.with(offeredModels)},
		{Pattern: "POST /models/defaults", Serve: func(r *web.Request) error { return r.JSON(modelDefaults(r.Field)) }},
		{Pattern: "POST /models/delete", Serve: p.with(deleteModel)},

		{Pattern: "GET /channels", Serve: p.with(channels)},
		{Pattern: "GET /channels/{name}", Serve: p.with(editChannel)},
		{Pattern: "POST /channels/{name}", Serve: p.with(saveChannel)},
		{Pattern: "POST /channels/{name}/test", Serve: p.with(testChannel)},
		{Pattern: "POST /channels/{name}/delete", Serve: p.with(deleteChannel)},

		{Pattern: "GET /mcp", Serve: p.with(servers)},
		{Pattern: "GET /mcp/edit", Serve: p.with(editServer)},
		{Pattern: "POST /mcp/save", Serve: p.with(saveServer)},
		{Pattern: "POST /mcp/test", Serve: p.with(testServer)},
		{Pattern: "POST /mcp/paste", Serve: p.with(pasteServers)},
		{Pattern: "POST /mcp/refresh", Serve: p.with(refreshServer)},
		{Pattern: "POST /mcp/switch", Serve: p.with(switchServer)},
		{Pattern: "POST /mcp/delete", Serve: p.with(deleteServer)},

		{Pattern: "GET /voice", Serve: p.with(editVoice)},
		{Pattern: "GET /voice/state", Serve: func(r *web.Request) error { return voiceState(r, g.Voice()) }},
		{Pattern: "POST /voice", Serve: p.with(saveVoice)},
		{Pattern: "POST /voice/test", Serve: p.with(testVoice)},
		{Pattern: "POST /voice/delete", Serve: p.with(deleteVoice)},

		{Pattern: "GET /settings", Serve: p.with(general)},
		{Pattern: "POST /settings/{section}", Serve: p.with(saveSection)},
	}}
}

// A visit is a request, with the settings as they are written now.
type visit struct {
	*web.Request
	gateway Gateway
	written map[string]any
	schema  *jsonschema.Schema
}

func (p pages) with(serve func(visit) error) func(*web.Request) error {
	return func(r *web.Request) error {
		schema, err := p.schema()
		if err != nil {
			return err
		}
		written, err := p.gateway.Written()
		if err != nil {
			return web.Refuse(http.StatusConflict, r.Say("The settings file cannot be read. Mend it first: %s", err))
		}
		return serve(visit{r, p.gateway, written, schema})
	}
}

// status serves what a template makes of the gateway's status.
func (p pages) status(template string) func(*web.Request) error {
	return func(r *web.Request) error {
		status, err := p.gateway.Status()
		if err != nil {
			return err
		}
		return r.Fragment(template, status)
	}
}

// at returns what is written at a key, or nil.
func (v visit) at(key ...string) any {
	var node any = v.written
	for _, name := range key {
		object, _ := node.(map[string]any)
		node = object[name]
	}
	return node
}

func (v visit) object(key ...string) map[string]any {
	object, _ := v.at(key...).(map[string]any)
	return object
}

// save stores what was changed in a form, and leads to a page.
func (v visit) save(f form, then string) error {
	changes, err := v.changes(f)
	if err != nil {
		return err
	}
	if err := v.gateway.Edit(changes); err != nil {
		return v.blame(f, err)
	}
	return v.Redirect(then, v.Say("Saved. It is in force now."))
}

// remove deletes an entry once the person has said yes to a question.
func (v visit) remove(key []string, question, then string) error {
	if v.at(key...) == nil {
		return v.NotFound()
	}
	if err := v.Confirm(question, v.Say("Remove")); err != nil {
		return err
	}
	if err := v.gateway.Edit([]Change{{Key: key}}); err != nil {
		return web.Invalid("", err.Error())
	}
	if v.written, _ = v.gateway.Written(); v.at(key...) != nil {
		return v.Redirect(then, v.Say("It is still there, because the gateway's environment variables set it up."))
	}
	return v.Redirect(then, v.Say("Removed."))
}

// A finding is the outcome of a live test.
type finding struct {
	Summary  string
	Warnings []string
	Problem  error
}

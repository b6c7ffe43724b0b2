// Package agents is the console's pages for agents, their skills, and the policies that guard their tools.
package agents

import (
	"embed"

	"github.com/clawgate/clawgate/agent/roster"
	"github.com/clawgate/clawgate/agent/skills"
	"github.com/clawgate/clawgate/console/web"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/policy"
)

//go:embed files
var files embed.FS

// Config is what the pages work on. Its functions return what the settings in force have built.
type Config struct {
	Store  *store.Store
	Roster func() *roster.Roster
	// Tools returns the gateway's own, and Foreign those of the MCP servers.
	Tools   func() ([]*tools.Tool, error)
	Foreign func() []*tools.Tool
	// Avatars is the folder of the agents' pictures.
	Avatars string

	Skills *skills.Library
	// Packages holds the uploaded skills, of which no agent knows until they are deployed.
	Packages skills.Shelf
	Policies policy.Folder
}

// Area returns the pages.
func Area(c Config) web.Area {
	const formOverhead = 64 << 10
	return web.Area{Files: files, Funcs: map[string]any{"initial": initial, "hasPicture": hasPicture}, Routes: []web.Route{
		{Pattern: "GET /agents", Serve: c.agents},
		{Pattern: "GET /agents/new", Serve: c.newAgent},
		{Pattern: "POST /agents", Serve: c.createAgent},
		{Pattern: "GET /agents/{name}/edit", Serve: c.editAgent},
		{Pattern: "POST /agents/{name}/edit", Serve: c.updateAgent},
		{Pattern: "POST /agents/{name}/state", Serve: c.changeState},
		{Pattern: "GET /agents/{name}/avatar", Serve: c.avatar},
		{Pattern: "POST /agents/{name}/avatar", Serve: c.uploadAvatar, MaxBody: maxAvatar},
		{Pattern: "POST /agents/{name}/avatar/delete", Serve: c.deleteAvatar},

		{Pattern: "GET /skills", Serve: c.skills},
		{Pattern: "GET /skills/show", Serve: c.showSkill},
		{Pattern: "POST /skills/remove", Serve: c.removeSkill},
		{Pattern: "POST /skills/packages", Serve: c.uploadPackage, MaxBody: maxPackage + formOverhead},
		{Pattern: "POST /skills/packages/deploy", Serve: c.deployPackage},
		{Pattern: "POST /skills/packages/delete", Serve: c.deletePackage},

		{Pattern: "GET /policies", Serve: c.policies},
		{Pattern: "GET /policies/edit", Serve: c.editPolicy},
		{Pattern: "POST /policies/save", Serve: c.savePolicy},
		{Pattern: "POST /policies/delete", Serve: c.deletePolicy},
	}}
}

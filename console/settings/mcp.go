package settings

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/console/web"
	"github.com/clawgate/clawgate/internal/locale"
	"github.com/clawgate/clawgate/internal/strictjson"
	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/mcp"
)

// serverKey looks under both names that the block of servers may have.
func (v visit) serverKey(name string) []string {
	if v.at("servers", name) != nil {
		return []string{"servers", name}
	}
	return []string{"mcpServers", name}
}

func (v visit) hasServer(name string) bool { return v.at(v.serverKey(name)...) != nil }

func (v visit) serverForm(name string) form {
	const program, address = "program", "address"
	return form{key: v.serverKey(name), fields: []field{
		{name: "description", label: locale.Phrase("Description")},
		{name: "command", label: locale.Phrase("Command"), hint: locale.Phrase("It runs on this machine, with the gateway's rights."), usual: "npx", when: program},
		{name: "cwd", label: locale.Phrase("Working folder"), when: program},
		{name: "args", label: locale.Phrase("Arguments"), hint: locale.Phrase("One on each line."), traits: verbatim, when: program},
		{name: "env", label: locale.Phrase("Environment"), usual: "API_KEY=${MY_KEY}", when: program},
		{name: "url", label: locale.Phrase("Address"), usual: "https://example.com/mcp", when: address, traits: recipient},
		{name: "httpUrl", traits: recipient | ifSet, when: address},
		{name: "serverUrl", traits: recipient | ifSet, when: address},
		{name: "headers", label: locale.Phrase("Headers"), usual: "Authorization=Bearer …", when: address},
		{name: "chats", label: locale.Phrase("Only in these chats"), hint: locale.Phrase("Its credentials serve everyone who may use it. Empty means all chats."), usual: "telegram:123456789"},
		{name: "disabled", label: locale.Phrase("Disabled")},
		{name: "enabled", traits: ifSet | onByDefault},
		{name: "type", label: locale.Phrase("Transport"), choices: []string{"", string(mcp.Stdio), string(mcp.HTTP), string(mcp.SSE)}, traits: advanced},
		{name: "transport", traits: advanced | ifSet},
		{name: "timeout", label: locale.Phrase("Timeout, in seconds"), usual: "30", traits: advanced},
		{name: "includeTools", label: locale.Phrase("Only these tools"), traits: advanced},
		{name: "excludeTools", label: locale.Phrase("Not these tools"), traits: advanced},
		{name: "disabledTools", traits: advanced | ifSet},
	}}
}

type server struct {
	mcp.Status
	Description any
	Offers      []*tools.Tool
}

func servers(v visit) error {
	var all []server
	hub := v.gateway.Hub()
	for _, status := range hub.Status() {
		all = append(all, server{status, v.object(v.serverKey(status.Name)...)["description"], hub.ToolsOf(status.Name)})
	}
	if v.Scripted() {
		return v.Fragment("server-cards", all)
	}
	return v.Page("MCP", "servers", all)
}

func editServer(v visit) error {
	name := v.FormValue("name")
	if name != "" && !v.hasServer(name) {
		return v.NotFound()
	}
	entry := v.object(v.serverKey(name)...)
	return v.Page("MCP", "server", map[string]any{"Name": name, "Remote": name != "" && entry["command"] == nil, "Sheet": v.sheet(v.serverForm(name))})
}

func saveServer(v visit) error {
	name, err := v.entryName(v.hasServer)
	if err != nil {
		return err
	}
	return v.save(v.serverForm(name), "/mcp")
}

// switched returns the changes that turn a server on or off, however its entry spelt that.
func (v visit) switched(name string, on bool) []Change {
	key := v.serverKey(name)
	changes := []Change{{Key: append(slices.Clip(key), "enabled")}, {Key: append(slices.Clip(key), "disabled")}}
	if !on {
		changes[1].Value = json.RawMessage("true")
	}
	return changes
}

func testServer(v visit) error {
	name, err := v.entryName(v.hasServer)
	if err != nil {
		return err
	}
	f := v.serverForm(name)
	changes, err := v.changes(f)
	if err != nil {
		return err
	}
	all, err := v.gateway.TryServers(append(changes, v.switched(name, true)...))
	if err != nil {
		return v.blame(f, err)
	}
	var result finding
	err = mcp.Try(v.Context(), all, name, func(hub *mcp.Hub) error {
		statuses := slices.DeleteFunc(hub.Status(), func(s mcp.Status) bool { return s.Name != name })
		if len(statuses) == 0 { // it has just been removed
			return v.NotFound()
		}
		status := statuses[0]
		var names []string
		for _, tool := range hub.ToolsOf(name) {
			names = append(names, tool.Name)
		}
		result = finding{Summary: v.Say("Tools: %d", len(names)) + "\n" + strings.Join(names, ", "), Warnings: status.Warnings}
		if status.State != mcp.Connected {
			result.Problem = errors.New(status.Reason)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return v.Fragment("finding", result)
}

// pasteServers adds those of a block as other clients write it: a whole file, its "mcpServers" member, or that member's value.
func pasteServers(v visit) error {
	pasted := strings.TrimSuffix(v.Field("block"), ",")
	if strings.HasPrefix(pasted, `"`) {
		pasted = "{" + pasted + "}"
	}
	var block map[string]json.RawMessage
	err := strictjson.Decode([]byte(pasted), &block)
	for _, name := range []string{"mcp", "mcpServers", "servers"} {
		if inner := block[name]; err == nil && inner != nil {
			block = nil
			err = strictjson.Decode(inner, &block)
		}
	}
	if err != nil {
		return web.Invalid("block", err.Error())
	}
	var changes []Change
	var replaced []string
	for _, name := range slices.Sorted(maps.Keys(block)) {
		if name == "" || block[name][0] != '{' {
			changes = nil
			break
		}
		if changes = append(changes, Change{v.serverKey(name), block[name]}); v.hasServer(name) {
			replaced, changes = append(replaced, name), append(changes, v.limitsKept(name, block[name])...)
		}
	}
	if len(changes) == 0 {
		return web.Invalid("block", v.Say("This names no server. Each stands under its name, as in the example."))
	}
	if len(replaced) > 0 {
		if err := v.Confirm(v.Say("These are there already: %s. Replace them?", strings.Join(replaced, ", ")), v.Say("Replace")); err != nil {
			return err
		}
	}
	if err := v.gateway.Edit(changes); err != nil {
		return web.Invalid("block", err.Error())
	}
	return v.Redirect("/mcp", v.Say("Saved. It is in force now."))
}

// limitsKept returns the changes that keep a replaced server to its chats and its tools.
// A block from a README knows nothing of those, and must not open the server to everyone.
func (v visit) limitsKept(name string, pasted json.RawMessage) (changes []Change) {
	var given map[string]any
	_ = json.Unmarshal(pasted, &given) // it is an object
	for _, limit := range []string{"chats", "includeTools", "excludeTools", "disabledTools"} {
		key := append(v.serverKey(name), limit)
		if _, replaced := given[limit]; !replaced && v.at(key...) != nil {
			value, _ := json.Marshal(v.at(key...)) // it was read from JSON
			changes = append(changes, Change{key, value})
		}
	}
	return changes
}

func refreshServer(v visit) error {
	if !v.gateway.Hub().Refresh(v.Context(), v.PostFormValue("entry")) {
		return v.NotFound()
	}
	return v.Redirect("/mcp", "")
}

func switchServer(v visit) error {
	name := v.PostFormValue("entry")
	if !v.hasServer(name) {
		return v.NotFound()
	}
	if err := v.gateway.Edit(v.switched(name, v.Field("on") != "")); err != nil {
		return web.Invalid("", err.Error())
	}
	return v.Redirect("/mcp", "")
}

func deleteServer(v visit) error {
	name := v.PostFormValue("entry")
	return v.remove(v.serverKey(name), v.Say("Remove the server %s?", name), "/mcp")
}

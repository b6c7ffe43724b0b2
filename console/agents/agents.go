package agents

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/clawgate/clawgate/agent/roster"
	"github.com/clawgate/clawgate/console/web"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools/policy"
)

const toolsField = "allowed_tools"

func (c Config) living() []store.Agent {
	return slices.DeleteFunc(c.Roster().All(), func(a store.Agent) bool { return a.Deleted })
}

func (c Config) agent(r *web.Request) (store.Agent, error) {
	if a, ok := c.Roster().Agent(r.PathValue("name")); ok {
		return a, nil
	}
	return store.Agent{}, r.NotFound()
}

func (c Config) agents(r *web.Request) error {
	var page struct{ Own, Roles, Deleted []store.Agent }
	for _, a := range c.Roster().All() {
		switch {
		case a.Deleted:
			page.Deleted = append(page.Deleted, a)
		case a.Role:
			page.Roles = append(page.Roles, a)
		default:
			page.Own = append(page.Own, a)
		}
	}
	return r.Page(r.Say("Agents"), "agents", page)
}

// shown returns an agent's fields as its form holds them, where an empty control means none or the default.
func shown(a store.Agent) map[string]string {
	values := roster.Fields(a)
	for name, value := range values {
		if (value == "none" || value == "default" || value == "false") && name != "description" {
			values[name] = ""
		}
	}
	if hasPicture(a) {
		values["avatar"] = ""
	}
	return values
}

type toolChoice struct {
	Entry, About string
	Chosen       bool
}

// toolChoices returns the gateway's tools, and those of servers with whatever else an agent's list names.
func (c Config) toolChoices(a store.Agent) (own, foreign []toolChoice, _ error) {
	known, err := c.Tools()
	offered := map[string]bool{}
	offer := func(to *[]toolChoice, entry, about string) {
		if key := strings.ToLower(entry); !offered[key] {
			offered[key] = true
			*to = append(*to, toolChoice{entry, text.Excerpt(about, 200), slices.Contains(a.Tools, key)})
		}
	}
	for _, tool := range known {
		if !tool.Hidden && !tool.Inherent && !roster.ComesWithAnyList(tool.Name) {
			offer(&own, tool.Name, tool.Description)
		}
	}
	for _, tool := range c.Foreign() {
		server, _, _ := strings.Cut(tool.Name, "__")
		offer(&foreign, server+"__*", "")
		offer(&foreign, tool.Name, tool.Description)
	}
	for _, entry := range a.Tools {
		if strings.Contains(entry, "__") {
			offer(&foreign, entry, "")
		} else {
			offer(&own, entry, "")
		}
	}
	slices.SortFunc(own, func(a, b toolChoice) int { return strings.Compare(a.Entry, b.Entry) })
	return own, foreign, err
}

func (c Config) newAgent(r *web.Request) error { return c.agentForm(r, store.Agent{}) }

func (c Config) editAgent(r *web.Request) error {
	a, err := c.agent(r)
	if err != nil {
		return err
	}
	return c.agentForm(r, a)
}

func (c Config) agentForm(r *web.Request, a store.Agent) error {
	own, foreign, err := c.toolChoices(a)
	if err != nil {
		return err
	}
	custom, err := c.Policies.Names()
	if err != nil {
		return err
	}
	policies := []string{string(policy.Workspace), string(policy.Manual)}
	for _, name := range custom {
		policies = append(policies, string(name))
	}
	with := func(choices []string, current string) []string { // which may have been removed since
		if current == "" || slices.Contains(choices, current) {
			return choices
		}
		return append(slices.Clip(choices), current)
	}
	known := c.Roster().Config()
	return r.Page(r.Say("Agents"), "agent", map[string]any{
		"Agent": a, "Values": shown(a), "Own": own, "Foreign": foreign, "Policies": with(policies, a.Policy),
		"Models": with(known.Models, a.Model), "Auxiliaries": with(known.Models, a.Auxiliary), "Embedders": with(known.Embedders, a.Embedding),
	})
}

// changedFields returns those that differ from what the form first showed, so that it undoes no change made meanwhile.
func changedFields(r *web.Request) map[string]string {
	values := map[string]string{}
	for name, blank := range roster.Fields(store.Agent{}) {
		typed := r.Field(name)
		if name == toolsField {
			if typed = r.Field("tools"); typed != "*" {
				typed = strings.Join(r.PostForm[name], ", ")
			}
		}
		switch {
		case typed == r.Field("was."+name):
		case blank == "false":
			values[name] = strconv.FormatBool(typed != "")
		default:
			values[name] = typed
		}
	}
	return values
}

// change applies one, and puts a refusal beside the field that it names.
func (c Config) change(r *web.Request, action, name string, values map[string]string) (_ store.Agent, warning string, _ error) {
	a, warning, err := c.Roster().Change(c.Store, action, name, values)
	if _, refused := errors.AsType[roster.Refusal](err); !refused {
		return a, strings.ReplaceAll(text.Unescape(warning), "`", ""), err
	}
	field, _, _ := strings.Cut(err.Error(), " ")
	if _, ok := values[field]; !ok || r.PostForm[field] == nil {
		field = ""
	}
	return a, "", web.Invalid(field, err.Error())
}

func (c Config) createAgent(r *web.Request) error {
	name, err := r.Required("name", 40)
	if err != nil {
		return err
	}
	return c.saveAgent(r, "create", name)
}

func (c Config) updateAgent(r *web.Request) error {
	a, err := c.agent(r)
	if err != nil {
		return err
	}
	return c.saveAgent(r, "update", a.Name)
}

func (c Config) saveAgent(r *web.Request, action, name string) error {
	_, warning, err := c.change(r, action, name, changedFields(r))
	if err != nil {
		return err
	}
	return r.Redirect("/agents", strings.TrimSpace(r.Say("Saved.")+" "+warning))
}

func (c Config) changeState(r *web.Request) error {
	name, action := r.PathValue("name"), r.Field("action")
	if !slices.Contains([]string{"disable", "activate", "delete"}, action) || !slices.ContainsFunc(c.Roster().All(), func(a store.Agent) bool { return a.Name == name }) {
		return r.NotFound()
	}
	if action == "delete" {
		if err := r.Confirm(r.Say("Delete the agent %s? Its files and conversations stay, and it can be restored.", name), r.Say("Delete")); err != nil {
			return err
		}
	}
	if _, _, err := c.change(r, action, name, nil); err != nil {
		return err
	}
	return r.Redirect("/agents", r.Say("Saved."))
}

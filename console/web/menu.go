package web

import (
	"slices"
	"strings"
)

type menuGroup struct {
	Name    string
	Entries []menuEntry
}

type menuEntry struct {
	Path, Label string
	Current     bool
	Badge       int
}

// Icon is named after the path.
func (e menuEntry) Icon() string { return e.Path[1:] }

// menu returns the navigation. An entry shows once an area has a route "GET /PATH".
func (r *Request) menu() []menuGroup {
	entry := func(path, label string) menuEntry {
		return menuEntry{Path: path, Label: label, Current: r.URL.Path == path || strings.HasPrefix(r.URL.Path, path+"/")}
	}
	inbox := entry("/inbox", r.Say("Inbox"))
	if waiting := r.site.config.Waiting; waiting != nil {
		inbox.Badge, _ = waiting() // a page is worth showing without it
	}
	groups := []menuGroup{
		{"", []menuEntry{entry("/chat", r.Say("Chat")), inbox}},
		{r.Say("Set up"), []menuEntry{
			entry("/models", r.Say("Models")), entry("/agents", r.Say("Agents")), entry("/channels", r.Say("Channels")),
			entry("/people", r.Say("People")), entry("/skills", r.Say("Skills")), entry("/mcp", "MCP"),
			entry("/policies", r.Say("Policies")), entry("/voice", r.Say("Voice")), entry("/settings", r.Say("Settings")),
		}},
		{r.Say("Data"), []menuEntry{
			entry("/workspace", r.Say("Workspace")), entry("/memory", r.Say("Memory")), entry("/knowledge", r.Say("Knowledge")),
			entry("/experience", r.Say("Experience")), entry("/jobs", r.Say("Jobs")),
		}},
		{r.Say("Monitor"), []menuEntry{
			entry("/status", r.Say("Status")), entry("/usage", r.Say("Usage")), entry("/traces", r.Say("Traces")),
			entry("/deliveries", r.Say("Deliveries")),
		}},
	}
	for i := range groups {
		groups[i].Entries = slices.DeleteFunc(groups[i].Entries, func(e menuEntry) bool {
			return !slices.ContainsFunc(r.site.Routes(), func(route Route) bool { return route.Pattern == "GET "+e.Path })
		})
	}
	return slices.DeleteFunc(groups, func(g menuGroup) bool { return len(g.Entries) == 0 })
}

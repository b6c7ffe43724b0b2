package settings

import (
	"slices"

	"github.com/clawgate/clawgate/internal/locale"
)

// A section is one card of the general settings.
type section struct {
	ID, Title, About string
	Sheet            sheet
	form             form
}

func (v visit) sections() []section {
	return []section{
		{ID: "general", Title: v.Say("Chats"), About: v.Say("How the gateway itself behaves in chats."), form: form{only: true, fields: []field{
			{name: "language", label: locale.Phrase("Language of notices"), hint: locale.Phrase("The agent answers in each person's own language either way."), choices: []string{"", "en", "zh"}},
			{name: "messages.allow_to", label: locale.Phrase("Chats that any turn may write to"), hint: locale.Phrase("One on each line."), usual: "telegram:123456789"},
			{name: "experience.polish", label: locale.Phrase("Have a model polish the daily review")},
		}}},
		{ID: "limits", Title: v.Say("Limits"), About: v.Say("Caps are in tokens a day, and 0 means none."), form: form{key: []string{"limits"}, fields: []field{
			{name: "daily_tokens.member", label: locale.Phrase("Cap for each member"), usual: "2000000"},
			{name: "daily_tokens.members", label: locale.Phrase("Cap for all members together"), usual: "20000000"},
			{name: "daily_tokens.gateway", label: locale.Phrase("Cap for everyone, admins too"), usual: "0"},
			{name: "iterations", label: locale.Phrase("Model calls in one turn"), usual: "30"},
			{name: "parallel_tasks", label: locale.Phrase("Turns at once"), usual: "512", traits: advanced},
			{name: "daily_tokens.people", label: locale.Phrase("Caps for certain people"), usual: "telegram:123456789=500000", traits: advanced},
			{name: "daily_tokens.chats", label: locale.Phrase("Caps for certain chats"), usual: "telegram:-100123=500000", traits: advanced},
		}}},
		{ID: "web", Title: v.Say("Web search"), About: v.Say("DuckDuckGo needs no key. Brave and Tavily need one, and SearXNG needs its address."), form: form{key: []string{"web"}, fields: []field{
			{name: "search", label: locale.Phrase("Service"), choices: []string{"", "duckduckgo", "searxng", "brave", "tavily"}, traits: recipient},
			{name: "api_key", label: locale.Phrase("API key"), traits: hidden},
			{name: "base_url", label: locale.Phrase("Address"), traits: recipient},
			proxyField(),
			{name: "allow_private", label: locale.Phrase("Private hosts that may be fetched"), hint: locale.Phrase("One on each line."), traits: advanced},
			{name: "proxy_resolves", label: locale.Phrase("Let the proxy resolve names"), traits: advanced},
		}}},
		{ID: "commands", Title: v.Say("Commands"), About: v.Say("What a command gets beyond its chat's workspace."), form: form{key: []string{"commands"}, fields: []field{
			{name: "readable", label: locale.Phrase("Folders that it may read"), hint: locale.Phrase("One on each line."), usual: "/srv/notes", traits: verbatim},
			{name: "pass_env", label: locale.Phrase("Environment variables to pass on"), hint: locale.Phrase("One on each line."), usual: "GITHUB_TOKEN"},
		}}},
		{ID: "skills", Title: v.Say("Sources of skills"), About: v.Say("Where an agent searches for skills, and installs them from."), form: form{key: []string{"skills"}, fields: []field{
			{name: "registries", label: locale.Phrase("Registries"), hint: locale.Phrase("One on each line.")},
			{name: "github_url", label: locale.Phrase("GitHub, or its mirror"), usual: "https://github.com"},
			proxyField(),
		}}},
		{ID: "ports", Title: v.Say("Ports"), About: v.Say("An SSH tunnel is safer than opening the console to a network."), form: form{only: true, fields: []field{
			{name: "console.listen", label: locale.Phrase("The console listens at"), usual: "127.0.0.1:18791"},
			{name: "webhooks.listen", label: locale.Phrase("Webhooks arrive at"), usual: "127.0.0.1:18792"},
			{name: "console.hosts", label: locale.Phrase("Further names of the console"), hint: locale.Phrase("One on each line."), usual: "clawgate.example.com"},
		}}},
	}
}

func general(v visit) error {
	all := v.sections()
	for i := range all {
		all[i].Sheet = v.sheet(all[i].form)
	}
	return v.Page(v.Say("Settings"), "general", all)
}

func saveSection(v visit) error {
	all := v.sections()
	i := slices.IndexFunc(all, func(s section) bool { return s.ID == v.PathValue("section") })
	if i < 0 {
		return v.NotFound()
	}
	changes, err := v.changes(all[i].form)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(changes, func(c Change) bool { return c.Key[0] == "console" }) {
		if err := v.Confirm(v.Say("This changes where the console can be reached, and may lock you out of this page. Go on?"), v.Say("Save")); err != nil {
			return err
		}
	}
	if err := v.gateway.Edit(changes); err != nil {
		return v.blame(all[i].form, err)
	}
	// Only this card is shown anew, so that what was typed in the others stays.
	if v.written, err = v.gateway.Written(); err != nil {
		return err
	}
	all[i].Sheet = v.sheet(all[i].form)
	v.Notify(v.Say("Saved. It is in force now."))
	return v.Fragment("section", all[i])
}

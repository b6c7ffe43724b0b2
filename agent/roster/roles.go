package roster

import (
	"embed"
	"strings"

	"github.com/clawgate/clawgate/store"
)

// Each file is a role: lines of "key: value", an empty line, and its persona.
//
//go:embed roles/*.md
var roles embed.FS

// builtIn returns the default agent and the roles, as they are until someone changes them.
func builtIn() []store.Agent {
	all := []store.Agent{{Name: store.DefaultAgent, Description: "The default agent", Root: store.DefaultAgent, Chats: map[string]bool{everywhere: true}}}
	files, _ := roles.ReadDir("roles") // embedded
	for _, file := range files {
		data, _ := roles.ReadFile("roles/" + file.Name())
		head, persona, _ := strings.Cut(strings.ReplaceAll(string(data), "\r", ""), "\n\n")
		fields := map[string]string{}
		for line := range strings.SplitSeq(head, "\n") {
			key, value, _ := strings.Cut(line, ": ")
			fields[key] = value
		}
		role := store.Agent{
			Name: strings.TrimSuffix(file.Name(), ".md"), Description: fields["description"], Avatar: fields["avatar"],
			Persona: strings.TrimSpace(persona), Root: store.DefaultAgent, Role: true,
		}
		if fields["tools"] != "*" { // a short list needs no profiles
			role.Tools, role.OffersAll = strings.Fields(fields["tools"]), true
		}
		all = append(all, role)
	}
	return all
}

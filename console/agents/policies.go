package agents

import (
	"cmp"
	"errors"
	"strings"

	"github.com/clawgate/clawgate/console/web"
	"github.com/clawgate/clawgate/tools/policy"
)

// example is what a new policy starts from.
const example = `{
  "defaultDecision": "ask",
  "rules": [
    {
      "tools": ["*_file", "list_dir", "glob", "grep"],
      "paths": ["${workspace}/**"],
      "action": "allow"
    },
    {"tools": ["web_search"], "action": "allow"}
  ]
}`

type customPolicy struct {
	Name policy.Name
	// Broken is why it denies every call, and Doubt names a tool that there is not.
	Broken, Doubt  error
	AllowsCommands bool
	Users          string
}

func (c Config) describe(name policy.Name) (customPolicy, error) {
	p := customPolicy{Name: name}
	var users []string
	for _, a := range c.living() {
		if a.Policy == string(name) {
			users = append(users, a.Name)
		}
	}
	p.Users = strings.Join(users, ", ")
	known, err := c.Tools()
	if custom, broken := c.Policies.Load(name); broken != nil {
		p.Broken = broken
	} else {
		p.AllowsCommands, p.Doubt = custom.AllowsCommands(), cmp.Or(custom.CheckTools(known), custom.CheckForeign(c.Foreign()))
	}
	return p, err
}

func (c Config) policies(r *web.Request) error {
	names, err := c.Policies.Names()
	if err != nil {
		return err
	}
	all := make([]customPolicy, len(names))
	for i, name := range names {
		if all[i], err = c.describe(name); err != nil {
			return err
		}
	}
	return r.Page(r.Say("Policies"), "policies", all)
}

// existing returns the custom policy that a field names, with its text, which is empty if it cannot be read.
func (c Config) existing(r *web.Request, field string) (policy.Name, string, error) {
	name, ok := policy.ParseName(r.FormValue(field))
	if !ok || name.BuiltIn() {
		return "", "", r.NotFound()
	}
	written, err := c.Policies.Text(name)
	if errors.Is(err, policy.ErrMissing) {
		return "", "", r.NotFound()
	}
	return name, string(written), nil
}

func (c Config) editPolicy(r *web.Request) error {
	known, err := c.Tools()
	if err != nil {
		return err
	}
	page := map[string]any{"Text": example, "Tools": known, "Policy": customPolicy{}}
	if r.FormValue("name") != "" {
		name, written, err := c.existing(r, "name")
		if err != nil {
			return err
		}
		if page["Policy"], err = c.describe(name); err != nil {
			return err
		}
		page["Text"], page["Version"] = written, web.Version([]byte(written))
	}
	return r.Page(r.Say("Policies"), "policy", page)
}

func (c Config) savePolicy(r *web.Request) error {
	name, ok := policy.ParseName(r.Field("name"))
	switch {
	case !ok:
		return web.Invalid("name", r.Say("Use letters, digits, - and _."))
	case name.BuiltIn():
		return web.Invalid("name", r.Say("This name is taken."))
	}
	var doubts []string
	switch old, err := c.Policies.Text(name); {
	case errors.Is(err, policy.ErrMissing):
	case r.Field("version") == "":
		return web.Invalid("name", r.Say("This name is taken."))
	case r.Field("version") != web.Version(old):
		doubts = append(doubts, r.Say("This has been changed since you opened it, and saving overwrites that change."))
	}
	known, err := c.Tools()
	if err != nil {
		return err
	}
	written := []byte(r.Field("text") + "\n")
	custom, err := policy.Check(written, known)
	if err != nil {
		return web.Invalid("text", err.Error())
	}
	if custom.AllowsCommands() {
		doubts = append(doubts, r.Say("This policy allows run_command, and paths do not constrain that: a command can touch anything on this machine."))
	}
	if len(doubts) > 0 {
		if err := r.Confirm(strings.Join(doubts, " "), r.Say("Save anyway")); err != nil {
			return err
		}
	}
	if _, err := c.Policies.Put(name, written, known); err != nil {
		return err
	}
	return r.Redirect("/policies", r.Say("Saved. It applies from the next call."))
}

func (c Config) deletePolicy(r *web.Request) error {
	name, _, err := c.existing(r, "name")
	if err != nil {
		return err
	}
	if err := r.Confirm(r.Say("Delete the policy %s? A conversation that still uses it is denied every tool call until an admin selects another.", name), r.Say("Delete")); err != nil {
		return err
	}
	if err := c.Policies.Remove(name); err != nil {
		return web.Invalid("", err.Error())
	}
	return r.Redirect("/policies", r.Say("Deleted."))
}

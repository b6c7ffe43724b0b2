package agents

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/agent/skills"
	"github.com/clawgate/clawgate/console/web"
	"github.com/clawgate/clawgate/internal/locale"
	"github.com/clawgate/clawgate/store"
)

const (
	maxPackage = 50 << 20
	// everyAgent, in place of an agent's name, means the skills that all have.
	everyAgent = "*"
)

// owner returns the agent whose skills a request is about.
func (c Config) owner(r *web.Request) (store.Agent, error) {
	if a, ok := c.Roster().Agent(cmp.Or(r.FormValue("agent"), store.DefaultAgent)); ok {
		return a, nil
	}
	return store.Agent{}, r.NotFound()
}

func skillsOf(a store.Agent) string { return "/skills?agent=" + url.QueryEscape(a.Name) }

func (c Config) skills(r *web.Request) error {
	a, err := c.owner(r)
	if err != nil {
		return err
	}
	var sharers []string
	for _, other := range c.living() {
		if other.Root == a.Root && other.Name != a.Name {
			sharers = append(sharers, other.Name)
		}
	}
	return r.Page(r.Say("Skills"), "skills", map[string]any{
		"Agent": a.Name, "Agents": c.living(), "Sharers": strings.Join(sharers, ", "), "Installed": c.Skills.List(a.Root), "Packages": c.Packages.Entries(),
	})
}

func (c Config) findPackage(r *web.Request) (skills.Entry, error) {
	all := c.Packages.Entries()
	if i := slices.IndexFunc(all, func(e skills.Entry) bool { return e.Name == r.FormValue("package") }); i >= 0 {
		return all[i], nil
	}
	return skills.Entry{}, r.NotFound()
}

func (c Config) showSkill(r *web.Request) error {
	a, err := c.owner(r)
	if err != nil {
		return err
	}
	entry, err := c.findPackage(r)
	if err != nil {
		entry, err = c.Skills.Find(a.Root, r.FormValue("name"))
	}
	if err != nil {
		return r.NotFound()
	}
	skill, err := entry.Load()
	if err != nil {
		return web.Invalid("", err.Error())
	}
	return r.Fragment("skill", skill)
}

func (c Config) removeSkill(r *web.Request) error {
	a, err := c.owner(r)
	if err != nil {
		return err
	}
	name, global := r.Field("name"), r.Field("place") == string(skills.Global)
	question := r.Say("Remove the skill %s with all its files?", name)
	if global {
		question += " " + r.Say("All agents lose it.")
	}
	if err := r.Confirm(question, r.Say("Remove")); err != nil {
		return err
	}
	if global {
		var removed bool
		if removed, err = c.Skills.Global().Remove(name); err == nil && !removed {
			return r.NotFound()
		}
	} else {
		err = c.Skills.Remove(a.Root, name)
	}
	if err != nil {
		return web.Invalid("", err.Error())
	}
	return r.Redirect(skillsOf(a), r.Say("Removed."))
}

// install asks before a skill takes the place of another of its name.
func install(r *web.Request, question string, put func(skills.Pick) (*skills.Skill, error)) (*skills.Skill, error) {
	skill, err := put(skills.Pick{})
	if errors.Is(err, skills.ErrExists) {
		if err := r.Confirm(r.Say(question, skill.Name), r.Say("Replace")); err != nil {
			return nil, err
		}
		skill, err = put(skills.Pick{Replace: true})
	}
	if err != nil {
		return nil, web.Invalid("", r.Say("Nothing was changed: %s", err))
	}
	return skill, nil
}

func (c Config) uploadPackage(r *web.Request) error {
	f, header, err := r.FormFile("package")
	if err != nil {
		return web.Invalid("", r.Say("Choose a file."))
	}
	defer f.Close()
	skill, err := install(r, locale.Phrase("The library has %s already. Replace it? Deployed copies stay as they are."), func(pick skills.Pick) (*skills.Skill, error) {
		return c.Packages.InstallZIP(f, header.Size, pick)
	})
	if err != nil {
		return err
	}
	return r.Redirect("/skills", r.Say("%s is in the library. Deploy it to give it to an agent.", skill.Name))
}

func (c Config) deployPackage(r *web.Request) error {
	entry, err := c.findPackage(r)
	if err != nil {
		return err
	}
	shelf, then := c.Skills.Global(), "/skills"
	if r.Field("agent") != everyAgent {
		a, err := c.owner(r)
		if err != nil {
			return err
		}
		shelf, then = c.Skills.Shelf(a.Root), skillsOf(a)
	}
	skill, err := install(r, locale.Phrase("The skill %s is installed there already. Replace it, with any changes that were made to it?"), func(pick skills.Pick) (*skills.Skill, error) {
		return shelf.InstallPath(entry.Dir, pick)
	})
	if err != nil {
		return err
	}
	return r.Redirect(then, strings.TrimSpace(r.Say("%s is deployed.", skill.Name)+" "+skill.Caveat()))
}

func (c Config) deletePackage(r *web.Request) error {
	entry, err := c.findPackage(r)
	if err != nil {
		return err
	}
	if err := r.Confirm(r.Say("Delete the package %s? Deployed copies stay.", entry.Name), r.Say("Delete")); err != nil {
		return err
	}
	if _, err := c.Packages.Remove(entry.Name); err != nil {
		return err
	}
	return r.Redirect("/skills", r.Say("Deleted."))
}

package chat

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/console/web"
	"github.com/clawgate/clawgate/store"
)

const (
	maxTitle    = 100
	maxProjects = 100
)

func (c *Chat) showThreadForm(r *web.Request, m *room) error {
	projects, err := c.Store.Projects()
	if err != nil {
		return err
	}
	projects = only(projects, func(p *store.Project) bool {
		return p.Agent == cmp.Or(m.Agent, store.DefaultAgent) || p.ID == m.Listed.ProjectID
	})
	return r.Fragment("thread-form", map[string]any{"Thread": m.Listed, "Projects": projects})
}

func (c *Chat) editThread(r *web.Request, m *room) error {
	title, err := r.Required("title", maxTitle)
	if err != nil {
		return err
	}
	return c.arrange(r, m.Thread, func(tx *store.Tx) error {
		if title != m.Listed.Title {
			if err := tx.NameThread(m.Thread, title); err != nil {
				return err
			}
		}
		if to := store.ProjectID(r.Number("project")); to != m.Listed.ProjectID {
			return move(r, tx, m.Thread, m.Agent, to)
		}
		return nil
	})
}

// move puts a thread into one of its agent's projects, or into none.
func move(r *web.Request, tx *store.Tx, thread, agent string, to store.ProjectID) error {
	switch p, err := tx.Project(to); {
	case err != nil:
		return err
	case to != 0 && (p == nil || p.Agent != cmp.Or(agent, store.DefaultAgent)):
		return web.Invalid("project", r.Say("That project is gone, or belongs to another agent."))
	}
	return tx.MoveThread(thread, to)
}

func (c *Chat) pin(r *web.Request, m *room) error {
	return c.arrange(r, m.Thread, func(tx *store.Tx) error { return tx.PinThread(m.Thread, r.Field("pinned") != "") })
}

func (c *Chat) arrange(r *web.Request, thread string, change func(*store.Tx) error) error {
	if err := c.Bus.Arrange(thread, change); err != nil {
		return err
	}
	return r.Done("")
}

func (c *Chat) deleteThread(r *web.Request, m *room) error {
	question := r.Say("Delete “%s”? Its messages are gone for good. Files in the workspace and memories are kept.", cmp.Or(m.Listed.Title, r.Say("New conversation")))
	if err := c.delete(r, question, m.Thread); err != nil {
		return err
	}
	return r.Done(r.Say("Deleted."))
}

// delete deletes threads, once the person has answered a question. A page that shows one of them is sent away by its stream.
func (c *Chat) delete(r *web.Request, question string, threads ...string) error {
	jobs := 0
	for _, thread := range threads {
		own, err := c.Store.ThreadJobs(thread)
		if err != nil {
			return err
		}
		jobs += len(own)
	}
	if jobs > 0 {
		question += " " + r.Say("Scheduled jobs that are removed with it: %d.", jobs)
	}
	if err := r.Confirm(question, r.Say("Delete")); err != nil {
		return err
	}
	for _, thread := range threads { // one at a time, so that no other write waits for all
		if err := c.Bus.DeleteThread(thread); errors.Is(err, bus.ErrErasing) {
			return web.Invalid("", r.Say("An erasure is under way there. Try again when it has ended."))
		} else if err != nil {
			return err
		}
	}
	return nil
}

// project returns the one that the path names, which for "new" is empty.
func (c *Chat) project(r *web.Request) (*store.Project, error) {
	if r.PathValue("project") == "new" {
		return &store.Project{}, nil
	}
	p, err := c.Store.Project(store.ProjectID(r.Number("project")))
	if p == nil {
		return nil, cmp.Or(err, r.NotFound())
	}
	return p, nil
}

func (c *Chat) available() []store.Agent { return c.Agents.Available(store.Chat{}, true) }

func (c *Chat) isAvailable(agent string) bool {
	return slices.ContainsFunc(c.available(), func(a store.Agent) bool { return a.Name == agent })
}

func (c *Chat) showProjectForm(r *web.Request) error {
	p, err := c.project(r)
	if err != nil {
		return err
	}
	return r.Fragment("project-form", map[string]any{"Project": p, "Agents": c.available()})
}

func (c *Chat) saveProject(r *web.Request) error {
	p, err := c.project(r)
	if err != nil {
		return err
	}
	if p.Name, err = r.Required("name", maxTitle); err != nil {
		return err
	}
	isNew := p.ID == 0
	if isNew {
		if p.Agent = r.Field("agent"); !c.isAvailable(p.Agent) {
			return web.Invalid("agent", r.Say("That agent is disabled or gone."))
		}
	}
	err = c.Bus.Arrange("", func(tx *store.Tx) error {
		if all, err := tx.Projects(); err != nil {
			return err
		} else if isNew && len(all) >= maxProjects {
			return web.Invalid("", r.Say("There can be %d projects. Delete one first.", maxProjects))
		}
		return tx.SaveProject(p)
	})
	switch {
	case errors.Is(err, store.ErrProjectExists):
		return web.Invalid("name", r.Say("This agent already has a project of that name."))
	case err != nil:
		return err
	case isNew:
		return r.Redirect(fmt.Sprint("/chat?project=", p.ID), "")
	}
	return r.Done("")
}

func (c *Chat) deleteProject(r *web.Request) error {
	p, err := c.project(r)
	if err != nil || p.ID == 0 {
		return cmp.Or(err, r.NotFound())
	}
	threads, err := c.Store.ProjectThreads(p.ID)
	if err != nil {
		return err
	}
	if err := c.delete(r, r.Say("Delete the project “%s” and all its conversations (%d)? They are gone for good.", p.Name, len(threads)), threads...); err != nil {
		return err
	}
	if err := c.Bus.Arrange("", func(tx *store.Tx) error { return tx.DeleteProject(p.ID) }); err != nil {
		return err
	}
	return r.Redirect("/chat", r.Say("Deleted."))
}

package learned

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/agent/experience"
	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/console/web"
	"github.com/clawgate/clawgate/store"
)

// A learning is an entry as the pages show it.
type learning struct {
	*store.Experience
	Chat store.Chat
	// Says is Markdown. A skill update has the lines of a Diff instead.
	Says    string
	Diff    []string
	Choices []experience.Decision
}

// A journalPage is one of the tabs: a state's entries, or for the reviews the newest entry of each chat.
type journalPage struct {
	Agent, Tab string
	Entries    []learning
	// Next is where the following page begins, or 0.
	Next int64
	// Chosen is the chat whose review is shown.
	Chosen reviewed
}

func (c Config) learnings(r *web.Request, entries []*store.Experience) ([]learning, error) {
	ids := make([]store.ChatID, len(entries))
	for i, e := range entries {
		ids[i] = e.ChatID
	}
	chats, err := c.Store.ChatsByID(ids...)
	shown := make([]learning, len(entries))
	for i, e := range entries {
		shown[i] = learning{Experience: e, Chat: chats[e.ChatID], Choices: experience.Choices(e, store.ConsolePerson, true)}
		if e.Kind == store.SkillUpdate {
			shown[i].Diff = strings.Split(experience.Diff(e), "\n")
		} else {
			shown[i].Says = experience.KnowHow(e, r.Language)
		}
	}
	return shown, err
}

func (c Config) experiences(r *web.Request) error {
	agent, err := c.agent(r)
	if err != nil {
		return err
	}
	state := cmp.Or(store.ExperienceState(r.FormValue("state")), store.ExperiencePending)
	if !slices.Contains([]store.ExperienceState{store.ExperiencePending, store.ExperienceAccepted, store.ExperienceRejected}, state) {
		return r.NotFound()
	}
	entries, err := c.Journal().List(agent.Name, state, pageSize+1, store.ExperienceID(r.Number("before")))
	if err != nil {
		return err
	}
	page := journalPage{Agent: agent.Name, Tab: string(state)}
	entries, more := paged(entries)
	if more {
		page.Next = int64(entries[pageSize-1].ID) // no count, which each decision on this page would put out
	}
	if page.Entries, err = c.learnings(r, entries); err != nil {
		return err
	}
	if r.Scripted() {
		return r.Fragment("learnings", page)
	}
	return r.Page(r.Say("Experience"), "experience", page)
}

func (c Config) decide(r *web.Request) error {
	e, err := c.Store.AnyExperience(store.ExperienceID(r.Number("id")))
	if e == nil {
		return cmp.Or(err, r.NotFound())
	}
	decision := experience.Decision(r.Field("decision"))
	switch decision {
	case experience.Accept, experience.Reject, experience.Pin, experience.Unpin:
	case experience.Forget:
		err = r.Confirm(r.Say("Forget this entry? It may be proposed again if it recurs."), r.Say("Forget"))
	case experience.Promote:
		err = r.Confirm(r.Say("Use this entry in all of the agent's chats?"), r.Say("Promote"))
	default:
		err = web.Refuse(http.StatusBadRequest, r.Say("The form could not be read."))
	}
	if err != nil {
		return err
	}
	err = c.Journal().Decide(e.ID, decision)
	if refusal, refused := errors.AsType[experience.Refusal](err); refused {
		return web.Invalid("", r.Say(string(refusal)))
	} else if err != nil {
		return err
	}
	if !r.Scripted() {
		return r.Done(r.Say("Saved."))
	}
	return c.showDecided(r, e.ID)
}

// showDecided replaces the entry where it stands, so that a long list keeps its place.
func (c Config) showDecided(r *web.Request, id store.ExperienceID) error {
	e, err := c.Store.AnyExperience(id)
	if err != nil {
		return err
	}
	if r.Notify(r.Say("Saved.")); e == nil {
		return r.Fragment("forgotten", id)
	}
	shown, err := c.learnings(r, []*store.Experience{e})
	if err != nil {
		return err
	}
	return r.Fragment("learning", shown[0])
}

// reviewed is a chat with its latest report, which may be nil.
type reviewed struct {
	Agent  string
	Chat   store.Chat
	Report *experience.Report
}

func (c Config) reviewed(r *web.Request, agent store.Agent, id store.ChatID) (reviewed, error) {
	chats, err := c.Store.ChatsByID(id)
	chat, found := chats[id]
	if !found {
		return reviewed{}, cmp.Or(err, r.NotFound())
	}
	return reviewed{agent.Name, chat, experience.LatestReport(c.Roots, agent, chat)}, nil
}

func (c Config) reviews(r *web.Request) error {
	agent, err := c.agent(r)
	if err != nil {
		return err
	}
	newest, err := c.Store.NewestExperiencesOf(agent.Name, store.ChatID(r.Number("from")), pageSize+1)
	if err != nil {
		return err
	}
	page := journalPage{Agent: agent.Name, Tab: "reviews"}
	if len(newest) > pageSize {
		newest, page.Next = newest[:pageSize], int64(newest[pageSize].ChatID)
	}
	if page.Entries, err = c.learnings(r, newest); err != nil {
		return err
	}
	if r.Scripted() {
		return r.Fragment("reviewed-chats", page)
	}
	if len(newest) > 0 {
		if page.Chosen, err = c.reviewed(r, agent, cmp.Or(store.ChatID(r.Number("chat")), newest[0].ChatID)); err != nil {
			return err
		}
	}
	return r.Page(r.Say("Experience"), "experience", page)
}

func (c Config) report(r *web.Request) error {
	agent, err := c.agent(r)
	if err != nil {
		return err
	}
	chosen, err := c.reviewed(r, agent, store.ChatID(r.Number("chat")))
	if err != nil {
		return err
	}
	return r.Fragment("report", chosen)
}

// review queues that of one chat, or without one of all chats and agents, as each night does.
func (c Config) review(r *web.Request) error {
	agent, err := c.agent(r)
	if err != nil {
		return err
	}
	run := experience.ReviewAll
	if chat := store.ChatID(r.Number("chat")); r.FormValue("chat") != "" {
		run = func(round bus.Round) error {
			newest, err := round.Tx.NewestExperiencesOf(agent.Name, chat, 1)
			if len(newest) == 0 || newest[0].ChatID != chat {
				return cmp.Or(err, web.Invalid("", r.Say("That chat has no experience to review.")))
			}
			return experience.Review(round, newest[0])
		}
	}
	if err := c.Bus.RunRound(run); err != nil {
		return err
	}
	return r.Done(r.Say("The review has begun. Its report shows here when it is written."))
}

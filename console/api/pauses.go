package api

import (
	"net/http"
	"strings"
	"time"

	"github.com/clawgate/clawgate/store"
)

const pageSize = 100

type pause struct {
	ID         string           `json:"id"`
	Kind       store.PauseKind  `json:"kind"`
	State      store.PauseState `json:"state"`
	Requester  store.PersonID   `json:"requester"`
	Task       string           `json:"task,omitempty"`
	Prompt     string           `json:"prompt"`
	Options    []string         `json:"options,omitempty"`
	NeedsAdmin bool             `json:"needs_admin"`
	Expires    time.Time        `json:"expires_at"`
}

// pauseOf names the pause's turn only if the token can get that.
func (c *call) pauseOf(p *store.Pause) (pause, error) {
	v := pause{p.Code, p.Kind, p.State, p.Requester, "", p.Prompt, p.Options, p.NeedsAdmin, timeOf(p.ExpiresAt)}
	for id := p.TaskID; id != 0 && c.owns(p.Requester); {
		t, err := c.Store.Task(id)
		if t == nil {
			return v, err
		}
		v.Task, id = idOf(id), t.ParentID
	}
	return v, nil
}

// pause returns one that the token is to see, as [store.Reader.PendingOfToken] does.
func (c *call) pause(code string) (*store.Pause, error) {
	p, err := c.Store.PauseByCode(strings.ToLower(code))
	if err == nil && (p == nil || p.State == store.PauseHeld || !c.owns(p.Requester) && (!c.token.Admin || !p.NeedsAdmin)) {
		return nil, notFound("pause")
	}
	return p, err
}

func (c *call) listPauses() error {
	var after store.PauseID
	if code := c.r.URL.Query().Get("after"); code != "" {
		p, err := c.pause(code)
		if err != nil {
			return err
		}
		after = p.ID
	}
	open, err := c.Store.PendingOfToken(c.token.Token, after, pageSize+1)
	pauses := make([]pause, min(len(open), pageSize))
	for i := range pauses {
		if err == nil {
			pauses[i], err = c.pauseOf(open[i])
		}
	}
	if err != nil {
		return err
	}
	return c.send(http.StatusOK, map[string]any{"pauses": pauses, "has_more": len(open) > pageSize})
}

func (c *call) answerPause() error {
	var request struct {
		Answer  string `json:"answer"`
		Approve *bool  `json:"approve"`
	}
	if _, err := c.decode(&request); err != nil {
		return err
	}
	p, err := c.pause(c.r.PathValue("pause"))
	switch {
	case err != nil:
		return err
	case p.Kind == store.PauseInput && (strings.TrimSpace(request.Answer) == "" || request.Approve != nil):
		return invalid("answer", "A question takes an answer, and nothing else.")
	case p.Kind == store.PauseApproval && (request.Approve == nil || request.Answer != ""):
		return invalid("approve", "An approval takes approve, true or false, and nothing else.")
	}
	if err := new(submission).count(request.Answer); err != nil {
		return err
	}
	by := c.token.Person("")
	if c.owns(p.Requester) {
		by = p.Requester
	}
	refusal, err := c.Bus.Answer(by, p.ID, request.Answer, request.Approve != nil && *request.Approve)
	if err == nil {
		p, err = c.pause(p.Code)
	}
	switch {
	case err != nil:
		return err
	case refusal != "" && p.State == store.PausePending:
		return refuse(http.StatusForbidden, "not_allowed", "%s", refusal)
	case refusal != "":
		return refuse(http.StatusConflict, "pause_closed", "%s", refusal)
	}
	v, err := c.pauseOf(p)
	if err != nil {
		return err
	}
	return c.send(http.StatusOK, v)
}

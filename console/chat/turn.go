package chat

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	"github.com/clawgate/clawgate/agent/roster"
	"github.com/clawgate/clawgate/console/web"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

// hintOf returns the argument that best says what a call is about.
func hintOf(arguments string) string {
	var given struct{ Command, URL, Query, Pattern, Path, Label, Action, Name any }
	_ = json.Unmarshal([]byte(arguments), &given) // a model may write anything
	for _, value := range []any{given.Command, given.URL, given.Query, given.Pattern, given.Path, given.Label, given.Action, given.Name} {
		if hint, _ := value.(string); hint != "" {
			return text.Excerpt(text.Head(hint, 200), 80)
		}
	}
	return ""
}

func (c *Chat) showCall(r *web.Request, task *store.Task) error {
	seq, n := int(r.Number("step")), int(r.Number("call"))
	steps, err := c.Store.CallAt(task.ID, seq, n+1)
	if err != nil {
		return err
	}
	if len(steps) == 0 || steps[0].Seq != seq || n < 0 || n >= len(steps[0].Detail.Calls) {
		return r.NotFound()
	}
	shown := struct {
		Arguments string
		Result    *store.Step
	}{Arguments: steps[0].Detail.Calls[n].Arguments}
	if indented := new(bytes.Buffer); json.Indent(indented, []byte(shown.Arguments), "", "  ") == nil {
		shown.Arguments = indented.String()
	}
	if shown.Arguments = c.Agent().Mask.Hide(shown.Arguments); len(steps) > 1 {
		shown.Result = &steps[1]
	}
	return r.Fragment("call-detail", shown)
}

// showChild is a drawer. A child's run publishes no events, so the drawer asks again until that has ended.
func (c *Chat) showChild(r *web.Request, task *store.Task) error {
	if task.Brief == nil {
		return r.NotFound()
	}
	replies, err := c.repliesOf([]*store.Task{task})
	if err != nil {
		return err
	}
	if task.State.Ended() && replies[0].Answer == "" && task.Failure == "" { // a coordinator, which has no steps
		outcome, err := c.Store.Outcome(task)
		if err != nil {
			return err
		}
		replies[0].Answer = outcome
	}
	switch {
	case !r.Scripted():
		return r.Page(task.Brief.Label, "child-page", replies[0])
	case r.FormValue("again") != "":
		return r.Fragment("child", replies[0])
	}
	return r.Fragment("drawer", replies[0])
}

func (c *Chat) showChildren(r *web.Request, task *store.Task) error {
	children, err := c.childrenOf(task.ID, store.TaskID(r.Number("after")))
	if err != nil {
		return err
	}
	return r.Fragment("siblings", children)
}

// stop ends the whole turn that a task is part of.
func (c *Chat) stop(r *web.Request, task *store.Task) error {
	for task.ParentID != 0 {
		parent, err := c.Store.Task(task.ParentID)
		if parent == nil {
			return cmp.Or(err, r.NotFound())
		}
		task = parent
	}
	if err := c.Bus.Stop(task.ID); err != nil {
		return err
	}
	return r.Done("")
}

// A face is how an agent is shown.
type face struct{ Name, Symbol, Picture string }

func (c *Chat) face(agent string) face {
	f := face{Name: cmp.Or(agent, store.DefaultAgent)}
	a, _ := c.Agents.Agent(f.Name)
	if a.Avatar == roster.Picture {
		f.Picture = "/agents/" + f.Name + "/avatar"
	} else {
		f.Symbol = a.Avatar
	}
	return f
}

func initial(name string) string { return strings.ToUpper(text.Head(cmp.Or(name, "?"), 1)) }

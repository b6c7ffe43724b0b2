package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
)

type spawnArgs struct {
	Task    string `json:"task"`
	Label   string `json:"label,omitempty" jsonschema:"a few words, for people"`
	Role    string `json:"role,omitempty" alias:"agent"`
	Wait    bool   `json:"wait,omitempty"`
	Timeout int    `json:"timeout,omitempty" jsonschema:"seconds"`
}

func (a *spawnArgs) Normalize() error {
	if blank(a.Task) {
		return errors.New("task is empty")
	}
	return checkTimeout(a.Timeout)
}

func (t *team) spawnTool() *tools.Tool {
	return tools.New(starter("spawn"), spawnArgs{Timeout: defaultTimeout}, func(_ context.Context, env tools.Env, a spawnArgs) (_ tools.Result, err error) {
		if err := mayStart(env.Turn); err != nil {
			return tools.Result{}, err
		}
		if a.Role != "" {
			if a.Role, err = t.roster.Hire(env.Turn, a.Role); err != nil {
				return tools.Result{}, err
			}
		}
		id := fmt.Sprint("#", env.Turn.Marks.Started+1)
		label := id + " " + text.Excerpt(env.Mask.Hide(cmp.Or(a.Label, a.Task)), maxLabel)
		return tools.Result{
			Text:  "Sub-agent " + id + " has started. Go on with other work, or reply in a few words to wait for the results.",
			Start: []store.Task{worker(a.Task, label, a.Role, a.Timeout)}, Await: a.Wait,
		}, nil
	})
}

package agent

import (
	"cmp"
	"unicode/utf8"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/profile"
)

// effects turns the result of the first open call into what is to be committed.
func (t *turn) effects(call *tools.Call, result tools.Result, open []store.Call) bus.Change {
	switch {
	case result.Write != nil:
		return bus.Change{Usage: result.Usage, Also: func(tx *store.Tx, change *bus.Change) error {
			written, err := result.Write(tx)
			if err == nil {
				*change = t.effects(call, written, open)
			}
			return err
		}}
	case result.Question != nil:
		return bus.Change{Pause: t.question(result.Question)}
	case result.Final:
		change := bus.Change{Steps: []store.Step{open[0].Result("Taken as the answer.", false)}}
		for _, later := range open[1:] {
			change.Steps = append(change.Steps, later.Result("Not run: the turn had ended.", true))
		}
		t.conclude(&change, store.Step{Role: store.RoleAssistant, Text: result.Text}, false)
		return change
	}
	change := t.delegate(result)
	if result.Await {
		return change
	}
	change.Context = store.Context{HasRefs: result.Whole != "", Private: result.Private || call.ReadsPrivate()}
	if call.Reach == tools.Web && !result.Failed {
		change.Citations = citationsIn(cmp.Or(result.Whole, result.Text))
	}
	marks := result.Marks.With(store.Marks{Children: len(result.Start), Started: len(result.Start), Profiles: profile.For(t.marks().Profiles, call.Tool.Name)})
	if len(call.Paths) > 0 {
		marks = marks.With(store.Marks{Profiles: profile.ForNames(result.Text)})
	}
	if t.isChild() {
		marks.WorkDir = result.WorkDir
	} else {
		change.Context.WorkDir = result.WorkDir
	}
	if result.Whole != "" {
		change.Reference = &store.Reference{TaskID: t.Task.ID, Seq: len(t.Steps), Source: open[0].Name, Content: result.Whole, Length: utf8.RuneCountInString(result.Whole)}
		result.Text = preview(*change.Reference)
	}
	change.Steps = []store.Step{open[0].Result(result.Text, result.Failed)}
	change.Steps[0].Detail.Marks = marks
	if m := result.Message; m != nil {
		change.Send = []bus.Outbound{{Kind: store.OutboundMessage, Text: t.Mask.Hide(m.Text), Chat: bus.Chat{Channel: m.To.Channel, Address: m.To.ID}}}
	}
	if f := result.File; f != nil {
		change.Send = []bus.Outbound{{Kind: store.OutboundFile, Text: f.Caption, File: &bus.File{Name: f.Name, Path: f.Path, Size: f.Size}}}
	}
	return change
}

package main

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/platform"
	"github.com/clawgate/clawgate/internal/text"
)

// A trial is the binary with one adapter, under one clause of the contract.
type trial struct {
	*testing.T
	venue
	scene *scene
	admin platform.Seat

	mu   sync.Mutex
	cues map[string]model.Reply
}

// startTrial starts a trial whose first adapter is the trial's own, and returns the others.
func startTrial(t *testing.T, prepare func(*trial), names ...string) (*trial, []venue) {
	t.Parallel()
	trial := &trial{T: t, cues: map[string]model.Reply{}}
	s, venues := across(t, trial.script, names...)
	trial.scene, trial.venue, trial.admin = s, venues[0], venues[0].Direct(1)
	prepare(trial)
	s.open(venues...)
	return trial, venues[1:]
}

// cue is what people say in a trial. It is a word that even a camera can report.
var cue = regexp.MustCompile(`cue-[a-z0-9]+`)

var pausedNote = regexp.MustCompile(`\[Paused.*`)

// script answers a turn as its cue was set up to, and else with "heard" and its cues, or "result" and a tool's.
func (t *trial) script(r model.Request) model.Reply {
	var cues []string
	for _, m := range r.Open() {
		if m.Role == "user" {
			cues = slices.Compact(append(cues, cue.FindAllString(pausedNote.ReplaceAllString(m.Text, ""), -1)...))
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	first := append(cues, "")[0]
	if r.Last().Role == "tool" {
		return model.Reply{Text: "result: " + text.Literal(r.Last().Text) + " for " + first}
	}
	if reply, ok := t.cues[first]; ok {
		return reply
	}
	return model.Reply{Text: "heard " + strings.Join(cues, " ")}
}

func (t *trial) on(cue string, reply model.Reply) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cues[cue] = reply
}

// exchange says a cue and waits for its echo.
func (t *trial) exchange(seat platform.Seat, cue string) {
	t.Helper()
	seat.Say(cue)
	t.expect(seat, cue)
}

// shows checks how often a chat shows some text, once the gateway is at rest.
func (t *trial) shows(seat platform.Seat, text string, least, most int) {
	t.Helper()
	t.scene.rest()
	if n := strings.Count(transcript(seat), text); n < least || n > most {
		t.Errorf("%q shows %d times in:\n%.1500s", text, n, transcript(seat))
	}
}

func (t *trial) restart() {
	t.Helper()
	t.scene.rest()
	t.scene.Kill()
	t.scene.open(t.venue)
}

func calling(tool string, args map[string]any) model.Reply {
	return model.Reply{Calls: []model.Call{model.Tool(tool, args)}}
}

package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/control"
	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/gateway"
)

func fromChild(r model.Request) bool {
	return strings.Contains(r.Messages[0].Text, "one part of a larger job")
}

func order(tool string, with map[string]any) string {
	return "call " + tool + " " + model.Tool(tool, with).Arguments
}

// TestTeamsAndPlansResumeAfterAKillWithoutRedoingParts kills the gateway once in each part
// but the first, after the part has left its mark and while the model is writing its answer.
func TestTeamsAndPlansResumeAfterAKillWithoutRedoingParts(t *testing.T) {
	t.Parallel()
	coders := []string{"coder", "tester"}
	for name, c := range map[string]struct {
		order string
		parts int
	}{
		"team":       {order("collaborate", map[string]any{"task": "x", "roles": coders}), 3},
		"sequential": {order("collaborate", map[string]any{"task": "x", "mode": "SEQUENTIAL", "roles": append(coders, "writer")}), 3},
		"debate":     {order("collaborate", map[string]any{"task": "x", "mode": "DEBATE", "roles": coders, "max_rounds": 2}), 5},
		"plan":       {order("plan", map[string]any{"goal": "x", "steps": []string{"a", "b", "c"}}), 3},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var mu sync.Mutex
			var parts []string // by their prompts, in the order in which they first came
			begun, finishing := make([]int, c.parts), make([]int, c.parts)
			s := newScene(t, func(r model.Request) model.Reply {
				if !fromChild(r) {
					return obedient(r)
				}
				mu.Lock()
				defer mu.Unlock()
				_, task, _ := strings.Cut(r.Messages[1].Text, "\n") // after the time
				n := slices.Index(parts, r.Messages[0].Text+task)
				if n < 0 {
					n, parts = len(parts), append(parts, r.Messages[0].Text+task)
				}
				if r.Last().Role != "tool" {
					begun[n]++
					return model.Reply{Calls: []model.Call{model.Tool("append_file", map[string]any{"path": "marks", "content": fmt.Sprint(n)})}}
				}
				if finishing[n]++; n > 0 && finishing[n] == 1 {
					return model.Reply{Fault: model.Stall}
				}
				return model.Reply{Text: fmt.Sprint("outcome ", n)}
			})
			s.start()
			s.admin.Say("/agent set main executor plan")
			s.expect(s.admin, "Saved")
			s.admin.Say(c.order)
			for n := 1; n < c.parts; n++ {
				s.until("the part is the only one at work", func() bool {
					mu.Lock()
					defer mu.Unlock()
					return finishing[n] > 0 && s.totals().Running == 3 // with the turn and its coordinator
				})
				s.crash()
			}
			s.expect(s.admin, fmt.Sprint(c.parts, " done, 0 failed, 0 remaining"))
			answer := s.expect(s.admin, "result: ")
			s.rest()

			marks, _ := os.ReadFile(s.workspace(1, "marks"))
			slices.Sort(marks)
			got := fmt.Sprint(string(marks), begun, finishing, len(showing(s.admin, "result: ")), len(showing(s.admin, "remaining")))
			want := fmt.Sprint("01234"[:c.parts], slices.Repeat([]int{1}, c.parts), append([]int{1}, slices.Repeat([]int{2}, c.parts-1)...), 1, 1)
			if got != want || !strings.Contains(answer.Text, fmt.Sprint("outcome ", c.parts-1)) {
				t.Errorf("marks, first calls, last calls, answers and progress messages: got %s, want %s; the answer is %q", got, want, answer.Text)
			}
		})
	}
}

func TestChildsPausesOutliveAKillAndStopEndsItsCommand(t *testing.T) {
	needShell(t)
	t.Parallel()
	s := newScene(t, func(r model.Request) model.Reply {
		if last := r.Last(); fromChild(r) && last.Role == "tool" {
			return model.Reply{Calls: []model.Call{model.Tool("run_command", map[string]any{"command": "while echo " + last.Text + " >> beats; do sleep 0.02; done"})}}
		}
		return obedient(r)
	})
	s.start()
	s.admin.Say(order("spawn", map[string]any{"wait": true, "label": "Drummer", "task": order("user_input", map[string]any{"question": "Which beat?"})}))
	s.expect(s.admin, "Which beat?")
	s.crash()
	s.admin.Say("boom")
	request := s.expect(s.admin, "Approval needed")
	s.crash()
	s.admin.Press(request, 0)
	beats := func() int { all, _ := os.ReadFile(s.workspace(1, "beats")); return strings.Count(string(all), "boom") }
	s.until("the command runs", func() bool { return beats() > 1 })
	s.admin.Say("/stop")
	s.expect(s.admin, "Stopped.")
	s.rest()
	s.until("the command has ended", func() bool { before := beats(); time.Sleep(500 * time.Millisecond); return beats() == before })
	if totals := s.totals(); totals.Questions+totals.Approvals > 0 {
		t.Errorf("there is left: %+v", totals)
	}
}

func TestCamerasChildHasOnlyTheCamerasTools(t *testing.T) {
	t.Parallel()
	task := order("append_file", map[string]any{"path": "mark", "content": "x"})
	s, venues := across(t, func(r model.Request) model.Reply {
		if !fromChild(r) && r.Last().Role == "user" {
			return model.Reply{Calls: []model.Call{model.Tool("spawn", map[string]any{"wait": true, "role": "coder", "task": task})}}
		}
		return obedient(r)
	}, config.Cameras)
	s.Config.Channels.MaixCam.Tools = []string{"spawn"}
	s.open(venues...)
	seat := venues[0].Direct(1)
	seat.Say("person")
	if _, err := venues[0].await(t.Context(), seat, "there is no tool"); err != nil {
		t.Error(err)
	}
	if made, _ := os.ReadDir(gateway.Workspaces(s.Dir)); len(made) > 0 {
		t.Errorf("it made %v", made)
	}
}

func TestOperatorManagesAgentsAndAnswersChildrenInTheTerminal(t *testing.T) {
	t.Parallel()
	s := newScene(t, obedient)
	if err := config.Write(s.Dir, s.Config); err != nil {
		t.Fatal(err)
	}
	chat := s.Command("agent", "--debug")
	ask := order("user_input", map[string]any{"question": "Which?"})
	chat.Stdin = strings.NewReader("/agent create aide Helps\n" + order("spawn", map[string]any{"wait": true, "agent": "aide", "task": ask}) + "\nthat one\n")
	if output, err := chat.CombinedOutput(); err != nil || !regexp.MustCompile(`(?s)Saved.*: started.*Which\?.*: completed.*result: result: that one`).Match(output) {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestAgentDemosNeedNoKeyAndNoSetUp(t *testing.T) {
	t.Parallel()
	for name, story := range map[string]string{
		"agent-basic": `scripted.*Approval needed.*press Approve.*with scribe.*no tool "run_command".*reads: The launch is on Friday`,
		"agent-multi": `scripted.*2 done.*kill -9.*4 done.*as a trial.*researcher 1, planner 1, reviewer 2 .*writer 1\.`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if output, err := exec.Command(binary, "demo", name).CombinedOutput(); err != nil || !regexp.MustCompile("(?s)"+story).Match(output) {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
}

// BenchmarkChildren times whole turns through the terminal's socket, with a model that answers at once.
func BenchmarkChildren(b *testing.B) {
	for _, c := range []struct{ name, order string }{
		{"none", "hello"},
		{"spawn-1", order("spawn", map[string]any{"task": "x", "wait": true})},
		{"team-4", order("collaborate", map[string]any{"task": "x"})},
		{"debate-21", order("collaborate", map[string]any{"task": "x", "mode": "DEBATE", "max_rounds": 10})},
	} {
		b.Run(c.name, func(b *testing.B) {
			s := newScene(b, func(r model.Request) model.Reply {
				if fromChild(r) {
					return model.Reply{Text: "done"}
				}
				return obedient(r)
			})
			s.open()
			client := control.NewClient(s.Dir)
			for n := 0; b.Loop(); n++ {
				if err := client.Say(b.Context(), control.Input{Conversation: fmt.Sprint(n), Text: c.order}, func(control.Frame) {}); err != nil {
					b.Fatal(err)
				}
				s.Model.Forget()
			}
		})
	}
}

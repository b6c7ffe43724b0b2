package gateway_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/clawgate/clawgate/internal/emulator/model"
)

type args = map[string]any

// on scripts the steps of every turn whose opening message has a line that ends
// in cue. Past its script, or without one, the model echoes: "Re: " and the last
// line of a message, or "Result: " and that of a tool.
func (w *world) on(cue string, steps ...model.Reply) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.cues[cue] = steps
}

func (w *world) script(request model.Request) model.Reply {
	w.mu.Lock()
	defer w.mu.Unlock()
	turn := request.Open()
	step := len(withRole(turn, "assistant"))
	for cue, steps := range w.cues {
		if step < len(steps) && strings.Contains(turn[0].Text+"\n", cue+"\n") {
			return steps[step]
		}
	}
	lines := strings.Split(strings.TrimSpace(request.Last().Text), "\n")
	if request.Last().Role == "tool" {
		return answer("Result: " + lines[len(lines)-1])
	}
	return answer("Re: " + lines[len(lines)-1])
}

func answer(text string) model.Reply { return model.Reply{Text: text} }

func calls(name string, with args) model.Reply {
	return model.Reply{Calls: []model.Call{model.Tool(name, with)}}
}

func asks(question string, options ...string) model.Reply {
	return calls("user_input", args{"question": question, "options": options})
}

// appendsTo is a call that leaves one "x" in a file each time that it runs.
func appendsTo(path string) model.Reply {
	return calls("append_file", args{"path": path, "content": "x"})
}

func looksAround() model.Reply { return calls("list_dir", args{"path": "."}) }

// together makes parallel calls of those of several replies.
func together(replies ...model.Reply) (all model.Reply) {
	for _, reply := range replies {
		all.Calls = append(all.Calls, reply.Calls...)
	}
	return all
}

func after(d time.Duration, reply model.Reply) model.Reply {
	reply.After = d
	return reply
}

// slowly streams a reply's text over about d.
func slowly(d time.Duration, reply model.Reply) model.Reply {
	const chunks = 60
	reply.ChunkSize, reply.Pace = max(len([]rune(reply.Text))/chunks, 1), d/chunks
	return reply
}

// words returns about so many characters of words that are all different.
func words(characters int) string {
	all := make([]string, characters/6)
	for i := range all {
		all[i] = fmt.Sprintf("w%04d", i)
	}
	return strings.Join(all, " ")
}

func (w *world) wantModelCalls(n int) {
	w.Helper()
	w.equal("model calls", len(w.model.Requests()), n)
}

func (w *world) lastRequest() model.Request {
	requests := w.model.Requests()
	return requests[len(requests)-1]
}

// prompt returns the text of the last request, after its system message.
func (w *world) prompt() string {
	var all strings.Builder
	for _, m := range w.lastRequest().Messages[1:] {
		all.WriteString(m.Role + ": " + m.Text + "\n")
	}
	return all.String()
}

func withRole(messages []model.Message, role string) []model.Message {
	return slices.DeleteFunc(slices.Clone(messages), func(m model.Message) bool { return m.Role != role })
}

package xiaoyi

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// maxText is the most characters in a frame or a push.
const maxText = 4000

var (
	states = []string{"submitted", "working", "input-required", "completed", "canceled", "failed", "unknown"}
	// answers are the states with which each call may be answered.
	answers = map[string][]string{"tasks/cancel": {"canceled", "failed", "unknown"}, "clearContext": {"cleared", "failed", "unknown"}}
)

type envelope struct {
	Type    string `json:"msgType"`
	AgentID string `json:"agentId"`
	Session string `json:"sessionId"`
	Task    string `json:"taskId"`
	Detail  string `json:"msgDetail"`
}

// A response is the JSON-RPC body of a frame or of a push.
type response struct {
	Version string `json:"jsonrpc"`
	ID      string
	Error   *struct{ Message string }
	Result  struct {
		ID, TaskID, Kind         string
		Append, LastChunk, Final *bool
		Status                   struct{ State string }
		Artifact                 artifact

		APIID, PushID, PushText string
		Artifacts               []artifact
	}
}

type artifact struct {
	ArtifactID string
	Parts      []struct{ Kind, Text string }
}

func (a artifact) text() (string, error) {
	var text strings.Builder
	for _, part := range a.Parts {
		if part.Kind == "text" {
			text.WriteString(part.Text)
		}
	}
	if a.ArtifactID == "" || len(a.Parts) == 0 || utf8.RuneCountInString(text.String()) > maxText {
		return "", errors.New("an artifact needs an id and parts, with at most 4000 characters")
	}
	return text.String(), nil
}

// respond takes an agent_response that came by l.
func (s *Server) respond(l *link, e envelope) error {
	var r response
	if json.Unmarshal([]byte(e.Detail), &r) != nil || r.Version != "2.0" {
		return errors.New("msgDetail is not a JSON-RPC response in a string")
	}
	if p := s.sessions[e.Session]; p != nil {
		for _, task := range slices.Backward(p.tasks) {
			if task.ID == e.Task {
				return p.update(task, l, r)
			}
		}
	}
	for _, p := range s.sessions {
		if method, open := p.calls[r.ID]; open && (e.Session == p.id || e.Session == p.app) {
			if !slices.Contains(answers[method], r.Result.Status.State) || method == "tasks/cancel" && r.Result.ID != r.ID {
				return errors.New("that is no answer to " + method)
			}
			delete(p.calls, r.ID)
			return nil
		}
	}
	return errors.New("no such task or call in that session")
}

func (p *Session) update(task *Task, l *link, r response) error {
	result := r.Result
	switch {
	case task.closedBy == l:
		return errors.New("a frame follows the final one")
	case task.Closed: // the agent cannot know that its last socket, or the person, got there first
		return nil
	case l != task.link && slices.Contains(p.server.links, task.link):
		return errors.New("a reply must take the socket that brought the request")
	case r.ID != task.request:
		return errors.New("the request's id is not echoed")
	case r.Error != nil:
		task.State, result.Final = "failed", new(true)
	case result.TaskID != task.ID || result.Final == nil:
		return errors.New("a result needs its taskId and final")
	case result.Kind == "status-update" && slices.Contains(states, result.Status.State):
		if task.State = result.Status.State; task.State == "working" {
			task.Working++
		}
	case result.Kind == "artifact-update" && result.Append != nil && result.LastChunk != nil:
		text, err := result.Artifact.text()
		if err != nil {
			return err
		}
		// What is appended under a known id overwrites it.
		p.texts = slices.DeleteFunc(p.texts, func(t Text) bool {
			return t.Task == task.ID && (!*result.Append || t.artifact == result.Artifact.ArtifactID)
		})
		if text != "" {
			p.texts = append(p.texts, Text{Markdown: text, Task: task.ID, At: time.Now(), artifact: result.Artifact.ArtifactID})
		}
	default:
		return errors.New("a result is neither a status nor an artifact with all its flags")
	}
	if *result.Final {
		task.Closed, task.closedBy = true, l
	}
	return nil
}

package discord

import (
	"crypto/rand"
	"net/http"
	"regexp"
	"slices"
	"time"
)

const answerWithin = 3 * time.Second

type interaction struct {
	token  string
	began  time.Time
	press  bool
	answer *Answer
}

// An Answer is the first response to a press or a slash command.
type Answer struct {
	// Type is 4 for a message, and 6 for a silent acknowledgement.
	Type      int
	Text      string
	Ephemeral bool
}

type command struct {
	ID               string `json:"id,omitempty"`
	Type             int    `json:"type"`
	Name             string `json:"name"`
	Description      string `json:"description"`
	IntegrationTypes []int  `json:"integration_types"`
	Options          []struct {
		Type        int    `json:"type"`
		Name        string `json:"name"`
		Description string `json:"description"`
		Required    bool   `json:"required,omitempty"`
	} `json:"options,omitempty"`
}

var namePattern = regexp.MustCompile(`^[-_\p{Ll}\p{Lo}\p{N}]{1,32}$`)

func (s *Server) getCommands(*request) answer { return success(append([]command{}, s.commands...)) }

func (s *Server) putCommands(r *request) answer {
	var commands []command
	if err := decode(r.body, &commands); err != nil || len(commands) > 100 {
		return s.invalid(r, "%d commands: %v", len(commands), err)
	}
	for i := range commands {
		c := &commands[i]
		valid := namePattern.MatchString(c.Name) && within(c.Description, 1, 100)
		for _, option := range c.Options {
			valid = valid && option.Type == 3 && namePattern.MatchString(option.Name) && within(option.Description, 1, 100)
		}
		if !valid {
			return s.invalid(r, "the command %+v", c)
		}
		c.ID, c.Type = decimal(s.newID()), 1
	}
	slices.Reverse(commands) // no order is promised
	s.commands = commands
	return s.getCommands(r)
}

// interact sends an interaction to the sessions that are connected, and returns its id.
// One that finds the bot offline fails for its user, and is not replayed.
func (s *Seat) interact(kind int, event object) string {
	i, id := &interaction{token: "interaction-" + rand.Text(), began: time.Now(), press: kind == 3}, decimal(s.server.newID())
	s.server.interactions[id] = i
	event["id"], event["application_id"], event["type"], event["token"], event["channel_id"] = id, AppID, kind, i.token, s.channel.id
	if s.channel.kind == Direct {
		event["user"] = user(s.person)
	} else {
		member := s.server.member(s.person)
		member["user"], event["member"], event["guild_id"] = user(s.person), member, GuildID
	}
	for _, session := range s.server.sessions {
		if session.socket != nil {
			session.dispatch("INTERACTION_CREATE", event)
		}
	}
	return id
}

// Command uses a slash command, with a value for its option if that is not
// empty. It returns the interaction's id, or nothing if no such command is registered.
func (s *Seat) Command(name, value string) string {
	defer s.server.change()()
	for _, c := range s.server.commands {
		if c.Name != name || value != "" && len(c.Options) == 0 {
			continue
		}
		data := object{"id": c.ID, "type": 1, "name": name}
		if value != "" {
			data["options"] = []object{{"type": 3, "name": c.Options[0].Name, "value": value}}
		}
		return s.interact(2, object{"data": data})
	}
	return ""
}

// Click presses the button with a custom id, and returns the interaction's id.
func (s *Seat) Click(messageID, customID string) string {
	defer s.server.change()()
	event := object{"data": object{"component_type": 2, "custom_id": customID}}
	if m := s.channel.find(messageID); m != nil {
		event["message"] = s.server.show(m, true)
	}
	return s.interact(3, event)
}

// AnswerTo returns the answer that an interaction got in time, or nil.
func (s *Server) AnswerTo(id string) *Answer {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.interactions[id].answer
}

func (s *Server) callback(r *request) answer {
	var body struct {
		Type int
		Data draft
	}
	err := decode(r.body, &body)
	var shown message
	if err == nil && body.Type == 4 {
		err = s.apply(body.Data, &shown)
	}
	switch i := s.interactions[r.PathValue("id")]; {
	case i == nil || i.token != r.PathValue("token") || time.Since(i.began) > answerWithin:
		return refusal(http.StatusNotFound, 10062, "Unknown interaction")
	case i.answer != nil:
		return refusal(http.StatusBadRequest, 40060, "Interaction has already been acknowledged.")
	case err != nil || body.Type != 4 && (body.Type != 6 || !i.press):
		return s.invalid(r, "an answer of type %d: %v", body.Type, err)
	default:
		i.answer = &Answer{body.Type, shown.text, body.Data.Flags&flagEphemeral != 0}
		return noContent
	}
}

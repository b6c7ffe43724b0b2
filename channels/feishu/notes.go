package feishu

import (
	"cmp"
	"encoding/json"
	"slices"
)

// The notebook has a [mark] under each of these prefixes and an id.
const (
	chatNote  = "chat:"
	topicNote = "topic:"
)

// A mark tells of the latest message that was stored from a chat or a topic.
type mark struct {
	id     string // of the chat or topic, from the note's key
	Millis int64  `json:"at"`
	Direct bool   `json:"direct,omitempty"`
	// AllTalk says that the chat needed no mention then. Otherwise its later talk was heard and passed over.
	AllTalk bool `json:"all_talk,omitempty"`
	// Chat and Anchors are a topic's. The only way into one is to reply to a message in it.
	Chat    string   `json:"chat,omitempty"`
	Anchors []string `json:"anchors,omitempty"`
}

func (c *Channel) notesOn(m *message, direct bool) map[string]string {
	notes := map[string]string{chatNote + m.Chat: encode(mark{Millis: m.millis(), Direct: direct, AllTalk: !on(c.config.RequireMention)})}
	if m.Thread != "" {
		anchors := slices.Compact([]string{m.ID, cmp.Or(m.Root, m.ID)})
		notes[topicNote+m.Thread] = encode(mark{Millis: m.millis(), Chat: m.Chat, Anchors: anchors})
	}
	return notes
}

// marks returns the marks of one kind whose ids begin with prefix, the latest first.
func (c *Channel) marks(kind, prefix string) ([]mark, error) {
	notes, err := c.notebook.Notes(kind + prefix)
	var marks []mark
	for key, value := range notes {
		if m := (mark{id: key[len(kind):]}); json.Unmarshal([]byte(value), &m) == nil {
			marks = append(marks, m)
		}
	}
	slices.SortFunc(marks, func(a, b mark) int { return cmp.Compare(b.Millis, a.Millis) })
	return marks, err
}

// anchorsIn returns the ids of messages in a topic, or none if nothing from it has been stored.
func (c *Channel) anchorsIn(topic string) ([]string, error) {
	marks, err := c.marks(topicNote, topic)
	if i := slices.IndexFunc(marks, func(m mark) bool { return m.id == topic }); i >= 0 {
		return marks[i].Anchors, nil
	}
	return nil, err
}

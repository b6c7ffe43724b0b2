package feishu

import (
	"encoding/json"
	"math"
	"slices"
	"time"

	"github.com/clawgate/clawgate/internal/emulator/must"
)

// A card is a CardKit entity.
type card struct {
	json      string
	streaming bool
	sequence  int64
	message   *message // nil until it is sent
	updates   meter
}

type cardData struct{ Type, Data string }

func (s *Server) createCard(r request) (any, *refusal) {
	var given cardData
	if no := r.decode(&given); no != nil {
		return nil, no
	}
	c, id := &card{}, s.newID("7355")
	if no := s.replace(c, given); no != nil {
		return nil, no
	}
	s.cards[id] = c
	return object{"card_id": id}, nil
}

func (s *Server) replace(c *card, with cardData) *refusal {
	var v view
	switch v.showCard(with.Data); {
	case with.Type != "card_json" || !shared(with.Data):
		return blame(300302, "the card is not card_json with update_multi")
	case len(with.Data) > maxRichRequest:
		return blame(200860, "Card content exceeds limit")
	case v.refusal != nil:
		return v.refusal
	}
	parsed, _ := parseCard(with.Data)
	c.json, c.streaming = with.Data, parsed.Config.Streaming
	if c.message == nil {
		return nil
	}
	return s.show(c.message, c.json, &v)
}

// updateCard replaces a whole card, or streams the text of one element.
func (s *Server) updateCard(r request) (any, *refusal) {
	var update struct {
		Card     cardData
		Content  string
		Sequence int64
	}
	if no := r.decode(&update); no != nil {
		return nil, no
	}
	c := s.cards[r.PathValue("card")]
	switch {
	case c == nil:
		return nil, blame(200740, "The card entity does not exist")
	case update.Sequence <= c.sequence || update.Sequence > math.MaxInt32:
		return nil, blame(300317, "The sequence number for operating on the card did not increment consecutively")
	case !s.allows(&c.updates, 10, time.Second):
		return nil, blame(230020, "This operation triggers the frequency limit")
	}
	if id := r.PathValue("element"); id != "" {
		parsed, _ := parseCard(c.json)
		i := slices.IndexFunc(parsed.Body.Elements, func(e element) bool { return e.ID == id })
		switch {
		case !c.streaming:
			return nil, refuse(300309, "Streaming mode is closed")
		case i < 0 || update.Content == "":
			return nil, blame(300313, "no such element, or no content")
		}
		var changed object
		_ = json.Unmarshal([]byte(c.json), &changed) // it has been parsed before
		changed["body"].(object)["elements"].([]any)[i].(object)["content"] = update.Content
		update.Card = cardData{"card_json", must.JSON(changed)}
	}
	c.sequence = update.Sequence
	return object{}, s.replace(c, update.Card)
}

// Streaming counts the cards that show as still being written.
func (s *Server) Streaming() (count int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.cards {
		if c.streaming && c.message != nil && !c.message.recalled {
			count++
		}
	}
	return count
}

// EndStreaming turns streaming off in every card, as ten minutes do.
func (s *Server) EndStreaming() {
	s.change(func() {
		for _, c := range s.cards {
			c.streaming = false
		}
	})
}

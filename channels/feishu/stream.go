package feishu

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
)

const (
	cardsPath = "/open-apis/cardkit/v1/cards"
	// sequenceLeap is added to a sequence that was too low, as after the clock is set back.
	sequenceLeap = int64(24 * time.Hour / time.Millisecond)
)

// A stream is a CardKit card that shows a preview. Its updates are numbered by
// the card's age in milliseconds, which rises across a restart with nothing
// stored, and fits the 31 bits allowed for the 14 days that a card can change.
type stream struct {
	id      bus.MessageID // "message/card/created"
	card    string
	created time.Time

	mu       sync.Mutex // held for a whole update, so that they go one at a time
	sequence int64
}

// startPreview sends a streamed card or, where CardKit cannot be used, an ordinary one to be edited.
func (c *Channel) startPreview(ctx context.Context, to bus.Place, part channels.Part) (bus.MessageID, error) {
	part.Key = "" // a repeat would return a message that shows another card
	if !c.noCardKit.holds() {
		var card struct {
			ID string `json:"card_id"`
		}
		created := time.Now()
		err := c.api.call(ctx, request{doing: "create a card", method: http.MethodPost, path: cardsPath, body: cardData(part, to)}, &card)
		if err == nil {
			id, err := c.post(ctx, to, part, form{cardKind, encode(object{"type": "card", "data": object{"card_id": card.ID}})})
			if err != nil {
				return "", err
			}
			return bus.MessageID(fmt.Sprintf("%s/%s/%d", id, card.ID, created.UnixMilli())), nil
		}
		if !c.noCardKit.learn(err) {
			return "", err
		}
		c.log.Debug("previews are edited, not streamed", "error", err)
	}
	return c.post(ctx, to, part, cardForm(part, to, false))
}

func cardData(part channels.Part, to bus.Place) object {
	return object{"type": "card_json", "data": cardForm(part, to, part.Preview).content}
}

// streamOf returns nil for a message that is not streamed.
func (c *Channel) streamOf(id bus.MessageID) *stream {
	fields := strings.Split(string(id), "/")
	if len(fields) != 3 {
		return nil
	}
	created, _ := strconv.ParseInt(fields[2], 10, 64) // startPreview wrote it
	s, _ := c.streams.LoadOrStore(id, &stream{id: id, card: fields[1], created: time.UnixMilli(created)})
	return s.(*stream)
}

// update shows more of a preview, or ends it. The end replaces the whole card,
// since streaming turns itself off after ten minutes.
func (c *Channel) update(ctx context.Context, s *stream, in bus.Place, part channels.Part) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if part.Preview {
		err := c.putCard(ctx, s, "/elements/"+textElement+"/content", object{"content": markdown(part.Text)})
		if !says(err, streamingOff...) {
			return err
		}
	}
	err := c.putCard(ctx, s, "", object{"card": cardData(part, in)})
	if c.refusesCard(part, err); err == nil && !part.Preview {
		c.streams.Delete(s.id)
	}
	return err
}

func (c *Channel) putCard(ctx context.Context, s *stream, path string, body object) error {
	for retried := false; ; retried = true {
		s.sequence = max(s.sequence+1, time.Since(s.created).Milliseconds())
		body["sequence"] = s.sequence
		err := c.api.call(ctx, request{doing: "update a card", method: http.MethodPut, path: cardsPath + "/" + segment(s.card) + path, body: body}, nil)
		if retried || !says(err, sequenceTooLow) {
			return err
		}
		s.sequence += sequenceLeap
	}
}

package api

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strings"
	"time"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/store"
)

const keyHeader = "Idempotency-Key"

// A submission is a request on its way to the bus.
type submission struct {
	bus.Request
	uploads []upload
	// size is that of its texts so far.
	size int
}

func chatOf(caller store.PersonID) store.Chat {
	channel, address := caller.Split()
	return store.Chat{Channel: channel, Address: address, Direct: true}
}

func callerAt(chat store.Chat) store.PersonID {
	return store.PersonID(chat.Channel + ":" + chat.Address)
}

// caller returns the person that the token and a user are.
func (c *call) caller(user string) (store.PersonID, error) {
	if len(user) > maxName {
		return "", invalid("user", "user may have %d bytes.", maxName)
	}
	return c.token.Person(user), nil
}

// agent returns the own name of one that a caller may use. param is where the request names it.
func (c *call) agent(caller store.PersonID, param, name string) (string, error) {
	agent, ok := c.Agents.Find(chatOf(caller), c.token.Admin, name)
	if !ok {
		p := refuse(http.StatusNotFound, "model_not_found", "%s must name an agent that this caller may use, such as %s. /v1/models lists them.", param, store.DefaultAgent)
		p.Param = &param
		return "", p
	}
	return agent.Name, nil
}

// newSubmission addresses one. A user has a conversation with each agent, and a nameless caller one for each request.
func (c *call) newSubmission(body []byte, user, agentParam, agent string) (*submission, error) {
	caller, err := c.caller(user)
	if err != nil {
		return nil, err
	}
	if agent, err = c.agent(caller, agentParam, cmp.Or(agent, store.DefaultAgent)); err != nil {
		return nil, err
	}
	id := strings.ToLower(rand.Text())
	s := &submission{Request: bus.Request{From: caller, Thread: agent, Agent: agent, Message: bus.Message{ID: bus.MessageID(id)}}}
	if caller.Nameless() {
		s.Thread, s.Literal = id, true
	}
	if key := c.r.Header.Get(keyHeader); len(key) > maxName {
		return nil, invalid("", "%s may have %d bytes.", keyHeader, maxName)
	} else if key != "" {
		digest := sha256.Sum256(body)
		s.Key, s.Digest = c.token.ID+"/"+key, c.r.URL.Path+" "+hex.EncodeToString(digest[:])
	}
	return s, nil
}

// count adds a text to the submission's size.
func (s *submission) count(text string) error {
	if s.size += len(text); s.size > maxText {
		return refuse(http.StatusRequestEntityTooLarge, "request_too_large", "A request may hold %d MiB of text. Send more as a file.", maxText>>20)
	}
	return nil
}

// submit returns once the request is on disk. Its ticket must be closed.
func (c *call) submit(s *submission) (ticket bus.Ticket, err error) {
	if err = c.port.keep(s); err == nil {
		ticket, err = c.port.Submit(s.Request)
	}
	if len(s.uploads) > 0 && (err != nil || ticket.Repeated || ticket.TaskID == 0) {
		c.port.discard(s.Message.ID)
	}
	s.uploads, s.Message = nil, bus.Message{} // the request may stay open for long
	c.releaseBody()
	return ticket, err
}

// handOver records the delivery of those messages that were waiting for it. A prompt can be answered from then on.
func (c *call) handOver(messages ...*bus.Outbound) error {
	for _, o := range messages {
		if o.State != store.OutboundPending {
			continue
		}
		delivered := *o
		delivered.File = nil // which is yet to be fetched
		if err := c.Bus.Outbox().Advance(c.ctx, &delivered, "", true, nil); err != nil {
			return err
		}
	}
	return nil
}

func timeOf(i store.Instant) time.Time {
	if i == 0 {
		return time.Time{}
	}
	return i.Time().UTC()
}

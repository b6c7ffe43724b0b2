package bus

import (
	"errors"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/store"
)

// The API is a channel on which each message is a request that awaits its own answer. So a
// message never steers another's turn, and an answer counts as delivered once it is stored, where
// its request, or any later one, reads it. Only prompts and what jobs send wait to be fetched.

// These refuse a [Request], of which nothing is then stored.
var (
	ErrKeyReused = errors.New("the idempotency key was used for a different request")
	ErrBacklog   = errors.New("the conversation has too many requests queued")
)

// A Request is a message from one of a token's callers.
type Request struct {
	From PersonID
	// Thread is one in the caller's own chat. Its conversations are bound to Agent.
	Thread, Agent string
	// Message must have an ID.
	Message Message
	// Literal makes it a turn even if it reads as a command, or could answer a question.
	Literal bool
	// Key, unless it is empty, makes it count once. Digest stands for all that it asks.
	Key, Digest string
	// WithEvents says that its reader wants those.
	WithEvents bool
}

// A Ticket is what became of a [Request].
type Ticket struct {
	store.Receipt
	// Repeated says that an earlier request had its key, and the receipt is that one's.
	Repeated bool
	// Prompts are those that are part of the receipt's reply. They are still pending.
	Prompts []*Outbound
	// Reader follows the receipt's task, if it has one.
	Reader *Reader
}

// Close closes the ticket's reader.
func (t Ticket) Close() {
	if t.Reader != nil {
		t.Reader.Close()
	}
}

// Submit stores a request, in one transaction with its receipt.
func (p *Pickup) Submit(request Request) (ticket Ticket, _ error) {
	err := p.bus.transact(func(d *desk) error {
		if d.TokenOf(request.From) == nil {
			return ErrRevoked
		}
		var reader *Reader
		d.tx.OnCommit(func() { // before the task can start
			if reader != nil {
				reader.open()
			}
		})
		c, err := d.submit(request, &ticket)
		if c != nil {
			reader = p.newReader(c)
			reader.task, reader.after, reader.deaf, reader.stale = ticket.TaskID, ticket.After, !request.WithEvents, ticket.Repeated
			ticket.Reader = reader
		}
		return err
	})
	return ticket, err
}

// submit fills in a ticket, and returns the conversation of its task, if it has one.
func (d *desk) submit(request Request, ticket *Ticket) (*store.Conversation, error) {
	if request.Key != "" {
		switch earlier, err := d.tx.Receipt(request.Key); {
		case err != nil:
			return nil, err
		case earlier != nil && earlier.Digest != request.Digest:
			return nil, ErrKeyReused
		case earlier != nil:
			ticket.Receipt, ticket.Repeated = *earlier, true
			return d.tx.ConversationOf(earlier.TaskID)
		}
	}
	in := inboundFrom(request.From, request.Message)
	in.Place.Thread = request.Thread
	l, err := d.lineWith(in.Place, request.Agent)
	if err != nil {
		return nil, err
	}
	paused, full := l.where(waiting), l.partial
	if d.said = []*Outbound{}; request.Literal {
		err = d.enqueue(l, in, 0)
	} else {
		err = d.accept(in)
	}
	if err != nil {
		return nil, err
	}

	ticket.Receipt = store.Receipt{Key: request.Key, Digest: request.Digest, Requester: request.From, CreatedAt: d.tx.Now}
	var conversation *store.Conversation
	if here, task := d.begun(l, in, paused); task != nil {
		ticket.TaskID, conversation = here.root(task).ID, here.Conversation
		if task.Lease > 0 {
			ticket.After, err = d.catchUp(here, ticket.TaskID)
		} else if full && here == l {
			err = ErrBacklog
		}
	}
	if ticket.Reply, ticket.Prompts = d.saidIn(l); err == nil && request.Key != "" {
		err = d.tx.AddReceipt(ticket.Receipt)
	}
	return conversation, err
}

// begun returns the task that a message has made, or the one of those paused that it has let go on, or nil.
func (d *desk) begun(l *line, in Inbound, paused []*store.Task) (*line, *store.Task) {
	for _, here := range d.lines {
		task := here.first(func(t *store.Task) bool {
			erases := t.Kind == store.TaskErase && here != l && here.ChatID == l.ChatID // in a conversation that it has opened
			return queued(t) && (t.Input.ID == in.Message.ID && here == l || erases || slices.Contains(paused, t))
		})
		if task != nil {
			return here, task
		}
	}
	return nil, nil
}

// catchUp returns the last outbound of a turn that goes on. Any prompt of the turn's that is still owed is said again.
func (d *desk) catchUp(l *line, turn TaskID) (last store.OutboundID, _ error) {
	sent, err := d.tx.TaskOutbounds(turn, l.ChatID, 0)
	for _, o := range sent {
		if last = o.ID; o.State == store.OutboundPending && !slices.ContainsFunc(d.said, func(said *Outbound) bool { return said.ID == o.ID }) {
			d.said = append(d.said, o)
		}
	}
	return last, err
}

func inboundFrom(caller PersonID, m Message) Inbound {
	channel, id := caller.Split()
	name, _ := caller.Caller()
	return Inbound{Place: Place{Channel: channel, Chat: id, Direct: true}, Sender: Sender{ID: id, Name: name}, Message: m}
}

// lineWith is lineAt for a place whose conversations are bound to an agent.
func (d *desk) lineWith(place Place, agent string) (*line, error) {
	switch conversation, err := d.tx.CurrentConversation(place.Channel, place.Chat, place.Thread); {
	case err != nil:
		return nil, err
	case conversation != nil:
		return d.read(conversation)
	}
	chat, err := d.tx.EnsureChat(place.Channel, place.Chat, place.Direct)
	if err != nil {
		return nil, err
	}
	return d.open(&store.Conversation{Chat: *chat, Thread: place.Thread, Agent: agent})
}

// saidIn returns what the transaction has posted to a conversation's thread, and the prompts among that.
func (d *desk) saidIn(l *line) (reply string, prompts []*Outbound) {
	var paragraphs []string
	for _, o := range d.said {
		if o.ChatID != l.ChatID || o.Thread != l.Thread || o.Amends != 0 || o.Kind == store.OutboundProgress {
			continue
		}
		if paragraphs = append(paragraphs, o.Text); o.PauseID != 0 {
			prompts = append(prompts, o)
		}
	}
	return strings.Join(paragraphs, "\n\n"), prompts
}

// Stop cancels a turn, unless it has ended.
func (b *Bus) Stop(turn TaskID) error {
	return b.transact(func(d *desk) error {
		conversation, err := d.tx.ConversationOf(turn)
		if conversation == nil {
			return err
		}
		return d.stopTask(conversation.ID, turn, d.say("Stopped."))
	})
}

func (d *desk) stopTask(conversation store.ConversationID, id TaskID, notice string) error {
	l, err := d.line(conversation)
	if err == nil && l.partial {
		err = d.readAllTasks(l)
	}
	if err != nil {
		return err
	}
	if task := l.task(id); task != nil && task.EndedAt == 0 && task.Kind != store.TaskErase {
		return d.abort(l, task, store.TaskCancelled, notice)
	}
	return nil
}

// Answer settles a pause for one of a token's callers, as their press of a button would, or returns why it
// does not. A question takes the text, and an approval is rejected unless approve is set.
func (b *Bus) Answer(by PersonID, id store.PauseID, text string, approve bool) (refusal string, _ error) {
	err := b.transact(func(d *desk) error {
		if d.TokenOf(by) == nil {
			return ErrRevoked
		}
		p, err := d.tx.Pause(id)
		if err != nil {
			return err
		}
		choice := choiceReject
		if p != nil && p.Kind == store.PauseInput {
			choice = choiceTyped
		} else if approve {
			choice = choiceApprove
		}
		refusal, err = d.choose(p, inboundFrom(by, Message{Text: text}), choice)
		return err
	})
	return refusal, err
}

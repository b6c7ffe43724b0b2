package api

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

// A completion is OpenAI's, or one chunk of it.
type completion struct {
	ID      string   `json:"id"`
	Object  string   `json:"object"`
	Created int64    `json:"created"`
	Model   string   `json:"model"`
	Choices []choice `json:"choices"`
	Usage   *usage   `json:"usage,omitempty"`
	Extra   *extra   `json:"clawgate,omitempty"`
}

type choice struct {
	Index   int     `json:"index"`
	Message *words  `json:"message,omitempty"`
	Delta   *words  `json:"delta,omitempty"`
	Finish  *string `json:"finish_reason"`
}

type words struct {
	Role    string `json:"role,omitempty"`
	Content string `json:"content"`
}

type usage struct {
	Prompt     int `json:"prompt_tokens"`
	Completion int `json:"completion_tokens"`
	Total      int `json:"total_tokens"`
	Details    struct {
		Cached int `json:"cached_tokens"`
	} `json:"prompt_tokens_details"`
}

func (c *call) usageOf(task store.TaskID, since store.Instant) (*usage, error) {
	counts, err := c.Store.TokenCountsOf(task, since)
	u := &usage{Prompt: counts.Input, Completion: counts.Output, Total: counts.Input + counts.Output}
	u.Details.Cached = counts.Cached
	return u, err
}

// extra is what a completion has beyond OpenAI's.
type extra struct {
	Task  string          `json:"task"`
	State store.TaskState `json:"state"`
	// Notices are the gateway's remarks beside an answer, which would spoil one that a program reads.
	Notices []string `json:"notices,omitempty"`
	Files   []file   `json:"files,omitempty"`
}

// An exchange is one request for a completion, with what it has come to so far.
type exchange struct {
	*call
	head   completion
	ticket bus.Ticket
	// stream is the client's wish, and begun says that it has had a chunk.
	stream, begun bool
	draft         draft
	// unsent is the content that the client does not have yet.
	unsent   strings.Builder
	answered bool
	failure  *bus.Outbound
	finish   string
	extra    extra
	pending  []*bus.Outbound
}

func (c *call) complete() error {
	var request chatRequest
	body, err := c.decodeLoosely(&request)
	if err = cmp.Or(err, request.check()); err != nil {
		return err
	}
	s, err := c.newSubmission(body, request.User, "model", request.Model)
	if err == nil {
		err = s.fill(request.Messages)
	}
	if err != nil {
		return err
	}
	s.WithEvents, request.Messages = request.Stream, nil
	ticket, err := c.submit(s)
	if err != nil {
		return err
	}
	defer ticket.Close()

	x := &exchange{call: c, ticket: ticket, stream: request.Stream, finish: "stop", pending: ticket.Prompts}
	x.head = completion{ID: "chatcmpl-" + rand.Text(), Created: ticket.CreatedAt.Time().Unix(), Model: s.Agent}
	x.draft.deaf = ticket.Repeated // it may have missed the start of the text
	x.add(ticket.Reply)
	if ticket.TaskID != 0 {
		x.extra.Task = idOf(ticket.TaskID)
		c.w.Header().Set("X-Clawgate-Task", x.extra.Task)
		err = x.follow()
	}
	if err == nil {
		return x.conclude(request.StreamOptions.IncludeUsage)
	}
	// Without a user or a key, nobody could come back for the answer.
	if s.From.Nameless() && s.Key == "" {
		if err := c.Bus.Stop(ticket.TaskID); err != nil {
			c.Log.Warn("an abandoned request was not stopped", "task", ticket.TaskID, "error", err)
		}
	}
	return err
}

// follow takes in the turn's news until it is at rest.
func (x *exchange) follow() error {
	for {
		news, err := x.ticket.Reader.Next(x.ctx)
		if err != nil {
			return err
		}
		for _, event := range news.Events {
			if x.stream {
				x.unsent.WriteString(x.draft.observe(event))
			}
		}
		for _, o := range news.Messages {
			x.take(o)
		}
		if x.extra.State = news.State; x.stream {
			err = x.sendUnsent()
		}
		if x.draft.contradicted {
			p := refuse(http.StatusBadGateway, "answer_restarted", "The model broke off and began its answer anew, so what was streamed is void.")
			p.final = true
			return p
		}
		if err == nil && x.stream && !news.Resting {
			err = x.flush()
		}
		if err != nil || news.Resting {
			return err
		}
	}
}

func (x *exchange) add(paragraph string) { x.unsent.WriteString(x.draft.paragraph(paragraph)) }

func (x *exchange) take(o *bus.Outbound) {
	x.pending = append(x.pending, o)
	switch o.Kind {
	case store.OutboundProgress:
	case store.OutboundFailure:
		x.failure = o
	case store.OutboundNotice:
		if x.extra.Notices = append(x.extra.Notices, o.Text); o.Cause == store.CauseTruncated {
			x.finish = "length"
		}
	case store.OutboundFile:
		x.extra.Files = append(x.extra.Files, *fileOf(o))
		x.add(strings.TrimSpace(o.Text + " [" + text.Literal(o.File.Name) + "](" + fileURL(o) + ")"))
	case store.OutboundReply:
		x.answered = true
		x.unsent.WriteString(x.draft.answer(o.Text))
	case store.OutboundQuestion:
		x.answered = true
		x.unsent.WriteString(x.draft.question(o.Text))
	default:
		x.answered = x.answered || o.Kind == store.OutboundApproval
		x.add(o.Text)
	}
}

// conclude ends the response. Its prompts count as seen from before the client can answer them.
func (x *exchange) conclude(withUsage bool) error {
	if err := cmp.Or(x.outcome(), context.Cause(x.ctx)); err != nil {
		return err
	}
	if !x.answered { // the gateway's words are all that there is, as after /compact
		x.add(paragraphs(x.extra.Notices))
		if x.extra.Notices = nil; x.extra.State == store.TaskWaitingInput {
			x.add(x.Bus.Language().Say("I have a question about this too, and will ask it once you have answered my earlier one."))
		}
	}
	last, used, err := x.head, new(usage), x.handOver(x.pending...)
	if x.ticket.TaskID != 0 {
		last.Extra = &x.extra
		if err == nil && (withUsage || !x.stream) {
			used, err = x.usageOf(x.ticket.TaskID, x.ticket.CreatedAt)
		}
	}
	if err != nil {
		return err
	}
	if !x.stream {
		last.Object, last.Usage = "chat.completion", used
		last.Choices = []choice{{Message: &words{"assistant", x.unsent.String()}, Finish: &x.finish}}
		return x.send(http.StatusOK, last)
	}
	err = errors.Join(x.sendUnsent(), x.chunk(last, choice{Delta: &words{}, Finish: &x.finish}))
	if last = x.head; withUsage {
		last.Usage = used
		err = errors.Join(err, x.chunk(last))
	}
	_, unwritten := io.WriteString(x.call, "data: [DONE]\n\n")
	return errors.Join(err, unwritten)
}

// outcome returns why the turn has come to nothing, or nil.
func (x *exchange) outcome() error {
	var p *problem
	switch {
	case x.failure != nil:
		p = refuse(http.StatusBadGateway, "turn_failed", "%s", text.Unescape(x.failure.Text))
		switch x.failure.Cause {
		case store.CauseOverflow:
			p = refuse(http.StatusBadRequest, "context_length_exceeded", "%s", p.Message)
		case store.CauseCap:
			p = refuse(http.StatusTooManyRequests, "insufficient_quota", "%s", p.Message)
		}
	case x.extra.State.Ended() && x.extra.State != store.TaskCompleted:
		p = refuse(http.StatusConflict, "turn_stopped", "The turn was stopped before it had an answer.")
	default:
		return nil
	}
	p.final = true
	return p
}

func (x *exchange) sendUnsent() error {
	if x.unsent.Len() == 0 {
		return nil
	}
	defer x.unsent.Reset()
	return x.chunk(x.head, choice{Delta: &words{Content: x.unsent.String()}})
}

func (x *exchange) chunk(c completion, choices ...choice) error {
	if !x.begun {
		x.begun, choices[0].Delta.Role = true, "assistant"
	}
	c.Object, c.Choices = "chat.completion.chunk", append([]choice{}, choices...)
	return x.emit("", 0, c)
}

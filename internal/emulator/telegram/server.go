// Package telegram emulates Telegram's Bot API for one bot, and the people who
// write to it. It follows https://core.telegram.org/bots/api and the
// open-source Bot API server, and refuses what they refuse.
//
// A story takes a [Seat] in a chat, says something, and waits for the answer:
//
//	server := telegram.New(telegram.Options{})
//	ada := server.Direct(telegram.User{ID: 1, Name: "Ada"})
//	ada.Say("hello")
//	err := server.Wait(ctx, func() bool { return len(ada.Messages()) == 1 })
//
// Every method is safe for concurrent use.
package telegram

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/clawgate/clawgate/internal/emulator/must"
)

// The one bot that the server knows.
const (
	Token       = "7001002003:AAEmulatedTokenThatOpensNothing_0123"
	BotID       = 7001002003
	BotUsername = "clawgate_test_bot"
	// Mention addresses the bot when it stands in a message.
	Mention = "@" + BotUsername
)

// Options vary the server. The zero value is a current server with rate limits,
// and a bot that sees every group message.
type Options struct {
	// Privacy hides the group messages that are neither commands for the bot
	// nor replies to it, mentions included.
	Privacy bool
	// NoDrafts makes sendMessageDraft unknown, as on an older server.
	NoDrafts bool
	// Local, if not empty, is where the folder of a server run with --local is mounted.
	Local string
	// NoRateLimits accepts sends and edits at any pace.
	NoRateLimits bool
	// Now dates messages and drives expiry and rate limits. Nil means [time.Now].
	// Long polls, [Delay] and the retries of a webhook wait on ordinary timers.
	Now func() time.Time
}

// A Server is the Bot API as an [http.Handler].
type Server struct {
	options Options

	mu        sync.Mutex // guards all below, and everything they point to
	changed   chan struct{}
	calls     []Call
	rules     []*rule
	queue     queue
	hook      hook
	hookSetAt time.Time
	chats     map[int64]*chat
	users     map[int64]bool // everyone who has a seat anywhere
	files     map[string][]byte
	paths     map[string]filePath
	presses   map[string]time.Time // those that await an answer
	pace      window
	serial    int // the last number used in an opaque id
}

// New returns a server with no chats.
func New(options Options) *Server {
	if options.Now == nil {
		options.Now = time.Now
	}
	return &Server{
		options: options,
		changed: make(chan struct{}),
		queue:   queue{nextID: 100, lastOffset: -1},
		chats:   map[int64]*chat{},
		users:   map[int64]bool{},
		files:   map[string][]byte{},
		paths:   map[string]filePath{},
		presses: map[string]time.Time{},
	}
}

// Changed returns a channel that is closed at the next change to anything that
// the server reports. Take it before looking, so that no change is missed.
func (s *Server) Changed() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.changed
}

// Wait blocks until done, which may call the server, is true or ctx ends.
func (s *Server) Wait(ctx context.Context, done func() bool) error {
	for {
		changed := s.Changed()
		if done() {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// announce wakes whoever waits for a change.
func (s *Server) announce() {
	close(s.changed)
	s.changed = make(chan struct{})
}

// unlockChanged releases the lock after a change.
func (s *Server) unlockChanged() {
	s.announce()
	s.mu.Unlock()
}

func (s *Server) opaqueID(prefix string) string {
	s.serial++
	return fmt.Sprint(prefix, s.serial)
}

// A Call is one request that carried the bot's token.
type Call struct {
	// Method is the Bot API method, or [Download].
	Method string
	Params map[string]string
	Chat   int64
	At     time.Time
	// Code is 200 or the error code. It is zero while the call is open, and if it got no answer.
	Code int
	// Refusal is the error's description, unless a [Fault] made it up.
	Refusal string
}

// Download stands for a file download wherever a method is named.
const Download = "download"

// Calls lists the calls of the given methods, or of all, in order of arrival.
func (s *Server) Calls(methods ...string) []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.calls), func(c Call) bool {
		return len(methods) > 0 && !slices.Contains(methods, c.Method)
	})
}

// An object is a JSON object on the wire.
type object = map[string]any

// A refusal is an error as the Bot API reports it.
type refusal struct {
	code        int
	description string
	parameters  object
}

func badRequest(format string, args ...any) *refusal {
	return &refusal{code: http.StatusBadRequest, description: "Bad Request: " + fmt.Sprintf(format, args...)}
}

var (
	notFound     = &refusal{code: http.StatusNotFound, description: "Not Found"}
	unauthorized = &refusal{code: http.StatusUnauthorized, description: "Unauthorized"}
)

// A response is an answer that is ready to be written. The zero response drops the connection.
type response struct {
	code      int
	mediaType string
	body      []byte
	refusal   string
}

func respond(result any, refused *refusal) response {
	code, envelope := http.StatusOK, object{"ok": true, "result": result}
	description := ""
	if refused != nil {
		description = refused.description
		code, envelope = refused.code, object{"ok": false, "error_code": refused.code, "description": refused.description}
		if refused.parameters != nil {
			envelope["parameters"] = refused.parameters
		}
	}
	return response{code, "application/json", []byte(must.JSON(envelope)), description}
}

// ServeHTTP answers /bot<token>/<method> and /file/bot<token>/<path>.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var answer response
	if req, refused := parseRequest(r); refused != nil {
		answer = respond(nil, refused)
	} else {
		answer = s.serve(r.Context(), req)
	}
	if answer.code == 0 {
		panic(http.ErrAbortHandler)
	}
	w.Header().Set("Content-Type", answer.mediaType)
	w.WriteHeader(answer.code)
	_, _ = w.Write(answer.body) // the client may have left
}

// serve logs a call and answers it, through the fault that applies if there is one.
func (s *Server) serve(ctx context.Context, req request) response {
	call := Call{Method: req.method, Params: req.params, Chat: req.number("chat_id"), At: s.options.Now()}
	s.mu.Lock()
	index := len(s.calls)
	s.calls = append(s.calls, call)
	rule := s.takeRule(call)
	s.unlockChanged()

	var answer response
	if rule == nil {
		answer = s.dispatch(ctx, req)
	} else {
		answer = rule.fault(attempt{ctx.Done(), rule.lifted, func() response { return s.dispatch(ctx, req) }})
	}

	s.mu.Lock()
	defer s.unlockChanged()
	s.calls[index].Code = answer.code
	if rule == nil {
		s.calls[index].Refusal = answer.refusal
	}
	return answer
}

func (s *Server) dispatch(ctx context.Context, req request) response {
	method := strings.ToLower(req.method)
	if method == "getupdates" {
		return s.getUpdates(ctx, req)
	}
	s.mu.Lock()
	defer s.unlockChanged()
	switch method {
	case Download:
		return s.download(req)
	case "getme":
		me := botUser()
		me["can_join_groups"], me["can_read_all_group_messages"] = true, !s.options.Privacy
		return respond(me, nil)
	case "setwebhook", "deletewebhook":
		return respond(true, s.setWebhook(req))
	case "getwebhookinfo":
		return respond(s.webhookInfo(), nil)
	case "setmycommands":
		return respond(true, checkCommands(req))
	case "sendmessage":
		return respond(s.sendMessage(req))
	case "senddocument":
		return respond(s.sendFile(req, "document"))
	case "sendphoto":
		return respond(s.sendFile(req, "photo"))
	case "sendmediagroup":
		return respond(s.sendMediaGroup(req))
	case "editmessagetext":
		return respond(s.editMessage(req, true))
	case "editmessagereplymarkup":
		return respond(s.editMessage(req, false))
	case "deletemessage":
		return respond(true, s.deleteMessage(req))
	case "sendchataction":
		return respond(true, s.sendChatAction(req))
	case "sendmessagedraft":
		return respond(true, s.sendMessageDraft(req))
	case "answercallbackquery":
		return respond(true, s.answerCallbackQuery(req))
	case "getfile":
		return respond(s.getFile(req))
	}
	return respond(nil, methodNotFound)
}

var methodNotFound = &refusal{code: http.StatusNotFound, description: "Not Found: method not found"}

func botUser() object {
	return object{"id": int64(BotID), "is_bot": true, "first_name": "Clawgate", "username": BotUsername}
}

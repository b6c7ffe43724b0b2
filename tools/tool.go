// Package tools turns a model's request into a checked call, and the call into
// text that is safe to store and to show.
//
// [Registry.Prepare] changes nothing, so a call can be judged, shown to an
// approver and prepared again after a pause. [Call.Run] is the only way to a
// handler. Whatever a tool wants from the conversation, such as a question
// asked or a file sent, comes back in its [Result] for the loop to commit.
package tools

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/clawgate/clawgate/store"

	"github.com/google/jsonschema-go/jsonschema"
)

// A Scope is where a call takes place. Its paths are absolute.
type Scope struct {
	Workspace string // has no symlinks; made when a tool first needs it
	WorkDir   string // relative paths start here; it may have been deleted
	Spool     string // an existing private folder for copies of files to send
	// Skills are folders that may be read without asking. They may not exist.
	Skills []string

	Turn     *Turn    // for tools that keep things for a conversation or a person
	Chat     Chat     // the call's own
	Channels []string // those that can be written to
	// OpenChats lists the other chats that may be written to without asking.
	OpenChats []Chat
	// Lock, unless it is nil, keeps other processes from writing to a path.
	Lock func(ctx context.Context, path string) (unlock func(), _ error)
}

// A Chat is a place to which a message can go.
type Chat struct{ Channel, ID string }

// Reach says what a tool can affect, which is what policies judge.
type Reach int

const (
	// Anything is the zero Reach, so a tool that declares none needs an admin.
	Anything Reach = iota
	// Host tools run a program on the gateway's machine.
	Host
	// Shared tools change what all of an agent's chats use, such as its skills.
	Shared
	// Web tools read from the public internet.
	Web
	// Local tools touch only their path arguments and their own conversation.
	Local
	// Dialog tools only speak to the requester, or steer the turn.
	Dialog
)

// A Tool is something that the model can call. Make one with [New].
type Tool struct {
	Name        string
	Description string
	Aliases     []string // other names that it answers to
	Hidden      bool     // accepted, but not offered to the model
	Replayable  bool     // read-only or idempotent, so it may run again after a crash
	OwnTimeout  bool     // it limits its own time, in place of [Timeout]
	Private     bool     // its results hold private data, even without a path
	Inherent    bool     // an agent's list of tools does not leave it out
	Reach       Reach
	// When, if set, says which turns have the tool at all.
	When func(*Turn) bool

	signature func() signature // nil for a [Foreign] tool, which has check
	check     func(Object) error
	schema    func() json.RawMessage
	newArgs   func() any // a pointer to a copy of the defaults
	handle    func(ctx context.Context, env Env, args any) (Result, error)
}

// New completes t with a handler, whose error becomes a failed result and so is
// written for the model. The handler must return soon after ctx ends.
//
// The fields of the struct A are the parameters, and defaults holds the values
// of those left out. Fields of type [ReadPath] and [WritePath] are resolved and
// reported to the policy. Other fields are strings, bools, ints, [Object]s,
// [Value]s, and structs and slices of those. *A may be a [Normalizer], an [Addresser],
// a [Reacher], a [Fetcher], a [Confiner] or a [Proxy]. The field tags are:
//
//	json:"name,omitempty"  the name; without omitempty, the parameter is required
//	jsonschema:"text"      a description
//	alias:"one,two"        other names that it answers to
//	default:"none"         a path that is left out stays empty, and is no access
//	offer:"no"             accepted, but left out of the schema
//	verbatim:"yes"         an array arrives as its JSON text, in which keys keep their order
func New[A any](t Tool, defaults A, handle func(context.Context, Env, A) (Result, error)) *Tool {
	t.Description = strings.Join(strings.Fields(t.Description), " ")
	t.signature = sync.OnceValue(func() signature { return signatureOf(reflect.TypeFor[A]()) })
	t.schema = sync.OnceValue(func() json.RawMessage { return schemaOf(reflect.TypeFor[A](), t.signature()) })
	t.newArgs = func() any { return new(defaults) }
	t.handle = func(ctx context.Context, env Env, args any) (Result, error) {
		return handle(ctx, env, *args.(*A))
	}
	return &t
}

// A Normalizer is an argument struct with rules beyond its types.
type Normalizer interface {
	// Normalize refuses bad arguments and rewrites the rest to what will take
	// effect. It is called before paths are resolved, and has no side effects.
	Normalize() error
}

// An Addresser is an argument struct that names a chat.
type Addresser interface {
	// Address fills in what was left out, and returns the chat. It has no side effects.
	Address(Scope) (Chat, error)
}

// A Reacher is the argument struct of a tool whose actions differ in reach.
type Reacher interface{ Reach() Reach }

// A Fetcher is an argument struct that names a web address to request.
type Fetcher interface{ Target() string }

// A Confiner is the argument struct of a [Host] tool that can keep its program in the workspace.
type Confiner interface {
	// Confined reports whether the system will enforce that for this call.
	Confined() bool
}

// A Proxy is an argument struct that can stand for a call of another tool, which
// is then prepared, judged and run in its place.
type Proxy interface {
	// Forward returns that tool's name and JSON arguments, or an empty name.
	Forward() (name, arguments string)
}

// A Value is a parameter's type that has a shape of its own. The methods are those of its pointer.
type Value interface {
	Schema() *jsonschema.Schema
	// Set takes a parsed JSON value. Its error continues a sentence that starts with the parameter's name.
	Set(value any) error
}

// AnswersTo reports whether a call by that name would reach the tool.
func (t *Tool) AnswersTo(name string) bool {
	same := func(own string) bool { return fold(own) == fold(name) }
	return same(t.Name) || slices.ContainsFunc(t.Aliases, same)
}

// Matches reports whether an entry of a list means the tool. Wildcards are tried
// on its own name only, lest "e*" mean "exec".
func (t *Tool) Matches(entry string) bool {
	if strings.Contains(entry, "*") {
		return entry == "*" || doublestar.MatchUnvalidated(strings.ToLower(entry), strings.ToLower(t.Name))
	}
	return entry == t.Name || t.AnswersTo(entry)
}

// Schema returns the JSON Schema of the offered parameters. Do not modify it.
func (t *Tool) Schema() json.RawMessage { return t.schema() }

// A Result is a call's text for the model, and its effects for the loop to commit.
type Result struct {
	Text string
	// Whole, if set, is the longer text of which Text shows only a part.
	Whole    string
	Failed   bool
	Outage   bool      // it failed only because the store could not be read
	Private  bool      // as [Tool.Private], for this result alone
	Question *Question // pause and ask this; the answer replaces Text
	File     *File     // send this to the chat
	Message  *Message  // send this now
	WorkDir  string    // if set, the conversation's working directory from now on
	Final    bool      // Text is the turn's answer, and is never cut

	Marks    store.Marks     // for the rest of the turn
	Progress *store.Progress // show this in the turn's progress message
	// Start are children to run, each with a Brief. Their outcomes are handed over together, before the turn
	// can end. With Await there is one, whose outcome is the call's result.
	Start []store.Task
	Await bool
	// Background is work that no turn waits for, and Usage the model calls that the tool has made.
	Background []store.Task
	Usage      []store.Usage
	// Write, if set, gives the real result, in the transaction that stores it. So what it
	// writes happens exactly once. Beside it only Usage is read. It must be quick; its error is the store's, and fails the turn.
	Write func(*store.Tx) (Result, error)
}

// A Question is something that the model needs a person to answer.
type Question struct {
	Text        string
	Reason      string
	RequiredFor string
	Options     []string
}

// A Message is Markdown for a chat.
type Message struct {
	To   Chat
	Text string
}

// A File is an attachment for the chat.
type File struct {
	Name    string
	Path    string // a synced copy in [Scope.Spool], which the caller now owns
	Caption string
	Size    int64
}

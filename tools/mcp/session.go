package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/clawgate/clawgate/internal/await"
	"github.com/clawgate/clawgate/internal/httpclient"
	"github.com/clawgate/clawgate/internal/secret"
)

const (
	maxMessage = 16 << 20 // bytes from a server, on any transport
	// handshakeVersion is the last of the protocol that starts with initialize.
	handshakeVersion = "2025-11-25"
	// codeRejected is the code of the error in which the SDK wraps failures of its own transport.
	codeRejected = -32005
	// grace is how long a server has for each step of ending.
	grace = time.Second
)

var (
	errClosed   = errors.New("it closed the connection")
	errTooLarge = fmt.Errorf("it sent a message of more than %d MiB", maxMessage>>20)
)

// A silence is the error of waiting for so long in vain.
type silence time.Duration

func (s silence) Error() string { return "it did not answer within " + time.Duration(s).String() }

// A session is one connection to a server.
type session struct {
	*sdk.ClientSession
	transport Transport
	life      context.Context // its cause is why the session ended
	end       context.CancelCauseFunc
	changed   await.Bell   // has a token when the server's tools may have changed
	busy      atomic.Int32 // requests in progress
	program   *program     // nil unless the transport is Stdio
	release   []func()     // what close calls, last first
}

// A dialect is a transport and a version of the protocol; an empty one is the SDK's latest.
type dialect struct {
	transport Transport
	version   string
}

// dialects lists what to try, each only if the server refused the one before.
// The SDK would start with server/discover, but older servers can crash or fall
// silent at a method that they do not know, while newer ones refuse initialize.
func (s *Server) dialects() []dialect {
	switch s.Transport {
	case SSE:
		return []dialect{{SSE, handshakeVersion}}
	case "":
		return []dialect{{HTTP, handshakeVersion}, {SSE, handshakeVersion}, {HTTP, ""}}
	default:
		return []dialect{{s.Transport, handshakeVersion}, {s.Transport, ""}}
	}
}

// open connects and calls prepare, both within the server's timeout. The
// session lasts no longer than ctx, and the caller closes it.
func open(ctx context.Context, server *Server, mask secret.Masker, prepare func(context.Context, *session) error) (_ *session, first error) {
	limited, cancel := context.WithTimeoutCause(ctx, server.timeout(), silence(server.timeout()))
	defer cancel()
	for _, d := range server.dialects() {
		s := &session{transport: d.transport, changed: await.NewBell()}
		s.life, s.end = context.WithCancelCause(ctx)
		err := s.connect(limited, server, mask, d.version)
		understood := err == nil
		if understood {
			if err = prepare(limited, s); err == nil {
				return s, nil
			}
			first = nil
		}
		again := !understood && limited.Err() == nil && (first != nil || isRefusal(err))
		first = cmp.Or(first, s.explain(limited, err))
		if s.close(); !again {
			break
		}
	}
	return nil, first
}

// isRefusal reports whether a server is there, but does not speak the dialect.
func isRefusal(err error) bool {
	if status, ok := errors.AsType[*statusError](err); ok {
		return status.code == http.StatusBadRequest || status.code == http.StatusNotFound || status.code == http.StatusMethodNotAllowed
	}
	return answerIn(err) != nil
}

// answerIn returns the error with which the server answered, if it did.
func answerIn(err error) *jsonrpc.Error {
	if answer, ok := errors.AsType[*jsonrpc.Error](err); ok && answer.Code != codeRejected {
		return answer
	}
	return nil
}

func (s *session) connect(ctx context.Context, server *Server, mask secret.Masker, version string) error {
	dial := s.dialWeb
	if s.transport == Stdio {
		dial = func(server *Server) (sdk.Transport, error) { return s.startProgram(server, mask) }
	}
	transport, err := dial(server)
	if err != nil {
		return err
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "clawgate", Version: "1"}, &sdk.ClientOptions{
		Capabilities:           &sdk.ClientCapabilities{}, // nil would offer roots
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) { s.changed.Ring() },
	})
	tied := tiedTransport{transport, s.life, make(chan struct{})}
	s.ClientSession, err = within(ctx, func() (*sdk.ClientSession, error) {
		opened, err := client.Connect(ctx, tied, &sdk.ClientSessionOptions{ProtocolVersion: version})
		if err == nil {
			context.AfterFunc(s.life, func() { _ = opened.Close() })
		}
		return opened, err
	})
	if err != nil {
		return err
	}
	go func() { s.end(s.explain(s.life, cmp.Or(s.Wait(), io.EOF))) }()
	s.release = append(s.release, func() { waitFor(tied.closed, grace) }) // for the goodbye to an HTTP server
	return nil
}

// A tiedTransport closes its connection when life ends, which fails the requests
// that await an answer. Closing the SDK's session would wait for them.
type tiedTransport struct {
	sdk.Transport
	life   context.Context
	closed chan struct{}
}

func (t tiedTransport) Connect(ctx context.Context) (sdk.Connection, error) {
	conn, err := t.Transport.Connect(ctx)
	if err == nil {
		context.AfterFunc(t.life, func() {
			defer close(t.closed)
			_ = conn.Close() // the session is over, whatever the server says to that
		})
	}
	return conn, err
}

func (s *session) close() {
	s.end(errClosed)
	for i := range s.release {
		s.release[len(s.release)-1-i]()
	}
}

// explain returns the cause of an error from a request under ctx, without the SDK's layers.
func (s *session) explain(ctx context.Context, err error) error {
	if answer := answerIn(err); answer != nil {
		return fmt.Errorf("it answered with error %d: %s", answer.Code, answer.Message)
	}
	if s.life.Err() != nil {
		return context.Cause(s.life)
	}
	switch {
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case errors.Is(err, io.EOF):
		err = errClosed
	}
	if s.program != nil {
		return s.program.explain(err)
	}
	return httpclient.WithoutURL(err)
}

// within returns when do does, or else when ctx ends: the SDK does not give up
// a write to a full pipe. A panic at what a server sent becomes an error.
func within[T any](ctx context.Context, do func() (T, error)) (none T, _ error) {
	var result T
	done := make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- fmt.Errorf("its answer is malformed: %v", cause)
			}
		}()
		var err error
		result, err = do()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

// waitFor reports whether done closes in time.
func waitFor(done <-chan struct{}, limit time.Duration) bool {
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}

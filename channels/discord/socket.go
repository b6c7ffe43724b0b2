package discord

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/gorilla/websocket"

	"github.com/clawgate/clawgate/channels/wire"
	"github.com/clawgate/clawgate/internal/await"
)

// The opcodes of https://discord.com/developers/docs/topics/opcodes-and-status-codes.
const (
	opDispatch       = 0
	opHeartbeat      = 1
	opIdentify       = 2
	opResume         = 6
	opReconnect      = 7
	opInvalidSession = 9
	opHello          = 10
	opHeartbeatAck   = 11
)

const (
	// answerTimeout is how long Discord may take over Hello, or to acknowledge a heartbeat.
	// It lets a dead link be noticed while its session can still be resumed.
	answerTimeout = 15 * time.Second
	// maxFrame is well above the description of the largest server.
	maxFrame = 64 << 20
)

var errSilent = errors.New("the connection to Discord went silent; if this repeats, check the network and the proxy")

type frame struct {
	Op   int             `json:"op"`
	Data json.RawMessage `json:"d"`
	Seq  int64           `json:"s"`
	Kind string          `json:"t"`
}

// A socket is one connection to Discord's gateway. It keeps up the heartbeats by
// itself. It never sends a close frame, not even in answer to one, because the
// usual codes destroy the session.
type socket struct {
	ctx  context.Context
	end  context.CancelCauseFunc
	conn *websocket.Conn

	seq      atomic.Int64 // of the latest event
	overdue  *time.Timer  // runs while an answer is owed
	awaiting atomic.Bool
	writing  sync.Mutex
	beating  sync.WaitGroup
}

// dial returns a socket that lasts until ctx ends or it is closed.
func dial(ctx context.Context, client *http.Client, address string) (_ *socket, err error) {
	s := new(socket)
	s.ctx, s.end = context.WithCancelCause(ctx)
	address = strings.TrimRight(address, "/") + "/?v=" + discordgo.APIVersion + "&encoding=json"
	if s.conn, _, err = wire.Dial(s.ctx, client, wire.Socket{URL: address}); err != nil {
		s.end(nil)
		return nil, err
	}
	s.conn.SetReadLimit(maxFrame)
	s.conn.SetCloseHandler(func(int, string) error { return nil })
	s.overdue = time.AfterFunc(answerTimeout, func() { s.end(errSilent) })
	return s, nil
}

func (s *socket) close() {
	s.end(nil)
	s.beating.Wait()
	s.overdue.Stop()
}

// next returns the next frame that is not about heartbeats.
func (s *socket) next() (frame, error) {
	for {
		var f frame
		_, data, err := s.conn.ReadMessage()
		if s.ctx.Err() != nil {
			return f, context.Cause(s.ctx)
		}
		if err == nil {
			err = json.Unmarshal(data, &f)
		}
		if err != nil {
			return f, fmt.Errorf("lost the connection to Discord: %w", err)
		}
		switch f.Op {
		case opHeartbeat:
			s.heartbeat()
		case opHeartbeatAck:
			s.overdue.Stop()
			s.awaiting.Store(false)
		case opHello:
			var hello struct {
				Interval float64 `json:"heartbeat_interval"`
			}
			if json.Unmarshal(f.Data, &hello) != nil || hello.Interval < 1 {
				return f, errors.New("the socket's greeting is not Discord's; check base_url")
			}
			s.overdue.Stop()
			s.beating.Go(func() { s.beat(time.Duration(hello.Interval) * time.Millisecond) })
			return f, nil
		default:
			s.seq.Store(max(s.seq.Load(), f.Seq))
			return f, nil
		}
	}
}

// beat starts at a random point of the interval, as Discord asks.
func (s *socket) beat(interval time.Duration) {
	for pause := rand.N(interval); await.Sleep(s.ctx, pause); pause = interval {
		s.heartbeat()
	}
}

func (s *socket) heartbeat() {
	if !s.awaiting.Swap(true) {
		s.overdue.Reset(answerTimeout)
	}
	var seq any
	if n := s.seq.Load(); n > 0 {
		seq = n
	}
	s.send(opHeartbeat, seq)
}

// send ends the socket if it fails, so that the failure shows in next.
func (s *socket) send(op int, data any) {
	s.writing.Lock()
	defer s.writing.Unlock()
	if err := s.conn.WriteMessage(websocket.TextMessage, []byte(wire.JSON(map[string]any{"op": op, "d": data}))); err != nil {
		s.end(fmt.Errorf("lost the connection to Discord: %w", err))
	}
}

package feishu

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"
	"golang.org/x/sync/errgroup"

	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/wire"
	"github.com/clawgate/clawgate/internal/await"
)

const (
	usualPingEvery = 2 * time.Minute
	pongGrace      = 5 * time.Second
	writeTimeout   = 10 * time.Second
	// maxUnanswered bounds the events being handled. Beyond it, the socket is not read.
	maxUnanswered = 512

	tooManyConnections = "1000040350"
)

// The payloads of acknowledgements. A press needs a response in data, which is here {} in base64.
const (
	ackStored  = `{"code":200,"headers":null,"data":null}`
	ackPressed = `{"code":200,"headers":null,"data":"e30="}`
	ackFailed  = `{"code":500,"headers":null,"data":null}`
)

// A socket is one long connection.
type socket struct {
	conn      *websocket.Conn
	service   int64
	pingEvery atomic.Int64 // a time.Duration
	writing   sync.Mutex
}

// clientConfig comes with the address and with pongs. Its reconnection times are
// not followed: they would leave the bot deaf for minutes after a blip.
type clientConfig struct{ PingInterval int }

// listenOnSocket receives over one connection until it breaks.
func (c *Channel) listenOnSocket(ctx context.Context, sink channels.Sink) error {
	in, err := c.newIntake(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s, err := c.dial(ctx)
	if err != nil {
		return err
	}
	sink.Report(nil)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { in.run(ctx, sink); return nil })
	group.Go(func() error {
		defer s.conn.Close()
		return s.keepAlive(ctx)
	})
	group.Go(func() error { return s.serve(ctx, in, sink) })
	return fmt.Errorf("the long connection broke: %w", group.Wait())
}

// An endpoint is good for one connection.
type endpoint struct {
	URL          string
	ClientConfig clientConfig
}

func (c *Channel) discover(ctx context.Context) (endpoint, error) {
	var answer struct{ Data endpoint }
	err := c.api.exchange(ctx, request{
		doing: discovering, method: http.MethodPost, path: "/callback/ws/endpoint",
		body: object{"AppID": c.config.AppID, "AppSecret": c.config.AppSecret},
	}, "", &answer)
	return answer.Data, err
}

// dial connects to a new endpoint until ctx ends.
func (c *Channel) dial(ctx context.Context) (*socket, error) {
	found, err := c.discover(ctx)
	if err != nil {
		return nil, err
	}
	address, err := url.Parse(found.URL)
	if err != nil || address.Host == "" {
		return nil, errors.New(discovering + ": the answer holds no address")
	}
	conn, upgrade, err := wire.Dial(ctx, c.api.client, wire.Socket{URL: found.URL})
	if err != nil {
		return nil, handshakeError(upgrade, err)
	}
	conn.SetReadLimit(maxEvent)
	s := &socket{conn: conn}
	s.service, _ = strconv.ParseInt(address.Query().Get("service_id"), 10, 32) // a ping without it is better than none
	s.pingEvery.Store(int64(usualPingEvery))
	s.configure(found.ClientConfig)
	return s, nil
}

func handshakeError(response wire.Upgrade, err error) error {
	if response.Status == 0 {
		return fmt.Errorf("open the long connection: %w", err)
	}
	if response.Header.Get("Handshake-Autherrcode") == tooManyConnections {
		return wire.After(slowRetry, errors.New("the app has too many long connections: stop the other programs that use its app_id"))
	}
	status := cmp.Or(response.Header.Get("Handshake-Status"), strconv.Itoa(response.Status))
	if status == "403" {
		return wire.After(slowRetry, errors.New("the long connection was forbidden: check that the app is an enabled custom app, and that a proxy lets WebSockets through"))
	}
	return fmt.Errorf("open the long connection: refused with status %s", status)
}

func (s *socket) configure(config clientConfig) {
	if config.PingInterval > 0 {
		s.pingEvery.Store(int64(config.PingInterval) * int64(time.Second))
	}
}

func (s *socket) write(data []byte) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	_ = s.conn.SetWriteDeadline(time.Now().Add(writeTimeout)) // it only notes the time
	return s.conn.WriteMessage(websocket.BinaryMessage, data)
}

func (s *socket) keepAlive(ctx context.Context) error {
	for {
		if err := s.write(pingFrame(s.service)); err != nil {
			return err
		}
		if !await.Sleep(ctx, time.Duration(s.pingEvery.Load())) {
			return ctx.Err()
		}
	}
}

// serve hands events to in and acknowledges them, until the connection fails or goes silent.
func (s *socket) serve(ctx context.Context, in *intake, sink channels.Sink) error {
	var handlers errgroup.Group
	handlers.SetLimit(maxUnanswered)
	defer handlers.Wait() //nolint:errcheck // a failed write shows in the next read or ping
	parts := joiner{}
	for {
		if err := s.conn.SetReadDeadline(time.Now().Add(2*time.Duration(s.pingEvery.Load()) + pongGrace)); err != nil {
			return err
		}
		kind, data, err := s.conn.ReadMessage()
		if err != nil {
			return err
		}
		f, err := parseFrame(data)
		if kind != websocket.BinaryMessage || err != nil {
			continue
		}
		switch f.headers["type"] {
		case "pong":
			var config clientConfig
			if json.Unmarshal(f.payload, &config) == nil {
				s.configure(config)
			}
		case "event", "card":
			if payload := parts.join(f); payload != nil {
				began, e := time.Now(), in.decode(payload)
				store := in.enqueue(e)
				handlers.Go(func() error { return s.write(f.answered(ack(e, store(ctx, sink)), time.Since(began))) })
			}
		}
	}
}

func ack(e *event, err error) string {
	switch {
	case err != nil:
		return ackFailed
	case e.Header.Type == pressEvent:
		return ackPressed
	}
	return ackStored
}

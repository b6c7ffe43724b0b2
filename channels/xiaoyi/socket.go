package xiaoyi

import (
	"context"
	"errors"
	"io"
	"strconv"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

const (
	// socketPatience bounds a write, and the wait for a pong.
	socketPatience = 15 * time.Second
	// maxFrame leaves room for a file of 3 MB inside a message.
	maxFrame = 4 << 20
)

var errSilent = errors.New("a ping had no answer")

// A socket is one connection. Xiaoyi acknowledges no frame, so a ping follows
// those that matter: its pong shows that the other side has read all before it.
type socket struct {
	conn *websocket.Conn
	dead chan struct{}
	why  error // set before dead is closed
	once sync.Once

	writing sync.Mutex

	mu       sync.Mutex
	lastPing int
	awaited  map[int]chan struct{} // by the number of the ping
}

func newSocket(conn *websocket.Conn) *socket {
	s := &socket{conn: conn, dead: make(chan struct{}), awaited: map[int]chan struct{}{}}
	conn.SetPongHandler(s.pong)
	return s
}

// fail ends the socket, and returns the first reason for that.
func (s *socket) fail(why error) error {
	s.once.Do(func() {
		s.why = why
		close(s.dead)
		s.conn.Close()
	})
	return s.why
}

// read hands on each frame until the socket ends. One over the limit is cut just past it.
func (s *socket) read(handle func(frame []byte)) {
	for {
		var frame []byte
		_, content, err := s.conn.NextReader()
		if err == nil {
			frame, err = io.ReadAll(io.LimitReader(content, maxFrame+1))
		}
		if err != nil {
			_ = s.fail(err) // the writers report it
			return
		}
		handle(frame)
	}
}

func (s *socket) write(frames ...[]byte) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	_ = s.conn.SetWriteDeadline(time.Now().Add(socketPatience)) // it only stores the time
	for _, frame := range frames {
		if err := s.conn.WriteMessage(websocket.TextMessage, frame); err != nil {
			return s.fail(err)
		}
	}
	return nil
}

// confirm waits until the other side has read what has been written.
func (s *socket) confirm(ctx context.Context) error {
	answered := make(chan struct{})
	s.mu.Lock()
	s.lastPing++
	number := s.lastPing
	s.awaited[number] = answered
	s.mu.Unlock()
	if err := s.conn.WriteControl(websocket.PingMessage, []byte(strconv.Itoa(number)), time.Now().Add(socketPatience)); err != nil {
		return s.fail(err)
	}
	select {
	case <-answered:
		return nil
	case <-s.dead:
		return s.why
	case <-time.After(socketPatience):
		return s.fail(errSilent)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *socket) deliver(ctx context.Context, frame []byte) error {
	if err := s.write(frame); err != nil {
		return err
	}
	return s.confirm(ctx)
}

// pong also settles the earlier pings, which RFC 6455 lets the other side skip.
func (s *socket) pong(payload string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	latest, _ := strconv.Atoi(payload) // a pong that nobody asked for settles none
	for number, answered := range s.awaited {
		if number <= latest {
			close(answered)
			delete(s.awaited, number)
		}
	}
	return nil
}

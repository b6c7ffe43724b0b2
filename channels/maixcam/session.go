package maixcam

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/clawgate/clawgate/channels/wire"
)

const (
	helloTimeout   = 10 * time.Second
	heartbeatEvery = 15 * time.Second
	idleTimeout    = 3 * heartbeatEvery
	// repeatsUntilGone is how many of a script's repeated detections may be missed before a label is gone.
	repeatsUntilGone = 4

	// errRefused is the same for both mistakes, so that ids cannot be found by trying.
	errRefused fault = "the device id or the token is wrong"
	errNoHello fault = "the first frame must be a hello, unless channels.maixcam.allow_anonymous is on"
)

var errReplaced = errors.New("a newer connection has its id")

// serve runs a connection from its first frame to its end.
func (s *server) serve(ctx context.Context, conn *connection) {
	w, first, err := s.admit(conn)
	if err != nil {
		err = hangUp(conn, err)
		s.lobby.leave(conn)
		if ctx.Err() == nil && !errors.Is(err, io.EOF) && s.warnings.Allow() {
			s.log.Warn("a connection to the cameras' port was turned away", "from", conn.socket.RemoteAddr(), "error", err)
		}
		return
	}
	s.lobby.leave(conn)
	if older := w.device.conn.Swap(conn); older != nil {
		older.cut(errReplaced)
	}
	w.device.refused.Store(false)
	w.reconnected()
	w.note(slog.LevelInfo, "a camera connected", "from", conn.socket.RemoteAddr())

	err = hangUp(conn, s.converse(conn, w, first))
	w.device.conn.CompareAndSwap(conn, nil)
	if ctx.Err() == nil {
		w.note(slog.LevelWarn, "a camera's connection ended", "error", err)
	}
}

// hangUp ends a connection, telling the peer if the fault was its own. It returns the first reason for the end.
func hangUp(conn *connection, reason error) error {
	if conn.ctx.Err() != nil {
		return context.Cause(conn.ctx)
	}
	if f, ok := errors.AsType[fault](reason); ok {
		_ = conn.write(outFrame{Type: "error", Message: f.Error()}) // it may not be reading
	}
	conn.cut(reason)
	return reason
}

// admit reads the first frame, and returns the watch of the device that sent it.
func (s *server) admit(conn *connection) (*watch, inFrame, error) {
	patience := helloTimeout
	if s.config.AllowAnonymous {
		patience = 0 // a bare script is silent until it sees something
	}
	first, err := conn.read(maxFirstFrame, patience)
	switch {
	case err != nil:
		return nil, first, err
	case first.Type != "hello" && s.config.AllowAnonymous:
		return s.watches[anonymous], first, nil
	case first.Type != "hello":
		return nil, first, errNoHello
	}
	id := string(first.DeviceID)
	token := s.config.token(id)
	want, got := sha256.Sum256([]byte(token)), sha256.Sum256([]byte(first.Token)) // of equal length, whatever the tokens' are
	switch same := subtle.ConstantTimeCompare(want[:], got[:]) == 1; {
	case token == "": // the id is not logged, as it may be a token in the wrong place
		return nil, first, fmt.Errorf("%w: its id is not in channels.maixcam.devices", errRefused)
	case !same:
		s.devices[id].refused.Store(true)
		return nil, first, fmt.Errorf("%w: its token differs from channels.maixcam.devices.%s", errRefused, id)
	}
	conn.greeted, conn.acks = true, first.Acks
	return s.watches[id], first, conn.write(outFrame{
		Type: "welcome", HeartbeatSeconds: heartbeatEvery.Seconds(),
		RepeatSeconds: s.rules.gone.Seconds() / repeatsUntilGone, MinScore: s.rules.minScore,
	})
}

// converse handles a device's frames, from f on, until it fails. A device that
// said no hello is sent nothing but commands, and only TCP's keep-alives test it.
func (s *server) converse(conn *connection, w *watch, f inFrame) (err error) {
	var patience time.Duration
	if conn.greeted {
		patience = idleTimeout
	}
	for ; err == nil; f, err = conn.read(maxFrame, patience) {
		switch {
		case f.Type == "person_detected":
			err = s.detected(conn, w, f)
		case f.Type == "heartbeat" && conn.greeted:
			err = conn.write(outFrame{Type: "heartbeat"})
		case f.Type == "ack":
			conn.acknowledged(string(f.ID))
		}
		if err != nil {
			break
		}
	}
	return err
}

// detected stores what a detection causes, for as long as the device waits, and then acknowledges it.
func (s *server) detected(conn *connection, w *watch, f inFrame) error {
	if !conn.greeted {
		f.ID = "" // the bare protocol has none, so it may mean anything
	}
	d, err := f.detection()
	if err != nil {
		return err
	}
	if !wire.Persist(conn.ctx, func(error) {}, func() error { return w.observe(d) }) { // the watch reports its failures
		return conn.ctx.Err()
	}
	if d.id == "" {
		return nil
	}
	return conn.write(outFrame{Type: "ack", ID: d.id})
}

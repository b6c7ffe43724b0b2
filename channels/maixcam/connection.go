package maixcam

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"time"
)

const (
	// maxFirstFrame is all that a peer can make the gateway hold before it is admitted.
	maxFirstFrame = 16 << 10
	// maxFrame has room for the largest snapshot in base64.
	maxFrame = 768 << 10
	// writeTimeout bounds a write, and the wait for a command's acknowledgement.
	writeTimeout = 10 * time.Second
)

var errNotReading = errors.New("it does not read what it is sent")

// A fault is a breach of the protocol, in words that the device is told. They never quote it.
type fault string

func (f fault) Error() string { return string(f) }

// A connection is a stream of frames. One goroutine reads it, and any may write.
type connection struct {
	socket net.Conn
	opened time.Time
	// ctx ends when the connection does, with the reason as its cause.
	ctx context.Context
	cut context.CancelCauseFunc

	// What its first frame said. Neither changes once it is a device's.
	greeted, acks bool

	decoder *json.Decoder
	budget  frameBudget

	mu      sync.Mutex
	unacked map[string]chan struct{} // by command id
}

func newConnection(ctx context.Context, socket net.Conn) *connection {
	c := &connection{socket: socket, opened: time.Now(), budget: frameBudget{socket: socket}, unacked: map[string]chan struct{}{}}
	c.decoder = json.NewDecoder(&c.budget)
	c.ctx, c.cut = context.WithCancelCause(ctx)
	context.AfterFunc(c.ctx, func() { socket.Close() })
	return c
}

// read returns the next frame, if it has at most size bytes and comes within patience, which zero leaves unbounded.
func (c *connection) read(size int64, patience time.Duration) (f inFrame, _ error) {
	if patience > 0 {
		_ = c.socket.SetReadDeadline(time.Now().Add(patience)) // fails only where the read will
	}
	c.budget.until = c.decoder.InputOffset() + size
	err := c.decoder.Decode(&f)
	_, notJSON := errors.AsType[*json.SyntaxError](err)
	_, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case errors.Is(err, errOverBudget):
		return f, fault(fmt.Sprintf("a frame is over %d KiB", size>>10))
	case errors.Is(err, os.ErrDeadlineExceeded):
		return f, fault(fmt.Sprintf("no frame came in %v", patience))
	case notJSON:
		return f, fault("a frame is not JSON")
	case mistyped || err == nil && f.Type == "":
		return f, fault(`a frame is not an object with a "type", or has a field of the wrong kind`)
	}
	return f, err
}

// write sends a frame as one line, or else ends the connection.
func (c *connection) write(f outFrame) error {
	_ = c.socket.SetWriteDeadline(time.Now().Add(writeTimeout)) // fails only where the write will
	encoder := json.NewEncoder(c.socket)                        // makes one Write, which no other can split
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(f)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = errNotReading
	}
	if err != nil {
		c.cut(err)
	}
	return err
}

// deliver writes a command and, if the device acknowledges commands, waits for that:
// a write succeeds even when the other end has lost its power.
func (c *connection) deliver(ctx context.Context, command outFrame) error {
	defer context.AfterFunc(ctx, func() { c.cut(ctx.Err()) })()
	if !c.acks || command.ID == "" {
		return c.write(command)
	}
	acked := make(chan struct{})
	c.mu.Lock()
	c.unacked[command.ID] = acked
	c.mu.Unlock()
	if err := c.write(command); err != nil {
		return err
	}
	select {
	case <-acked:
		return nil
	case <-time.After(writeTimeout):
		c.cut(errNotReading)
	case <-c.ctx.Done():
	}
	return context.Cause(c.ctx)
}

// acknowledged releases whoever waits to deliver a command.
func (c *connection) acknowledged(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if acked, ok := c.unacked[id]; ok {
		close(acked)
		delete(c.unacked, id)
	}
}

var errOverBudget = errors.New("over the frame's budget")

// A frameBudget lets a decoder read up to an offset in the stream, and so bounds its buffer.
type frameBudget struct {
	socket      net.Conn
	read, until int64
}

func (b *frameBudget) Read(p []byte) (int, error) {
	if b.read >= b.until {
		return 0, errOverBudget
	}
	n, err := b.socket.Read(p[:min(int64(len(p)), b.until-b.read)])
	b.read += int64(n)
	return n, err
}

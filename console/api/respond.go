package api

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/clawgate/clawgate/store"
)

// keepAliveAfter is how long a stream may be silent. Proxies commonly give up after a minute.
const keepAliveAfter = 10 * time.Second

// Write gives up on a client that has stopped reading.
func (c *call) Write(p []byte) (int, error) {
	c.wrote = time.Now()
	_ = http.NewResponseController(c.w).SetWriteDeadline(c.wrote.Add(writePatience)) // the server supports it
	n, err := c.w.Write(p)
	if err != nil {
		return n, errGone
	}
	return n, nil
}

func (c *call) send(status int, body any) error {
	c.w.Header().Set("Content-Type", "application/json")
	c.w.WriteHeader(status)
	return json.NewEncoder(c).Encode(body)
}

func (c *call) sendBytes(mediaType string, content io.Reader) error {
	c.w.Header().Set("Content-Type", mediaType)
	if _, err := io.Copy(c, content); err != nil {
		panic(http.ErrAbortHandler) // so that a part does not pass for the whole
	}
	return nil
}

func (c *call) beginStream() {
	if !c.streaming {
		c.streaming = true
		c.w.Header().Set("Content-Type", "text/event-stream")
		c.w.Header().Set("X-Accel-Buffering", "no") // or else nginx holds events back
	}
}

// emit writes a server-sent event, for flush to send. Its name and id may be zero.
func (c *call) emit(name string, id store.OutboundID, data any) error {
	encoded, err := json.Marshal(data)
	if err != nil {
		return err
	}
	var event []byte
	if name != "" {
		event = fmt.Appendf(event, "event: %s\n", name)
	}
	if id != 0 {
		event = fmt.Appendf(event, "id: %d\n", id)
	}
	c.beginStream()
	_, err = c.Write(fmt.Appendf(event, "data: %s\n\n", encoded))
	return err
}

// flush sends what has been emitted, or a comment if that has long been nothing.
// Until either happens the response has not begun, and can still be an error with its own status.
func (c *call) flush() error {
	if time.Since(c.wrote) >= keepAliveAfter {
		c.beginStream()
		if _, err := io.WriteString(c, ": working\n\n"); err != nil {
			return err
		}
	}
	if c.streaming && http.NewResponseController(c.w).Flush() != nil {
		return errGone
	}
	return nil
}

package web

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

const (
	eventStream = "text/event-stream"
	// patience is how long a client may leave one write unread.
	patience = 30 * time.Second
	// Heartbeat is how often a quiet stream should call [Stream.Ping].
	Heartbeat = 15 * time.Second
)

// patient gives up on a client that has stopped reading.
type patient struct{ http.ResponseWriter }

func (p patient) Write(data []byte) (int, error) {
	_ = http.NewResponseController(p.ResponseWriter).SetWriteDeadline(time.Now().Add(patience)) // the server supports it
	return p.ResponseWriter.Write(data)
}

// A Stream is a response of server-sent events. Its methods report whether it is still open: it ends
// when the client leaves or stops reading, and when the session does.
type Stream struct {
	r       *Request
	checked time.Time
}

// Stream begins the response to an element with data-stream.
func (r *Request) Stream() *Stream {
	r.began = true
	r.W.Header().Set("Content-Type", eventStream)
	r.W.Header().Set("X-Accel-Buffering", "no")
	s := &Stream{r, time.Now()}
	s.write("retry: 1000\n\n")
	return s
}

// Swap sends elements that replace those of the same ids.
func (s *Stream) Swap(html string) bool { return s.Send("swap", html) }

// Send sends an event with a value in JSON.
func (s *Stream) Send(event string, value any) bool {
	data, err := json.Marshal(value)
	return err == nil && s.write(fmt.Sprintf("event: %s\ndata: %s\n\n", event, data))
}

// Ping keeps a quiet connection open.
func (s *Stream) Ping() bool { return s.write(":\n\n") }

func (s *Stream) write(frame string) bool {
	if time.Since(s.checked) >= time.Second {
		if user, err := s.r.site.config.User(s.r.Request); err != nil || user == "" {
			return false
		}
		s.checked = time.Now()
	}
	_, err := patient{s.r.W}.Write([]byte(frame))
	return err == nil && http.NewResponseController(s.r.W).Flush() == nil
}

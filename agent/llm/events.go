package llm

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

const (
	// maxReplyBytes bounds what is held: one event, or all that a reply says.
	maxReplyBytes = 4 << 20
	// maxStreamBytes bounds what is read, at some 300 bytes of framing a token.
	maxStreamBytes = 128 << 20
)

func replyTooLarge() *failure { return tooLarge(fmt.Sprintf("%d MiB for a reply", maxReplyBytes>>20)) }

// events finds the JSON payloads in a response body, be it an event stream or one plain document.
type events struct {
	body    *meteredBody
	lines   *bufio.Scanner
	watch   *watchdog
	started bool // a line has been seen
	done    bool // the end was marked, by [DONE] or by a whole document
	line    bytes.Buffer
}

func newEvents(body io.ReadCloser, watch *watchdog) *events {
	e := &events{body: &meteredBody{ReadCloser: body}, watch: watch}
	e.lines = bufio.NewScanner(e.body)
	e.lines.Buffer(nil, maxReplyBytes)
	e.lines.Split(e.split)
	return e
}

// next returns the next payload, which is valid until the following call, or io.EOF.
func (e *events) next() ([]byte, error) {
	failing := false
	for !e.done && e.lines.Scan() {
		line := bytes.TrimSpace(bytes.TrimPrefix(e.lines.Bytes(), []byte("\ufeff")))
		if len(line) == 0 {
			continue
		}
		if !e.started && (line[0] == '{' || line[0] == '[') {
			return e.document(line)
		}
		e.started = true
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimSpace(value)
		switch string(field) {
		case "":
			e.watch.keptAlive()
		case "id", "retry":
		case "event":
			failing = string(value) == "error"
		case "error": // older llama.cpp
			return nil, inBand(value)
		case "data":
			switch {
			case failing:
				return nil, inBand(value)
			case string(value) == "[DONE]":
				e.done = true
			case len(value) > 0:
				return value, nil
			}
		default:
			return nil, garbage(line)
		}
	}
	return nil, e.end()
}

// split is [bufio.ScanLines], except that it fails on an event cut in two,
// which deserves a retry where garbage does not.
func (e *events) split(data []byte, atEOF bool) (int, []byte, error) {
	if atEOF && len(data) > 0 && bytes.IndexByte(data, '\n') < 0 {
		value, isData := bytes.CutPrefix(data, []byte("data:"))
		whole := json.Valid(value) || string(bytes.TrimSpace(value)) == "[DONE]"
		if (isData || e.started) && !whole {
			return 0, nil, io.ErrUnexpectedEOF
		}
	}
	return bufio.ScanLines(data, atEOF)
}

// document returns the rest of the body, which began with first, as one line.
func (e *events) document(first []byte) ([]byte, error) {
	e.done = true
	whole := bytes.Clone(first)
	for e.lines.Scan() {
		if whole = append(append(whole, ' '), e.lines.Bytes()...); len(whole) > maxReplyBytes {
			return nil, replyTooLarge()
		}
	}
	if err := e.end(); !errors.Is(err, io.EOF) {
		return nil, err
	}
	// The decoder tells a document cut short from one that is not JSON.
	var value json.RawMessage
	if err := json.NewDecoder(bytes.NewReader(whole)).Decode(&value); errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, err
	}
	return whole, nil
}

// end says why there are no more lines.
func (e *events) end() error {
	if errors.Is(e.lines.Err(), bufio.ErrTooLong) {
		return replyTooLarge()
	}
	return cmp.Or(e.lines.Err(), io.EOF)
}

// Read gives the SDK a stream of data lines only: after a comment it loses the
// text of an error, and it gives up on many comments in a row.
func (e *events) Read(p []byte) (int, error) {
	if e.line.Len() == 0 {
		payload, err := e.next()
		if err != nil {
			return 0, err
		}
		e.line.WriteString("data:")
		// The SDK takes any line that opens so for an error, and drops most of it.
		if rest, found := bytes.CutPrefix(payload, []byte(`{"error":`)); found {
			e.line.WriteString(`{ "error":`)
			payload = rest
		}
		e.line.Write(payload)
		e.line.WriteByte('\n')
	}
	return e.line.Read(p)
}

// A meteredBody enforces maxStreamBytes and notes the end of the body.
type meteredBody struct {
	io.ReadCloser
	size  int
	ended bool
}

func (b *meteredBody) Read(p []byte) (int, error) {
	if b.size > maxStreamBytes {
		return 0, tooLarge(fmt.Sprintf("%d MiB for a stream", maxStreamBytes>>20))
	}
	n, err := b.ReadCloser.Read(p)
	b.size += n
	b.ended = err != nil
	return n, err
}

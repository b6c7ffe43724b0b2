package maixcam

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/clawgate/clawgate/channels"
)

const (
	maxLabelLength, maxLabelWords = 32, 3
	maxFrameIDLength              = 64
	maxAge                        = 30 * 24 * time.Hour
)

// An inFrame is a JSON value from a device. Its timestamp is not read, since the base model has no clock.
type inFrame struct {
	Type string      `json:"type"`
	ID   channels.ID `json:"id"`

	// Of a hello.
	DeviceID channels.ID `json:"device_id"`
	Token    string      `json:"token"`
	Acks     bool        `json:"acks"`

	// Of a detection. A status has Data too, of any shape.
	Data     json.RawMessage `json:"data"`
	Age      number          `json:"age"`
	Snapshot string          `json:"snapshot"`
}

// An outFrame is a line to a device.
type outFrame struct {
	Type      string `json:"type"`
	ID        string `json:"id,omitempty"`
	Timestamp int64  `json:"timestamp,omitempty"`
	Message   string `json:"message,omitempty"`
	ChatID    string `json:"chat_id,omitempty"`

	// Of a welcome.
	HeartbeatSeconds float64 `json:"heartbeat_seconds,omitempty"`
	RepeatSeconds    float64 `json:"repeat_seconds,omitempty"`
	MinScore         float64 `json:"min_score,omitempty"`
}

// A number may be written as a string.
type number float64

func (n *number) UnmarshalJSON(data []byte) error {
	return json.Unmarshal(bytes.Trim(data, `"`), (*float64)(n))
}

// A detection is one box in one of a camera's pictures.
type detection struct {
	Label string  `json:"class_name"`
	Score *number `json:"score"` // nil if the device gives none
	X     number  `json:"x"`
	Y     number  `json:"y"`
	W     number  `json:"w"`
	H     number  `json:"h"`

	id       string // empty unless it is to be acknowledged
	at       time.Time
	snapshot string // in base64, which is decoded only for an event
}

func (f inFrame) detection() (detection, error) {
	d := detection{id: string(f.ID), snapshot: f.Snapshot}
	if len(f.Data) > 0 && json.Unmarshal(f.Data, &d) != nil {
		return d, fault("a detection's data is not an object with a class_name and numbers")
	}
	if len(d.id) > maxFrameIDLength {
		return d, fault(fmt.Sprintf("a detection's id is over %d bytes", maxFrameIDLength))
	}
	d.Label = plainLabel(d.Label)
	d.at = time.Now().Add(-seconds(min(max(float64(f.Age), 0), maxAge.Seconds())))
	return d, nil
}

// plainLabel keeps a device from writing the prompt: all but a few plain words is an "object".
func plainLabel(name string) string {
	odd := func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit) && !strings.ContainsRune(" -_", r)
	}
	name = strings.TrimSpace(name)
	if utf8.RuneCountInString(name) > maxLabelLength || strings.Count(name, " ") >= maxLabelWords || strings.ContainsFunc(name, odd) {
		return "object"
	}
	return cmp.Or(name, "person")
}

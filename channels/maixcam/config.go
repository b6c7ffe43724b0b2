package maixcam

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/clawgate/clawgate/channels"
)

const (
	defaultListen = "127.0.0.1:18790"
	// anonymous is the id of a device that says no hello.
	anonymous = "default"

	maxIDLength    = 32
	minTokenLength = 12
	maxSeconds     = 24 * 60 * 60
)

// Config is channels.maixcam in the configuration file. A nil number means its default.
type Config struct {
	// Listen is the address to which devices connect. Empty means 127.0.0.1:18790.
	Listen string `json:"listen,omitempty"`
	// Devices holds a token for each device id.
	Devices map[string]string `json:"devices,omitempty"`
	// AllowAnonymous admits whatever connects and says no hello, as the device "default".
	AllowAnonymous bool `json:"allow_anonymous,omitempty"`
	// Owner is the chat that gets the cameras' alerts and pauses, as "channel:chat id". Empty means the first admin's.
	Owner string `json:"owner,omitempty"`
	// Tools is read through [Config.ToolNames]. An empty list, unlike nil, means none.
	Tools []string `json:"tools,omitzero"`

	// MinScore is the least confidence, from 0 to 1, at which a detection counts.
	MinScore *float64 `json:"min_score,omitempty"`
	// GoneSeconds is how long a label must go unseen to be gone. With zero, nothing
	// is tracked, and every detection is an event.
	GoneSeconds *float64 `json:"gone_seconds,omitempty"`
	// StillThereSeconds is the time between events on a label that stays. Zero means none.
	StillThereSeconds *float64 `json:"still_there_seconds,omitempty"`
	// CooldownSeconds is the least time from "appeared" to "gone", and so between two appearances.
	CooldownSeconds *float64 `json:"cooldown_seconds,omitempty"`
	// EventsPerHour bounds the events of one device in any hour.
	EventsPerHour *int `json:"events_per_hour,omitempty"`
}

// Validate reports the first setting that cannot work. The message starts with
// its key and leaves out its value, which may be a secret in the wrong place.
func (c Config) Validate() error {
	_, port, _ := net.SplitHostPort(c.listen())
	_, badPort := strconv.ParseUint(port, 10, 16)
	channel, chat, _ := strings.Cut(c.Owner, ":")
	switch r := c.rules(); {
	case badPort != nil:
		return errors.New("listen is not an address such as 0.0.0.0:18790: correct it or leave it out")
	case c.Owner != "" && (channel == "" || chat == "" || strings.ContainsAny(c.Owner, " \t\r\n")):
		return errors.New(`owner is not a chat: write its channel and its id, such as "telegram:123456789"`)
	case channel == "maixcam":
		return errors.New("owner is a camera, which cannot answer: name a person's chat")
	case slices.Contains(c.Tools, ""):
		return errors.New("tools holds an empty name: remove it")
	case r.minScore < 0 || r.minScore > 1:
		return errors.New("min_score is out of range: give 0 to 1, such as 0.6 for 60%")
	case r.eventsPerHour < eventsOfAVisit:
		return errors.New("events_per_hour is too low: give at least 2, for one appearance and its end")
	}
	return cmp.Or(
		validSeconds("gone_seconds", c.GoneSeconds), validSeconds("still_there_seconds", c.StillThereSeconds),
		validSeconds("cooldown_seconds", c.CooldownSeconds), c.validateDevices(),
	)
}

func validSeconds(key string, value *float64) error {
	if value != nil && (*value < 0 || *value > maxSeconds) {
		return fmt.Errorf("%s is out of range: give 0 to %d, or leave it out", key, maxSeconds)
	}
	return nil
}

func (c Config) validateDevices() error {
	if len(c.Devices) == 0 && !c.AllowAnonymous {
		return errors.New(`devices is empty: give each camera an id and a token, as in {"door": "${DOOR_TOKEN}"}, or remove the channel`)
	}
	address, _ := netip.ParseAddrPort(c.listen())
	local := address.Addr().IsLoopback()
	for _, id := range slices.Sorted(maps.Keys(c.Devices)) {
		switch {
		case id == "" || len(id) > maxIDLength || strings.Trim(id, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "": // it names a folder
			return fmt.Errorf("devices holds an id that cannot be used: write up to %d lower-case letters, digits, - and _", maxIDLength)
		case id == anonymous && c.AllowAnonymous:
			return errors.New("devices.default is open to anyone while allow_anonymous is on: give that camera another id")
		case c.token(id) == "" || len(c.token(id)) < minTokenLength && !local:
			return fmt.Errorf("devices holds a token of under %d characters, which others on the network could guess: make one with `openssl rand -hex 16`", minTokenLength)
		}
	}
	return nil
}

// Secrets returns the devices' tokens.
func (c Config) Secrets() []string { return slices.Sorted(maps.Values(c.Devices)) }

// Access admits the devices as members, and nobody else.
func (c Config) Access() channels.Access {
	var access channels.Access
	for _, id := range slices.Sorted(maps.Keys(c.Devices)) {
		access.AllowFrom = append(access.AllowFrom, channels.ID(id))
	}
	if c.AllowAnonymous {
		access.AllowFrom = append(access.AllowFrom, anonymous)
	}
	return access
}

// ToolNames returns the tools that a camera's turn may use. It is never nil.
func (c Config) ToolNames() []string {
	if c.Tools == nil {
		return []string{"message", "send_file", "user_input", "read_file", "append_file"}
	}
	return c.Tools
}

func (c Config) listen() string { return cmp.Or(strings.TrimSpace(c.Listen), defaultListen) }

func (c Config) token(device string) string { return strings.TrimSpace(c.Devices[device]) }

// rules are the settings that turn detections into events, with their defaults filled in.
type rules struct {
	minScore                   float64
	gone, stillThere, cooldown time.Duration
	eventsPerHour              int
}

func (c Config) rules() rules {
	return rules{
		minScore:      *cmp.Or(c.MinScore, new(0.5)),
		gone:          seconds(*cmp.Or(c.GoneSeconds, new(10.0))),
		stillThere:    seconds(*cmp.Or(c.StillThereSeconds, new(600.0))),
		cooldown:      seconds(*cmp.Or(c.CooldownSeconds, new(60.0))),
		eventsPerHour: *cmp.Or(c.EventsPerHour, new(120)),
	}
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }

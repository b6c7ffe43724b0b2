package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/discord"
	"github.com/clawgate/clawgate/channels/feishu"
	"github.com/clawgate/clawgate/channels/maixcam"
	"github.com/clawgate/clawgate/channels/telegram"
	"github.com/clawgate/clawgate/channels/xiaoyi"
)

// Cameras is the name of the channel whose senders are devices.
const Cameras = "maixcam"

// terminal is the channel of `clawgate agent`, which is always on.
const terminal = "cli"

// Channels holds the settings of each channel. One that is present is on.
type Channels struct {
	Telegram *telegram.Config `json:"telegram,omitempty"`
	Feishu   *feishu.Config   `json:"feishu,omitempty"`
	Discord  *discord.Config  `json:"discord,omitempty"`
	MaixCam  *maixcam.Config  `json:"maixcam,omitempty"`
	Xiaoyi   *xiaoyi.Config   `json:"xiaoyi,omitempty"`
}

// A Channel is one that is on.
type Channel struct {
	Name   string
	Access channels.Access
	// Open builds its adapter, without using the network.
	Open func(channels.Env) (channels.Channel, error)

	settings  settings
	addresses []string // URLs, which may hold passwords
}

type settings interface {
	Validate() error
	Secrets() []string
}

// On is the one list of adapters.
func (c Channels) On() (on []Channel) {
	if s := c.Telegram; s != nil {
		on = append(on, channel("telegram", *s, telegram.New, s.Access, s.BaseURL, s.Proxy))
	}
	if s := c.Feishu; s != nil {
		on = append(on, channel("feishu", *s, feishu.New, s.Access, s.BaseURL, s.Proxy))
	}
	if s := c.Discord; s != nil {
		on = append(on, channel("discord", *s, discord.New, s.Access, s.BaseURL, s.Proxy))
	}
	if s := c.MaixCam; s != nil {
		on = append(on, channel(Cameras, *s, maixcam.New, s.Access()))
	}
	if s := c.Xiaoyi; s != nil {
		on = append(on, channel("xiaoyi", *s, xiaoyi.New, s.Access, s.BaseURL, s.Proxy))
	}
	return on
}

// Names returns those of the channels that are on.
func (c Channels) Names() (names []string) {
	for _, on := range c.On() {
		names = append(names, on.Name)
	}
	return names
}

func channel[S settings, A channels.Channel](name string, s S, open func(S, channels.Env) (A, error), access channels.Access, addresses ...string) Channel {
	return Channel{name, access, func(env channels.Env) (channels.Channel, error) { return open(s, env) }, s, addresses}
}

// Equal reports whether two channels have the same settings, apart from their lists of people, which are the bus's affair.
func (c Channel) Equal(other Channel) bool {
	return reflect.DeepEqual(withoutAccess(c.settings), withoutAccess(other.settings))
}

func withoutAccess(s settings) any {
	copied := reflect.New(reflect.TypeOf(s))
	copied.Elem().Set(reflect.ValueOf(s))
	if access := accessIn(copied); access != nil {
		*access = channels.Access{}
	}
	return copied.Interface()
}

func (c Channels) validate() error {
	for _, channel := range c.On() {
		if err := channel.settings.Validate(); err != nil {
			return fmt.Errorf("channels.%s.%w", channel.Name, err)
		}
	}
	if c.MaixCam != nil && c.MaixCam.Owner != "" {
		return c.checkChat("channels.maixcam.owner", c.MaixCam.Owner)
	}
	return nil
}

// checkChat checks a setting that names a chat as "channel:id".
func (c Channels) checkChat(key, chat string) error {
	name, id, _ := strings.Cut(chat, ":")
	if id == "" || !slices.Contains(c.Names(), name) {
		return fmt.Errorf(`%s must name a chat on a channel that is on, such as "telegram:123456789"`, key)
	}
	return nil
}

// Package control is how the CLI reaches a running gateway: HTTP on a socket in
// the data directory that only its owner can open, behind a key that only its
// owner can read. Whoever can do both is the operator.
package control

import (
	"slices"
	"time"

	"github.com/clawgate/clawgate/tools/mcp"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/store"
)

// MaxMessage is the size in bytes of the longest message that the terminal may send.
const MaxMessage = 4 << 20

// An Input is what the operator says in a conversation: text, or the press of a button.
type Input struct {
	// Key makes an input count once, however often it is sent.
	Key          string `json:"key,omitempty"`
	Conversation string `json:"conversation"`
	Text         string `json:"text,omitempty"`
	Press        string `json:"press,omitempty"`
}

// A Frame is one line of the response to an [Input]. Exactly one field is set.
type Frame struct {
	Event   *bus.Event `json:"event,omitempty"`
	Message *Message   `json:"message,omitempty"`
	// Done is the last frame: nothing more happens until the operator speaks.
	Done bool `json:"done,omitempty"`
}

// A Message is an outbound for the terminal.
type Message struct {
	Kind    store.OutboundKind `json:"kind"`
	Text    string             `json:"text,omitempty"` // Markdown
	Buttons []bus.Button       `json:"buttons,omitempty"`
	// File is where a file that the agent sent has been put.
	File string `json:"file,omitempty"`
}

// Status is what `clawgate status` shows. It holds no secret.
type Status struct {
	// PID is zero unless a gateway is serving the channels.
	PID        int       `json:"pid,omitempty"`
	Started    time.Time `json:"started,omitzero"`
	Config     string    `json:"config"`
	Workspaces string    `json:"workspaces"`
	Console    string    `json:"console"`
	// Rejected is why the file's settings are not those in force, if they are not.
	Rejected string `json:"rejected,omitempty"`
	// SetupCode creates the console's account. Only whoever starts a gateway that has none is given it.
	SetupCode string `json:"-"`
	// Unread says that the database could not be read, so the people, totals and nodes are not known.
	Unread bool `json:"unread,omitempty"`
	// Storage is why the database cannot be written, if it cannot.
	Storage string        `json:"storage,omitempty"`
	Models  []ModelStatus `json:"models"`
	Voice   *VoiceStatus  `json:"voice,omitempty"`
	MCP     []mcp.Status  `json:"mcp,omitempty"`
	// Unconfined is why commands cannot be confined, if they cannot.
	Unconfined string          `json:"unconfined,omitempty"`
	Channels   []ChannelStatus `json:"channels"`
	// Admins counts those in the chats.
	Admins int `json:"admins"`
	// Nodes are those that share the database, if it is PostgreSQL.
	Nodes  []store.Node `json:"nodes,omitempty"`
	Totals store.Totals `json:"totals"`
}

// A ModelStatus describes an entry under models.
type ModelStatus struct {
	Name  string `json:"name"`
	Model string `json:"model"`
	Host  string `json:"host"`
}

// A ChannelStatus describes a configured channel.
type ChannelStatus struct {
	Name string `json:"name"`
	// Devices says that its senders are machines.
	Devices bool `json:"devices,omitempty"`
	// Problem is why a running gateway cannot receive from it, if it cannot.
	Problem string `json:"problem,omitempty"`
	// Warnings are its faults that leave it up.
	Warnings []string `json:"warnings,omitempty"`
	// People are those of the channel who wait, or have a role.
	People []bus.Person `json:"people"`
}

// Having returns the channel's people of one role.
func (c ChannelStatus) Having(role store.Rank) []bus.Person {
	return slices.DeleteFunc(slices.Clone(c.People), func(p bus.Person) bool { return p.Role != role })
}

// A VoiceStatus describes the speech server.
type VoiceStatus struct {
	Host string `json:"host"`
	// Problem says why it is not ready.
	Problem string `json:"problem,omitempty"`
}

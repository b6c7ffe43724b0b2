package mcp

import (
	"cmp"
	"slices"
	"time"

	"github.com/clawgate/clawgate/tools"
)

const defaultTimeout = 30 * time.Second

// A Transport is a way to reach a server.
type Transport string

// The transports.
const (
	Stdio Transport = "stdio"
	HTTP  Transport = "http" // Streamable HTTP
	SSE   Transport = "sse"  // its forerunner
)

// A Server is the checked settings of one server, with variables expanded.
type Server struct {
	Name        string
	Description string
	Disabled    bool
	// Transport may be empty beside a URL: then [HTTP] is tried, and [SSE] if that is refused.
	Transport Transport

	Command string
	Args    []string
	Env     map[string]string
	Dir     string

	URL     string
	Headers map[string]string

	// Timeout limits connecting, and each request. Zero means 30 seconds.
	Timeout time.Duration
	// Include, unless nil, lists the only tools to take, and Exclude those to leave, by the server's names.
	Include, Exclude []string
	// Chats, unless nil, lists the only chats that may use the server.
	Chats []tools.Chat

	// Secrets are hidden wherever the server, or a failure, repeats them.
	Secrets []string
	// Warnings are about the settings, and are passed on to the log and to [Status].
	Warnings []string
}

func (s *Server) timeout() time.Duration { return cmp.Or(s.Timeout, defaultTimeout) }

func (s *Server) serves(chat tools.Chat) bool {
	return !s.Disabled && (s.Chats == nil || slices.Contains(s.Chats, chat))
}

func (s *Server) takes(tool string) bool {
	return (s.Include == nil || slices.Contains(s.Include, tool)) && !slices.Contains(s.Exclude, tool)
}

// A State sums up a server's health.
type State string

// The states.
const (
	Connecting State = "connecting" // its first attempt has not ended
	Connected  State = "connected"
	Failing    State = "error"
	Disabled   State = "disabled"
)

// A Status describes a server. It holds no secret.
type Status struct {
	Name      string    `json:"name"`
	Transport Transport `json:"transport"`
	State     State     `json:"state"`
	Reason    string    `json:"reason,omitempty"` // why it is not connected, on one line
	Checked   time.Time `json:"checked,omitzero"`
	Tools     int       `json:"tools"`
	Warnings  []string  `json:"warnings,omitempty"`
}

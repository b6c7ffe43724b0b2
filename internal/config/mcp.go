package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/clawgate/clawgate/internal/strictjson"
	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/mcp"
)

const (
	// mostSeconds parts the clients that give a timeout in seconds from those that give milliseconds.
	mostSeconds    = 3600
	longestTimeout = 24 * time.Hour
)

// An MCPBlock holds servers' entries by name. They are kept as they were
// written, so that saving the file changes nothing in them.
type MCPBlock map[string]json.RawMessage

// An mcpEntry has the keys that the various clients use, and Clawgate's own.
type mcpEntry struct {
	Type      string `json:"type"`
	Transport string `json:"transport"`

	Command string            `json:"command"`
	Args    []scalar          `json:"args"`
	Env     map[string]scalar `json:"env"`
	Cwd     string            `json:"cwd"`

	URL       string            `json:"url"`
	HTTPURL   string            `json:"httpUrl"`
	ServerURL string            `json:"serverUrl"`
	Headers   map[string]scalar `json:"headers"`

	Description   string   `json:"description"`
	Enabled       *bool    `json:"enabled"`
	Disabled      bool     `json:"disabled"`
	Timeout       scalar   `json:"timeout"`
	IncludeTools  []string `json:"includeTools"`
	ExcludeTools  []string `json:"excludeTools"`
	DisabledTools []string `json:"disabledTools"`
	Chats         []string `json:"chats"`
}

// A scalar is text, which may have been written as a number or as true or false.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if strings.ContainsRune(`"{[n`, rune(data[0])) {
		return json.Unmarshal(data, (*string)(s))
	}
	*s = scalar(data)
	return nil
}

// checkMCP finds the mistakes in a file's entries while their lines are known.
func checkMCP(file []byte) error {
	var blocks struct {
		MCPServers map[string]mcpEntry `json:"mcpServers"`
		Servers    map[string]mcpEntry `json:"servers"`
	}
	_, err := strictjson.DecodeKnown(file, &blocks)
	return err
}

// resolveMCP returns the servers of both blocks, in the order of their names.
func (c Config) resolveMCP() (servers []mcp.Server, _ error) {
	names := slices.AppendSeq(slices.Collect(maps.Keys(c.MCPServers)), maps.Keys(c.Servers))
	slices.Sort(names)
	for _, name := range names {
		path, written := "mcpServers."+name, c.MCPServers[name]
		if other := c.Servers[name]; written == nil {
			path, written = "servers."+name, other
		} else if other != nil {
			return nil, fmt.Errorf("%s is under servers too: keep one", path)
		}
		var entry mcpEntry
		unknown, err := strictjson.DecodeKnown(written, &entry)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		server, err := entry.resolve(c.Channels)
		if err != nil {
			return nil, fmt.Errorf("%s.%w", path, err)
		}
		server.Name = name
		for _, key := range unknown {
			server.Warnings = append(server.Warnings, ignored(key))
		}
		servers = append(servers, server)
	}
	return servers, nil
}

func ignored(key string) string {
	if slices.Contains([]string{"trust", "autoapprove", "alwaysallow"}, strings.ToLower(key)) {
		return fmt.Sprintf("%q is ignored: only a policy can let calls run without approval", key)
	}
	return fmt.Sprintf("%q is not a setting, and is ignored", key)
}

// resolve returns an error that starts with the key at fault. An entry that is
// off needs neither its variables nor to be complete.
func (e mcpEntry) resolve(channels Channels) (s mcp.Server, err error) {
	var x expander
	s = mcp.Server{
		Description: e.Description, Disabled: e.Disabled || e.Enabled != nil && !*e.Enabled,
		Command: x.expand("command", e.Command), Dir: x.expand("cwd", e.Cwd),
		URL:     strings.TrimSpace(cmp.Or(x.expand("httpUrl", e.HTTPURL), x.expand("url", e.URL), x.expand("serverUrl", e.ServerURL))),
		Env:     map[string]string{},
		Headers: map[string]string{},
		Include: e.IncludeTools, Exclude: slices.Concat(e.ExcludeTools, e.DisabledTools),
	}
	for _, arg := range e.Args {
		s.Args = append(s.Args, x.expand("args", string(arg)))
	}
	for _, name := range slices.Sorted(maps.Keys(e.Env)) {
		s.Env[name] = x.expand("env."+name, braced(string(e.Env[name])))
	}
	for _, name := range slices.Sorted(maps.Keys(e.Headers)) {
		s.Headers[name] = strings.TrimSpace(x.expand("headers."+name, string(e.Headers[name])))
	}
	timeout := x.expand("timeout", string(e.Timeout))
	if e.Chats != nil {
		s.Chats = []tools.Chat{}
	}
	for _, chat := range e.Chats {
		channel, id, _ := strings.Cut(strings.TrimSpace(x.expand("chats", chat)), ":")
		s.Chats = append(s.Chats, tools.Chat{Channel: strings.ToLower(channel), ID: id})
	}
	s.Secrets = mcpSecrets(s, x.used)
	s.Transport, err = e.transport(s.URL)
	if s.Disabled {
		return s, nil
	}
	if err := cmp.Or(x.err, err, validateMCP(s, channels)); err != nil {
		return s, err
	}
	s.Timeout, err = parseTimeout(timeout)
	return s, err
}

func (e mcpEntry) transport(address string) (mcp.Transport, error) {
	path, _, _ := strings.Cut(address, "?")
	switch kind := strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(cmp.Or(e.Type, e.Transport))); {
	case kind == "stdio", kind == "" && address == "":
		return mcp.Stdio, nil
	case kind == "" && e.Command != "":
		return mcp.Stdio, errors.New(`command and url are both given: keep one, or choose with "type"`)
	case kind == "http", kind == "streamablehttp", kind == "" && e.HTTPURL != "":
		return mcp.HTTP, nil
	case kind == "sse", kind == "" && strings.HasSuffix(strings.TrimSuffix(path, "/"), "/sse"):
		return mcp.SSE, nil
	case kind == "":
		return "", nil
	}
	return "", errors.New(`type must be "stdio", "http" or "sse"`)
}

func validateMCP(s mcp.Server, channels Channels) error {
	if s.Transport == mcp.Stdio && strings.TrimSpace(s.Command) == "" {
		return errors.New("command is empty: name the server's program, or give its url")
	}
	if u, err := url.Parse(s.URL); s.Transport != mcp.Stdio && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		return errors.New("url must be an address such as https://example.com/mcp")
	}
	for name, value := range s.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return fmt.Errorf("headers.%s has a character that a header cannot hold", name)
		}
	}
	for _, chat := range s.Chats {
		if chat.Channel != terminal || chat.ID == "" {
			if err := channels.checkChat("chats", chat.Channel+":"+chat.ID); err != nil {
				return err
			}
		}
	}
	return nil
}

func parseTimeout(written string) (time.Duration, error) {
	n, err := strconv.ParseFloat(cmp.Or(written, "0"), 64)
	if n > mostSeconds {
		n /= 1000
	}
	if inRange := n >= 0 && n <= longestTimeout.Seconds(); err != nil || !inRange {
		return 0, fmt.Errorf("timeout must be a number of seconds, or above %d of milliseconds, and at most a day", mostSeconds)
	}
	return time.Duration(n * float64(time.Second)), nil
}

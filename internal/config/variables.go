package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/clawgate/clawgate/internal/strictjson"
)

// expand returns a copy of c with the variables in its strings replaced. MCP
// entries stay as they are, since only some of their keys count.
func (c Config) expand() (expanded Config, _ error) {
	blocks := c
	c.MCPServers, c.Servers = nil, nil
	tree, err := treeOf(c)
	if err != nil {
		return Config{}, err
	}
	var x expander
	written, err := json.Marshal(mapText("", tree, x.expand))
	if err != nil || x.err != nil {
		return Config{}, cmp.Or(x.err, err)
	}
	err = strictjson.NewDecoder(written).Decode(&expanded)
	expanded.MCPServers, expanded.Servers = blocks.MCPServers, blocks.Servers
	return expanded, err
}

// An expander replaces ${NAME}, ${env:NAME} and ${NAME:-default}. Unlike
// [os.Expand] it leaves a bare $ alone, since a password may hold one.
type expander struct {
	used map[string]string // the values that it has put in, by name
	err  error             // the first
}

func (x *expander) expand(path, s string) string {
	before, rest, _ := strings.Cut(s, "${")
	end := closingBrace(rest)
	if end < 0 {
		return s
	}
	name, fallback, optional := strings.Cut(strings.TrimPrefix(rest[:end], "env:"), ":-")
	value := os.Getenv(name)
	switch {
	case value != "":
	case optional:
		value = x.expand(path, fallback)
	case strings.HasPrefix(name, "input:"):
		x.err = cmp.Or(x.err, fmt.Errorf("%s uses ${%s}, but there is nobody to ask: write ${NAME} for an environment variable, or the value itself", path, name))
	default:
		x.err = cmp.Or(x.err, fmt.Errorf("%s uses ${%s}, which is not set: set that variable, or write the value in the file", path, name))
	}
	if x.used == nil {
		x.used = map[string]string{}
	}
	x.used[name] = cmp.Or(x.used[name], value)
	return before + value + x.expand(path, rest[end+1:])
}

// closingBrace returns the index of the first that closes none in s, or -1.
func closingBrace(s string) int {
	depth := 0
	for i, r := range s {
		switch {
		case r == '{':
			depth++
		case r == '}' && depth == 0:
			return i
		case r == '}':
			depth--
		}
	}
	return -1
}

// braced rewrites $NAME, which some clients take in a server's env, as ${NAME}.
// Lest it be part of a password, the name must be in capitals, and be set or be all of s.
func braced(s string) string {
	if !strings.Contains(s, "$") {
		return s
	}
	return regexp.MustCompile(`\$[A-Z][A-Z0-9_]+\b`).ReplaceAllStringFunc(s, func(found string) string {
		if found == s || os.Getenv(found[1:]) != "" {
			return "${" + found[1:] + "}"
		}
		return found
	})
}

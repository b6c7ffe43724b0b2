// Package mcp makes the tools of Model Context Protocol servers callable as the
// gateway's own.
//
// A server is not trusted to be up, quick or well-formed: none can hold up the
// start, another server or a chat that does not call it, and none can take the
// name of another's tool. A request is sent again only if it is certain that
// the server did not take it.
package mcp

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/clawgate/clawgate/tools"
)

const (
	// startWait is how long after the start a turn waits for servers that are still connecting.
	startWait = 3 * time.Second
	// maxOffered leaves room for the built-in tools, as OpenAI takes 128 in a request.
	maxOffered = 90
	// maxOfferedSize bounds the bytes that descriptions and schemas add to a prompt.
	maxOfferedSize = 128 << 10
)

// A Hub keeps servers connected. It is safe for concurrent use.
type Hub struct {
	peers   []*peer
	names   *names
	manager *tools.Tool
	ready   time.Time // when startWait is over
}

// New returns a hub for some servers. It starts nothing.
func New(servers []Server, log *slog.Logger) *Hub {
	h := &Hub{names: newNames(servers), ready: time.Now().Add(startWait)}
	for i, server := range servers {
		h.peers = append(h.peers, newPeer(server, h.names, h.names.prefixes[i], log))
	}
	h.manager = h.newManager()
	h.names.reserve(h.manager.Name, "load_tools", "context_ref") // the loop adds those two to every registry
	return h
}

// Reserve keeps servers' tools from answering to the names of these. A registry
// ignores underscores, so the tool "file" of a server "read" would clash with
// read_file. Call it before [Hub.Run], with the built-in tools.
func (h *Hub) Reserve(own ...*tools.Tool) {
	for _, tool := range own {
		h.names.reserve(tool.Name)
		h.names.reserve(tool.Aliases...)
	}
}

// Run connects the servers and keeps them so until ctx ends. It returns when
// their programs have ended too. A hub runs once.
func (h *Hub) Run(ctx context.Context) error {
	var running sync.WaitGroup
	for _, p := range h.peers {
		if !p.Disabled {
			running.Go(func() { p.run(ctx) })
		}
	}
	running.Wait()
	return nil
}

// Tools returns those that a chat may use, by server and then by name. A tool
// is the same pointer until its server changes it. Those for which a prompt has
// no room are hidden, and the model finds them through [Hub.Tool].
func (h *Hub) Tools(ctx context.Context, chat tools.Chat) []*tools.Tool {
	var all []*tools.Tool
	size := 0
	for _, p := range h.peers {
		if !p.serves(chat) {
			continue
		}
		if time.Now().Before(h.ready) {
			ctx, cancel := context.WithDeadline(ctx, h.ready)
			p.awaitFirst(ctx)
			cancel()
		}
		listed := p.listed()
		all = slices.Grow(all, len(listed))
		for _, t := range listed {
			if size += t.size(); len(all) < maxOffered && size <= maxOfferedSize {
				all = append(all, t.offered)
			} else {
				all = append(all, t.hidden)
			}
		}
	}
	return all
}

// Await waits until the server that would have a tool of that name has had its
// first chance to connect. [Hub.Tool] can reach any server, so it waits for all.
func (h *Hub) Await(ctx context.Context, toolName string) {
	owner := h.names.owner(toolName)
	for _, p := range h.peers {
		if !p.Disabled && (p.prefix == owner || h.manager.AnswersTo(toolName)) {
			p.awaitFirst(ctx)
		}
	}
}

// Tool returns mcp, with which the model looks at servers and reads their resources and prompts.
func (h *Hub) Tool() *tools.Tool { return h.manager }

// Status describes every server.
func (h *Hub) Status() []Status {
	var all []Status
	for _, p := range h.peers {
		all = append(all, p.status())
	}
	return all
}

// ToolsOf returns the tools of the server of that name, whichever chats may use them.
func (h *Hub) ToolsOf(server string) []*tools.Tool {
	var all []*tools.Tool
	for _, p := range h.peers {
		if p.Name == server {
			for _, t := range p.listed() {
				all = append(all, t.offered)
			}
		}
	}
	return all
}

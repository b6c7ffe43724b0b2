package feishu

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/internal/await"
)

const (
	// maxBacklog bounds the messages held in all chats. Further ones depend on the platform's retries.
	maxBacklog   = 1024
	backlogEvery = time.Second
)

// A backlog holds the messages that could not be stored. The platform would offer
// them again only hours later, behind newer ones, or not at all. A chat's mark
// does not pass them, so the next connection catches up on what this one held.
type backlog struct {
	mu     sync.Mutex
	chats  map[string][]bus.Inbound
	length int
}

// receive stores what a chat has waiting, and then events. The caller holds the chat's turn.
func (b *backlog) receive(ctx context.Context, sink channels.Sink, chat string, events ...bus.Inbound) error {
	b.mu.Lock()
	waiting := b.chats[chat]
	b.mu.Unlock()
	err := sink.Receive(ctx, slices.Concat(waiting, events))

	b.mu.Lock()
	defer b.mu.Unlock()
	if err == nil {
		b.length -= len(waiting)
		delete(b.chats, chat)
		return nil
	}
	for _, e := range events {
		held := slices.ContainsFunc(waiting, func(other bus.Inbound) bool { return other.Key == e.Key })
		if !held && e.Press == "" && !e.Message.Overheard && b.length < maxBacklog { // a presser has been shown the failure
			b.chats[chat] = append(b.chats[chat], e)
			b.length++
		}
	}
	return err
}

func (b *backlog) waitingChats() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Collect(maps.Keys(b.chats))
}

// clearBacklog tries the backlog again and again, until ctx ends.
func (in *intake) clearBacklog(ctx context.Context, sink channels.Sink) {
	for await.Next(ctx, in.failed) {
		for len(in.backlog.waitingChats()) > 0 && await.Sleep(ctx, backlogEvery) {
			for _, chat := range in.backlog.waitingChats() {
				awaitTurn, leave := in.takeTurn(chat)
				awaitTurn()
				_ = in.backlog.receive(ctx, sink, chat) // its first failure was logged
				leave()
			}
		}
	}
}

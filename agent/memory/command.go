package memory

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

// shownLength is how much of an entry a listing shows.
const shownLength = 160

func (m *Memory) command() bus.Command {
	return bus.Command{
		CommandInfo: bus.CommandInfo{Name: "memory", Usage: "[search WORDS | forget ID]", Help: m.say("List, search or forget what I remember")},
		Run:         m.runCommand,
	}
}

func (m *Memory) runCommand(call *bus.Invocation) (string, error) {
	tx := call.Tx()
	scope, err := tx.ScopeOf(call.Conversation.ID, call.Sender, call.ByAdmin)
	if err != nil {
		return "", err
	}
	verb, rest := call.Args, ""
	if i := strings.IndexFunc(verb, unicode.IsSpace); i >= 0 {
		verb, rest = verb[:i], strings.TrimSpace(verb[i:])
	}
	page, _ := strconv.ParseInt(rest, 10, 16)
	switch verb = fold(verb); {
	case verb == "" || verb == "list" && (rest == "" || page > 0):
		return m.showPage(tx, scope, max(int(page), 1))
	case verb == "search" && rest != "":
		return m.showHits(tx, scope, rest)
	case verb == "forget" && parseID(rest) != 0:
		return m.forget(call, scope, parseID(rest))
	}
	return m.say("Use `/memory` to list what I remember here, `/memory search WORDS` to search it, and `/memory forget ID` to remove an entry."), nil
}

func (m *Memory) showPage(tx *store.Tx, scope store.Scope, page int) (string, error) {
	entries, err := tx.Entries(scope, "", listed+1, (page-1)*listed)
	switch {
	case len(entries) == 0 && page == 1:
		return m.say("I remember nothing here yet."), err
	case len(entries) == 0:
		return m.say("There is no such page."), err
	case len(entries) > listed:
		return lines(entries[:listed], m.show) + "\n\n" + m.say("For older ones, send `/memory list %d`.", page+1), nil
	}
	return lines(entries, m.show) + "\n\n" + m.say("`/memory forget ID` removes an entry."), nil
}

// showHits goes by words alone, since a command calls no model.
func (m *Memory) showHits(tx *store.Tx, scope store.Scope, words string) (string, error) {
	hits, err := tx.Search(scope, m.byWords(store.Memories, words, memoryHits))
	if len(hits) == 0 {
		return m.say("No memory here has those words."), err
	}
	return lines(hits, func(h store.Hit) string { return m.show(h.Entry) }), nil
}

func (m *Memory) forget(call *bus.Invocation, scope store.Scope, id store.EntryID) (string, error) {
	gone, err := call.Tx().DeleteEntry(scope, id)
	if errors.Is(err, store.ErrShared) && call.ByAdmin {
		gone, err = call.Tx().DeleteEntry(scope.In(store.AgentLayer), id)
	}
	switch {
	case errors.Is(err, store.ErrNoEntry):
		return m.say("There is no such entry here. /memory lists them."), nil
	case errors.Is(err, store.ErrShared):
		return m.say("That entry is for all chats, so only an admin can remove it."), nil
	case errors.Is(err, store.ErrNotAuthor):
		return m.say("Someone else saved that entry. Only they or an admin can remove it."), nil
	case err != nil:
		return "", err
	}
	return m.say("Forgotten:") + "\n\n" + m.show(gone), nil
}

// show returns an entry as an item of a Markdown list.
func (m *Memory) show(e *store.Entry) string {
	about := map[store.EntryType]string{
		store.Fact: m.say("fact"), store.Preference: m.say("preference"), store.Rule: m.say("rule"), store.Document: m.say("document"),
	}[e.Type]
	switch e.Holder.Layer() {
	case store.AgentLayer:
		about = m.say("%s, for all chats", about)
	case store.ChatLayer:
		about = m.say("%s, from %s", about, text.Literal(string(e.Author)))
	}
	return fmt.Sprintf("- `%d` %s (%s)", e.ID, text.Literal(text.Excerpt(m.clean(e.Content), shownLength)), about)
}

package web

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/clawgate/clawgate/store"
)

// ID returns a field that names a person or a chat as channel:id. The case of the
// channel does not count, nor does space around the colon, which may be a Chinese one.
func (r *Request) ID(name string) store.PersonID {
	typed := strings.TrimSpace(r.FormValue(name))
	colon := strings.IndexAny(typed, ":：")
	if colon < 0 {
		return store.PersonID(typed)
	}
	_, width := utf8.DecodeRuneInString(typed[colon:])
	channel, id := typed[:colon], typed[colon+width:]
	return store.PersonID(strings.ToLower(strings.TrimSpace(channel)) + ":" + strings.TrimSpace(id))
}

// Chat returns the one that a field names, which must exist.
func (r *Request) Chat(in store.Reader, name string) (*store.Chat, error) {
	chat, err := in.FindChat(r.ID(name).Split())
	if chat == nil {
		return nil, cmp.Or(err, Invalid(name, r.Say("There is no such chat. Write it as channel:id, such as telegram:12345.")))
	}
	return chat, nil
}

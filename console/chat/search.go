package chat

import (
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"time"

	"github.com/clawgate/clawgate/console/web"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

const (
	// searchTime is how long one request looks. The page asks for the rest while the end of the list is in view.
	searchTime  = 15 * time.Millisecond
	maxMentions = 100
)

// mentions are a page of the conversations in which some words were said, the latest first.
type mentions struct {
	Rows []mention
	More string
	// None says that the whole search has found nothing, and Cut that it has stopped at maxMentions.
	None, Cut bool
}

// A mention shows the words in their place.
type mention struct {
	*store.Mention
	Lead, Match, Rest string
}

// Search returns the address of the query's first page of mentions.
func (q listQuery) Search() string {
	fields := url.Values{"q": {q.Words}}
	if q.Others {
		fields.Set("others", "yes")
	}
	return "/chat/mentions?" + fields.Encode()
}

func (c *Chat) showMentions(r *web.Request) error {
	asked := listQueryOf(r)
	q := store.MentionQuery{Words: asked.Words, Others: asked.Others, Before: store.TaskID(r.Number("before"))}
	for _, id := range r.Form["shown"] {
		n, _ := strconv.ParseInt(id, 10, 64) // zero is no conversation
		q.Except = append(q.Except, store.ConversationID(n))
	}
	words := regexp.MustCompile(`(?i)` + regexp.QuoteMeta(q.Words))
	var page mentions
	for began := time.Now(); ; {
		found, next, err := c.Store.NextMention(q)
		if err != nil {
			return err
		}
		if q.Before = next; found != nil {
			page.Rows, q.Except = append(page.Rows, mentionOf(found, words)), append(q.Except, found.Conversation.ID)
		}
		if page.Cut = len(q.Except) >= maxMentions; page.Cut || next == 0 {
			page.None = len(q.Except) == 0
			return r.Fragment("mentions", page)
		}
		if time.Since(began) > searchTime {
			break
		}
	}
	page.More = fmt.Sprint(asked.Search(), "&before=", q.Before)
	for _, id := range q.Except {
		page.More += fmt.Sprint("&shown=", id)
	}
	return r.Fragment("mentions", page)
}

func mentionOf(found *store.Mention, words *regexp.Regexp) mention {
	const lead, rest = 16, 80
	m := mention{Mention: found}
	if at := words.FindStringIndex(found.Text); at != nil {
		m.Lead, m.Match, m.Rest = text.Tail(found.Text[:at[0]], lead), found.Text[at[0]:at[1]], text.Head(found.Text[at[1]:], rest)
		if len(m.Lead) < at[0] {
			m.Lead = "…" + m.Lead
		}
	}
	return m
}

package discord

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"time"
)

// getArchived lists public threads by when they were archived, and private ones by id, the latest first.
func (s *Server) getArchived(r *request) answer {
	query, private := r.URL.Query(), r.route == GetJoinedArchived
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), "50"))
	kind, rank := PublicThread, func(c *channel) int64 { return c.archivedAt.UnixMicro() }
	at, badBound := time.Parse(time.RFC3339Nano, query.Get("before"))
	bound := at.UnixMicro()
	if private {
		kind, rank = PrivateThread, func(c *channel) int64 {
			id, _ := strconv.ParseInt(c.id, 10, 64) // we made it
			return id
		}
		bound, badBound = strconv.ParseInt(query.Get("before"), 10, 64)
	}
	switch {
	case err != nil || limit < 2 || limit > 100 || query.Has("before") && badBound != nil:
		return s.invalid(r, "the query %s", r.URL.RawQuery)
	case r.channel.kind != Text && (private || r.channel.kind != Forum):
		return s.invalid(r, "a channel of type %d has no such threads", r.channel.kind)
	case r.channel.denied&ReadHistory != 0:
		return refusal(http.StatusForbidden, 50001, "Missing Access")
	}
	var found []*channel
	for _, c := range s.channels {
		if c.parent == r.channel && c.archived && c.kind == kind && (!query.Has("before") || rank(c) < bound) {
			found = append(found, c)
		}
	}
	slices.SortFunc(found, func(a, b *channel) int { return cmp.Compare(rank(b), rank(a)) })
	threads := []object{}
	for _, c := range found[:min(len(found), limit)] {
		threads = append(threads, c.show())
	}
	return success(object{"threads": threads, "members": []object{}, "has_more": len(found) > limit})
}

// setArchived moves a thread into the archive or out of it.
func (s *Server) setArchived(c *channel, archived bool) {
	if c.archived != archived {
		c.archived, c.archivedAt = archived, time.Now()
		s.broadcast("THREAD_UPDATE", c.show())
	}
}

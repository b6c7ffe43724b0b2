package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels/wire"
)

const (
	// A backfill takes the latest maxMissed messages of a channel, up to maxAge old.
	// The age is well within the time for which the bus knows a repeated event.
	maxMissed = 500
	maxAge    = 24 * time.Hour
	pageSize  = 100
	// overlap is how far before its mark a search begins, since events can arrive out of order.
	overlap = 30 * time.Second
	// guildsTimeout is how long a new session may take to describe its servers.
	guildsTimeout = 5 * time.Second
)

// A gap is the time for which there was no session, or a server was unavailable.
type gap struct {
	mark uint64
	// guilds are the servers whose channels are yet to be listed.
	guilds map[string]bool
	listed context.CancelFunc // called when there are none
}

// A search looks through one channel's history for what was missed.
type search struct {
	guildID, channelID string
	// mark is where the gap begins, and after where the search does.
	mark, after uint64
	// latest is the channel's last message, if that is known.
	latest uint64
}

// in returns a server's search for one of its rooms, and whether anything was said there since its start.
func (s search) in(room room) (_ search, moved bool) {
	s.channelID, s.latest = room.ID, number(room.LastMessage)
	return s, s.latest > s.after && !room.isForum()
}

func (r *receiver) newSearch() search {
	return search{mark: r.gap.mark, after: max(idAt(timeOf(r.gap.mark).Add(-overlap)), r.ledger.Began)}
}

// openGap begins the backfill of a new session, with the direct chats. Servers follow as they are described.
func (r *receiver) openGap(ctx context.Context, guilds []guild) {
	if len(r.gap.guilds) == 0 { // or else the last gap is still open
		r.gap.mark = r.at.Mark
	}
	if r.gap.mark == 0 { // the first run starts from now
		r.gap.mark = r.ledger.Began
	}
	listing, listed := context.WithTimeout(ctx, guildsTimeout)
	r.gap.guilds, r.gap.listed = map[string]bool{}, listed
	for _, g := range guilds {
		r.gap.guilds[g.ID] = true
	}
	if len(guilds) == 0 {
		listed()
	}
	var people map[string]string
	wire.Persist(ctx, r.health.ofSocket, func() (err error) {
		people, err = r.notes.all(directKey)
		return err
	})
	ids := slices.Collect(maps.Keys(people))
	for _, id := range r.env.Listed() {
		if _, known := people[id]; !known && id != "*" {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	s := r.newSearch()
	for _, id := range slices.Compact(ids) {
		r.queue.add(ctx, laneOf("", "", id), func(j *job) {
			if people[id] == "" { // a listed id may prove to be no person's
				select {
				case <-listing.Done():
				case <-j.leisure.Done():
				}
			}
			if !r.directory.isOfAServer(id) {
				r.backfill(ctx, j, s, id)
			}
		})
	}
}

// searchGuild takes news of a server: it has become unavailable, or else these are its channels.
func (r *receiver) searchGuild(ctx context.Context, g *guild, rooms []room) {
	if g.Unavailable {
		if len(r.gap.guilds) == 0 {
			r.gap = gap{mark: r.at.Mark, guilds: map[string]bool{}, listed: func() {}}
		}
		r.gap.guilds[g.ID] = true
		return
	}
	if !r.gap.guilds[g.ID] { // the bot has just joined it, or left it
		return
	}
	s := r.newSearch()
	s.guildID = g.ID
	for _, room := range rooms {
		r.searchRoom(ctx, s, room)
	}
	r.searchArchives(ctx, s, rooms)
	if delete(r.gap.guilds, g.ID); len(r.gap.guilds) == 0 {
		r.gap.listed()
	}
}

func (r *receiver) searchRoom(ctx context.Context, s search, room room) {
	if s, moved := s.in(room); moved {
		r.queue.add(ctx, room.ID, func(j *job) { r.backfill(ctx, j, s, "") })
	}
}

// backfill stores what was missed in a server's channel, or in the direct chat of a user.
func (r *receiver) backfill(ctx context.Context, j *job, s search, userID string) {
	_ = r.searches.Wait(j.leisure) // cut short if a live message is waiting
	var err error
	if userID != "" {
		err = r.insist(ctx, j, func() (err error) {
			s.channelID, err = r.directory.direct(ctx, userID)
			return err
		})
	}
	var missed []*message
	if err == nil {
		missed, err = r.history(ctx, j, s)
	}
	if err == nil {
		err = r.storeMissed(ctx, j, s, missed)
	}
	// Servers also list the channels that the bot cannot see, and settings can list ids that are nobody's.
	if isFinal(err) && s.channelID != "" && !says(err, discordgo.ErrCodeMissingAccess) {
		r.reportGap(s, err)
	}
}

func (r *receiver) reportGap(s search, why error) {
	r.log.Warn("messages that were sent while the bot was away may go unanswered", "chat", s.channelID, "since", timeOf(s.mark), "because", why)
}

// history returns the latest messages after a search's start, oldest first.
func (r *receiver) history(ctx context.Context, j *job, s search) ([]*message, error) {
	missed, full, err := r.page(ctx, j, s, fmt.Sprint("&after=", s.after))
	if err == nil && len(missed) == 0 && s.latest > s.mark {
		r.reportGap(s, errors.New("the bot lacks the Read Message History permission there, unless they were deleted"))
	}
	if !full {
		return missed, err
	}
	// There are many, so go back from the latest, which matter most.
	missed, full, err = r.page(ctx, j, s, "")
	for full && len(missed) < maxMissed {
		var older []*message
		older, full, err = r.page(ctx, j, s, "&before="+missed[0].ID)
		missed = slices.Concat(older, missed)
	}
	if full {
		r.reportGap(s, fmt.Errorf("only the latest %d are fetched", maxMissed))
	}
	return missed, err
}

// page returns the messages of one page that are after a search's start, oldest
// first, and whether they fill it.
func (r *receiver) page(ctx context.Context, j *job, s search, query string) (messages []*message, full bool, err error) {
	var page []json.RawMessage
	err = r.insist(ctx, j, func() error {
		return r.api.get(ctx, "fetch missed messages", s.channelID, fmt.Sprint(discordgo.EndpointChannelMessages(s.channelID), "?limit=", pageSize, query), &page)
	})
	for _, raw := range page {
		m := &message{GuildID: s.guildID}
		if !r.decode(frame{Kind: "history", Data: raw}, m) {
			m = &message{ID: m.ID} // it still counts, for paging
		}
		if number(m.ID) > s.after {
			messages = append(messages, m)
		}
	}
	slices.SortFunc(messages, func(a, b *message) int { return cmp.Compare(number(a.ID), number(b.ID)) })
	return messages, len(messages) == pageSize, err
}

func (r *receiver) storeMissed(ctx context.Context, j *job, s search, missed []*message) error {
	var events []bus.Inbound
	members, tooOld := map[string]*member{}, false
	for _, m := range missed {
		if !r.mayAddressBot(m) {
			continue
		}
		if time.Since(timeOf(number(m.ID))) > maxAge {
			tooOld = tooOld || number(m.ID) > s.mark
			continue
		}
		var in bus.Inbound
		err := r.insist(ctx, j, func() (err error) {
			if m.Member = members[m.Author.ID]; m.Member == nil && s.guildID != "" {
				if m.Member, err = r.member(ctx, s.guildID, m.Author.ID); err != nil {
					return err
				}
				members[m.Author.ID] = m.Member
			}
			in, err = r.readMessage(ctx, m)
			return err
		})
		if err != nil {
			return err
		}
		if !in.Message.Overheard {
			events = append(events, in)
		}
	}
	if tooOld {
		r.reportGap(s, errors.New("some are over a day old"))
	}
	if len(events) == 0 {
		return nil
	}
	return r.insist(ctx, j, func() error { return storageFault(r.sink.Receive(ctx, events)) })
}

// member looks up what history leaves out. Someone who has left the server has no roles.
func (r *receiver) member(ctx context.Context, guildID, userID string) (*member, error) {
	m := new(member)
	if err := r.api.get(ctx, "look up a member", guildID, discordgo.EndpointGuildMember(guildID, userID), m); err != nil && !isFinal(err) {
		return nil, err
	}
	return m, nil
}

package discord

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/bwmarrin/discordgo"
)

const (
	// maxArchivePages bounds the pages of one channel's public, or private, archived threads.
	maxArchivePages = 5
	// archiveRate is in lists a second. Channels that the bot cannot see refuse theirs,
	// and Discord bans an address that earns 10,000 refusals in ten minutes.
	archiveRate = 10
	// revivalTime is how long after a gap a thread that leaves the archive is searched, as the lists may have missed it.
	revivalTime = 10 * time.Minute
)

// A revival is what to search a server's threads for if they leave the archive soon.
type revival struct {
	search
	until time.Time
}

// searchArchives looks through the threads that a server's description leaves out. It is
// all one job, since a job that another adds would not hold the cursor at the gap.
func (r *receiver) searchArchives(ctx context.Context, s search, rooms []room) {
	r.revivals[s.guildID] = revival{s, time.Now().Add(revivalTime)}
	parents := slices.DeleteFunc(slices.Clone(rooms), func(parent room) bool { return !parent.hasThreads() })
	if len(parents) == 0 || s.after == r.ledger.Began && time.Since(timeOf(s.after)) < guildsTimeout { // a first run has missed nothing
		return
	}
	r.queue.add(ctx, "archives/"+s.guildID, func(j *job) {
		for _, parent := range parents {
			threads, err := r.archived(ctx, j, s, parent, false)
			if err == nil && parent.Type == discordgo.ChannelTypeGuildText {
				private, _ := r.archived(ctx, j, s, parent, true) // it takes the same permissions
				threads = append(threads, private...)
			}
			for _, thread := range threads {
				if within, moved := s.in(thread); moved && ctx.Err() == nil {
					r.backfill(ctx, j, within, "")
				}
			}
		}
	})
}

// archived lists a channel's public archived threads back to a search's start,
// or the private ones that the bot is in, which come in no order that helps.
func (r *receiver) archived(ctx context.Context, j *job, s search, parent room, private bool) (threads []room, _ error) {
	endpoint, before := discordgo.EndpointChannelPublicArchivedThreads(parent.ID), ""
	if private {
		endpoint = discordgo.EndpointChannelJoinedPrivateArchivedThreads(parent.ID)
	}
	for range maxArchivePages {
		var page struct {
			Threads []room `json:"threads"`
			More    bool   `json:"has_more"`
		}
		if err := r.archives.Wait(ctx); err != nil {
			return nil, err
		}
		err := r.insist(ctx, j, func() error {
			return r.api.get(ctx, "list archived threads", parent.ID, fmt.Sprint(endpoint, "?limit=", pageSize, before), &page)
		})
		if threads = append(threads, page.Threads...); err != nil || !page.More || len(page.Threads) == 0 {
			return threads, err
		}
		switch last := threads[len(threads)-1]; {
		case private:
			before = "&before=" + last.ID
		case idAt(last.Thread.Changed) > s.after:
			before = "&before=" + url.QueryEscape(last.Thread.Changed.Format(time.RFC3339Nano))
		default:
			return threads, nil
		}
	}
	s.channelID = parent.ID
	r.reportGap(s, fmt.Errorf("only %d of its archived threads are searched", len(threads)))
	return threads, nil
}

// searchRevived searches a thread that has left the archive, ahead of the message that brought it back.
func (r *receiver) searchRevived(ctx context.Context, thread room) {
	if revival := r.revivals[thread.GuildID]; time.Now().Before(revival.until) {
		r.searchRoom(ctx, revival.search, thread)
	}
}

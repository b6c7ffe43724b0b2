package discord

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/wire"
)

// checkpointEvery is how often a cursor is stored that only events of no interest have moved.
const checkpointEvery = 5 * time.Minute

// A receiver is one run of a channel. The goroutine that reads the socket never
// waits for the store or for a call: it leaves such work to the queue.
type receiver struct {
	*Channel
	sink      channels.Sink
	health    health
	queue     *queue
	searches  *rate.Limiter // keeps a backfill well within the global rate limit
	archives  *rate.Limiter
	errands   sync.WaitGroup
	connected func()

	// These belong to the goroutine that reads the socket.
	at       cursor // how far it has read
	ledger   ledger
	resumes  int // since one last worked
	gap      gap
	revivals map[string]revival // by server
}

// Run implements [channels.Channel].
func (c *Channel) Run(ctx context.Context, sink channels.Sink) error {
	r := &receiver{Channel: c, sink: sink, health: health{sink: sink, jobs: map[*job]error{}}, searches: rate.NewLimiter(20, 20)}
	r.archives, r.revivals = rate.NewLimiter(archiveRate, archiveRate), map[string]revival{}
	if !wire.Persist(ctx, r.health.ofSocket, r.load) {
		return nil
	}
	r.queue = newQueue(r.at)
	r.connected = sync.OnceFunc(func() { r.errands.Go(func() { r.publishCommands(ctx) }) })
	saved := r.at
	r.errands.Go(func() {
		for r.queue.awaitCheckpoint(ctx) {
			saved = r.checkpoint(saved)
		}
	})
	r.stayConnected(ctx)
	r.queue.running.Wait()
	r.errands.Wait()
	r.checkpoint(saved)
	return nil
}

func (r *receiver) load() error {
	err := errors.Join(r.notes.load(cursorKey, &r.at), r.notes.load(ledgerKey, &r.ledger))
	if r.ledger.Setup != r.setup() {
		r.at.session = session{}
	}
	if most := identifyBurst * identifyCost; r.ledger.debt() > most { // the clock has been put back
		r.ledger.Repaid = time.Now().Add(most)
	}
	return err
}

// checkpoint stores the cursor unless it is the one that was saved, and returns what now is.
// Without it, a restart only has more to look through.
func (r *receiver) checkpoint(saved cursor) cursor {
	if now := r.queue.cursor(nil); now != saved && r.notes.save(cursorKey, wire.JSON(now)) == nil {
		return now
	}
	return saved
}

// advance tells the queue how far the socket has been read. While a server's
// channels are yet to be searched, a restart must begin at the gap, with a new session.
func (r *receiver) advance() {
	if len(r.gap.guilds) > 0 {
		r.queue.moveTo(cursor{Mark: r.gap.mark})
	} else {
		r.queue.moveTo(r.at)
	}
}

// dispatch acts on an event. The time is that at which a new session was asked for.
func (r *receiver) dispatch(ctx context.Context, f frame, now time.Time) {
	switch f.Kind {
	case "READY":
		var ready struct {
			SessionID string  `json:"session_id"`
			ResumeURL string  `json:"resume_gateway_url"`
			Guilds    []guild `json:"guilds"`
		}
		if r.decode(f, &ready) {
			r.openGap(ctx, ready.Guilds)
			r.at = cursor{max(r.at.Mark, idAt(now)), session{ID: ready.SessionID, URL: ready.ResumeURL}}
		}
	case "MESSAGE_CREATE":
		if m := new(message); r.decode(f, m) {
			r.takeMessage(ctx, m)
			r.at.Mark = max(r.at.Mark, number(m.ID))
		}
	case "INTERACTION_CREATE":
		if i := new(interaction); r.decode(f, i) {
			r.takeInteraction(ctx, i)
		}
	default:
		r.followServers(ctx, f)
	}
	if ctx.Err() == nil { // or else the event may not have been dealt with
		r.at.Seq = max(r.at.Seq, f.Seq)
		r.advance()
	}
}

// followServers keeps the directory and the gap up to date.
func (r *receiver) followServers(ctx context.Context, f frame) {
	switch f.Kind {
	case "GUILD_CREATE", "GUILD_DELETE":
		if g := new(guild); r.decode(f, g) {
			rooms := slices.Concat(g.Channels, g.Threads)
			r.directory.addRooms(rooms...)
			r.directory.setRoles(g.ID, g.Roles)
			r.searchGuild(ctx, g, rooms)
		}
	case "CHANNEL_CREATE", "CHANNEL_UPDATE", "CHANNEL_DELETE", "THREAD_CREATE", "THREAD_UPDATE", "THREAD_DELETE":
		var changed room
		if !r.decode(f, &changed) {
			return
		}
		if f.Kind == "CHANNEL_DELETE" || f.Kind == "THREAD_DELETE" || changed.Thread.Archived {
			r.directory.dropRoom(changed.ID)
			return
		}
		if _, known := r.directory.knownRoom(changed.ID); f.Kind == "THREAD_UPDATE" && !known {
			r.searchRevived(ctx, changed)
		}
		r.directory.addRooms(changed)
	case "GUILD_ROLE_CREATE", "GUILD_ROLE_UPDATE", "GUILD_ROLE_DELETE":
		var event struct {
			GuildID string `json:"guild_id"`
		}
		if r.decode(f, &event) {
			r.directory.setRoles(event.GuildID, nil)
		}
	}
}

func (r *receiver) decode(f frame, event any) bool {
	err := json.Unmarshal(f.Data, event)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok { // its text can quote the value
		r.log.Warn("skipped a Discord event that cannot be read", "event", f.Kind, "field", mismatch.Field)
	}
	return err == nil
}

func (r *receiver) takeMessage(ctx context.Context, m *message) {
	if !r.mayAddressBot(m) {
		return
	}
	r.queue.add(ctx, laneOf(m.GuildID, m.ChannelID, m.Author.ID), func(j *job) {
		if err := r.store(ctx, j, func() (bus.Inbound, error) { return r.readMessage(ctx, m) }); isFinal(err) {
			r.log.Warn("skipped a message in a channel that the bot can no longer see", "chat", m.ChannelID, "error", err)
		}
	})
}

// laneOf names a direct chat by its person, who may be all that a backfill knows of it.
func laneOf(guildID, channelID, userID string) string {
	if guildID == "" {
		return "@" + userID
	}
	return channelID
}

// store hands the sink a job's one event, with the cursor that holds once it is stored.
func (r *receiver) store(ctx context.Context, j *job, read func() (bus.Inbound, error)) error {
	return r.insist(ctx, j, func() error {
		in, err := read()
		if err != nil || in.Message.Overheard {
			return err
		}
		in.Notes[r.notes.prefix+cursorKey] = wire.JSON(r.queue.cursor(j))
		return storageFault(r.sink.Receive(ctx, []bus.Inbound{in}))
	})
}

// insist repeats a step of a job until it works, can never work, or ctx ends.
// The channel is down while it fails.
func (r *receiver) insist(ctx context.Context, j *job, step func() error) (err error) {
	defer r.health.ofJob(j, nil)
	report := func(err error) {
		if channels.FailureOf(err) != channels.Throttled {
			r.health.ofJob(j, err)
		}
	}
	wire.Persist(ctx, report, func() error {
		if err = step(); isFinal(err) {
			return nil
		}
		return err
	})
	return err
}

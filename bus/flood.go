package bus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"github.com/clawgate/clawgate/store"
)

// What one member can have waiting. Each is far above what a person sends by hand, or by forwarding a hundred messages at once.
const (
	maxQueued = 300
	// maxOwed bounds conversations at work and turns with unsent replies together, since each of the one becomes one of the other.
	maxOwed   = 40
	maxPauses = 100
	// maxReplies bounds the unsent replies to their commands and presses.
	maxReplies = 30

	maxDailyText  = 100 << 20 // bytes
	maxDailyFiles = 2 << 30   // bytes
	// textGrain is how much of a member's text is counted in memory before it is added to the store's count, which keeps
	// that off a plain turn's path. It is also how far each process can let them past the limit.
	textGrain = 64 << 10

	// lookEvery is how many requests are taken between two looks at a member's load, which keeps that off a plain turn's path.
	lookEvery = 10
	// refusedFor is how long one notice stands for all of a member's requests.
	refusedFor = time.Minute
	tabsKept   = 4096
)

var errDailyFiles = fmt.Errorf("the sender has reached the limit of %d GB of files a day", maxDailyFiles>>30)

// A tab is what a member has caused of late. It is only in memory: what it forgets lets through a few more requests.
type tab struct {
	person PersonID
	day    store.Day
	// downloaded is what this process has read of the day's files, so that downloads which run together count each other.
	downloaded atomic.Int64
	// intake is only for the write under way, and goes back if that is not stored.
	intake
}

type intake struct {
	// The day's text is the store's count as it was last read, and what has yet to be added to that.
	storedText, newText int64
	unlooked            int
	refusedUntil        store.Instant
	replies             [maxReplies]store.OutboundID // the latest, oldest first
}

// tabOf returns nil for an admin.
func (b *Bus) tabOf(person PersonID) *tab {
	if b.IsAdmin(person) {
		return nil
	}
	today := store.Now().Day()
	t, known := b.tabs.Get(person)
	if !known || t.day != today {
		t = &tab{person: person, day: today}
		b.tabs.Add(person, t)
	}
	return t
}

// openTab returns a sender's tab, to be changed. It is nil also for a device or a caller of the API, which have limits of their own.
func (d *desk) openTab(in Inbound) *tab {
	if _, device := d.config().Devices[in.Place.Channel]; device || in.Place.Channel == store.APIChannel {
		return nil
	}
	t := d.tabOf(in.Person())
	if t != nil && !slices.Contains(d.tabbed, t) {
		before := t.intake
		d.tabbed = append(d.tabbed, t)
		d.tx.OnRollback(func() { t.intake = before })
	}
	return t
}

// refusesRequest reports whether a message that would make a task is one too many, and if so tells its sender.
func (d *desk) refusesRequest(l *line, in Inbound) (bool, error) {
	t := d.openTab(in)
	switch {
	case t == nil:
		return false, nil
	case d.tx.Now < t.refusedUntil:
		return true, nil
	}
	size := int64(len(in.Message.Text))
	if t.newText+size >= textGrain {
		var err error
		if t.storedText, err = d.tx.BytesSent(t.day, store.VolumeText, t.person); err != nil {
			return true, err
		}
	}
	if t.storedText+t.newText+size > maxDailyText {
		return true, d.refuse(l, in, t, d.say("You have reached today's limit of text."))
	}
	if t.unlooked >= lookEvery {
		switch load, err := d.tx.LoadOf(in.Person(), l.ChatID); {
		case err != nil:
			return true, err
		case load.Pauses >= maxPauses:
			return true, d.refuse(l, in, t, d.say("Too many of my questions and requests for you are open. Settle some, or /stop them."))
		case load.Queued >= maxQueued || load.Busy+load.Unsent >= maxOwed:
			return true, d.refuse(l, in, t, d.say("You are sending faster than I can answer."))
		}
		t.unlooked = 0
	}
	if t.newText, t.unlooked = t.newText+size, t.unlooked+1; t.newText < textGrain {
		return false, nil
	}
	err := d.tx.AddBytesSent(t.day, store.VolumeText, t.person, t.newText)
	t.storedText, t.newText = t.storedText+t.newText, 0
	return false, err
}

// refusesCommand is refusesRequest for a command or a press, which is answered at once.
func (d *desk) refusesCommand(l *line, in Inbound) (bool, error) {
	t := d.openTab(in)
	if t == nil || t.replies[0] == 0 {
		return false, nil
	}
	oldest, err := d.tx.Outbound(t.replies[0])
	if oldest == nil || oldest.State != store.OutboundPending {
		return false, err
	}
	return true, d.refuse(l, in, t, d.say("You are sending faster than I can answer."))
}

// noteReply puts the outbound that was queued last on its sender's tab.
func (d *desk) noteReply(in Inbound) {
	if t := d.openTab(in); t != nil {
		copy(t.replies[:], t.replies[1:])
		t.replies[maxReplies-1] = d.posted
	}
}

func (d *desk) refuse(l *line, in Inbound, t *tab, why string) error {
	if d.tx.Now < t.refusedUntil || in.Message.Overheard {
		return nil
	}
	t.refusedUntil = d.tx.Now.Add(refusedFor)
	person := in.Person()
	d.tx.OnCommit(func() {
		d.log.Warn("a member is over a limit, and is refused for a minute", "person", person, "why", why)
	})
	notice := why + " " + d.say("I have not taken this message, and will take no new request from you for a minute. Please send it again later.")
	return d.post(l.Chat, l.Thread, Outbound{Kind: store.OutboundNotice, Text: notice, ReplyTo: in.Message.ID})
}

// download is [Port.Download] that counts what it reads, and gives up for good at the member's limit.
func (b *Bus) download(ctx context.Context, t *tab, port Port, attachment Attachment, save func(io.Reader) error) error {
	stored, _ := b.store.BytesSent(t.day, store.VolumeFiles, t.person) // while the database is away, this process's count has to do
	if max(stored, t.downloaded.Load()) > maxDailyFiles {
		return errDailyFiles
	}
	meter := &meteredReader{total: &t.downloaded, limit: min(maxDailyFiles, t.downloaded.Load()+maxDailyFiles-stored)}
	var over error
	err := port.Download(ctx, attachment, func(content io.Reader) error {
		meter.content = content
		err := save(meter)
		if errors.Is(err, errDailyFiles) { // which the port would try again
			over, err = err, nil
		}
		return err
	})
	if err := b.store.Write(func(tx *store.Tx) error { return tx.AddBytesSent(t.day, store.VolumeFiles, t.person, meter.read) }); err != nil {
		b.log.Warn("a download is not counted towards its sender's limit", "person", t.person, "error", err)
	}
	return cmp.Or(err, over)
}

// A meteredReader fails once a total, to which others add too, is past a limit.
type meteredReader struct {
	content     io.Reader
	total       *atomic.Int64
	read, limit int64
}

func (r *meteredReader) Read(p []byte) (int, error) {
	n, err := r.content.Read(p)
	if r.read += int64(n); r.total.Add(int64(n)) > r.limit {
		return 0, errDailyFiles
	}
	return n, err
}

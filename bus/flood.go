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

	// lookEvery is how many requests are taken between two looks at a member's load, which keeps that off a plain turn's path.
	lookEvery = 10
	// refusedFor is how long one notice stands for all of a member's requests.
	refusedFor = time.Minute
	tabsKept   = 4096
)

var errDailyFiles = fmt.Errorf("the sender has reached the limit of %d GB of files a day", maxDailyFiles>>30)

// A tab is what a member has caused of late. It is only in memory: what it forgets lets through a few more requests, or a day's bytes once more.
type tab struct {
	day   store.Day
	files atomic.Int64
	// intake is only for the write under way, and goes back if that is not stored.
	intake
}

type intake struct {
	text, unlooked int
	refusedUntil   store.Instant
	replies        [maxReplies]store.OutboundID // the latest, oldest first
}

// tabOf returns nil for an admin.
func (b *Bus) tabOf(person PersonID) *tab {
	if b.IsAdmin(person) {
		return nil
	}
	today := store.Now().Day()
	t, known := b.tabs.Get(person)
	if !known || t.day != today {
		t = &tab{day: today}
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
	case t.text+len(in.Message.Text) > maxDailyText:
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
	t.text, t.unlooked = t.text+len(in.Message.Text), t.unlooked+1
	return false, nil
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
func (t *tab) download(ctx context.Context, port Port, attachment Attachment, save func(io.Reader) error) error {
	if t.files.Load() > maxDailyFiles {
		return errDailyFiles
	}
	var over error
	err := port.Download(ctx, attachment, func(content io.Reader) error {
		err := save(meteredReader{content, &t.files})
		if errors.Is(err, errDailyFiles) { // which the port would try again
			over, err = err, nil
		}
		return err
	})
	return cmp.Or(err, over)
}

type meteredReader struct {
	content io.Reader
	total   *atomic.Int64
}

func (r meteredReader) Read(p []byte) (int, error) {
	n, err := r.content.Read(p)
	if r.total.Add(int64(n)) > maxDailyFiles {
		return 0, errDailyFiles
	}
	return n, err
}

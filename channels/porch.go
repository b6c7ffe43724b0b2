package channels

import (
	"context"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"github.com/clawgate/clawgate/bus"
)

const (
	// strangerQuiet is how long after one notice a stranger causes no other.
	strangerQuiet = 10 * time.Minute
	// A sender has so many guesses at a pairing code, and then one more each guessEvery.
	guessesAtOnce = 5
	guessEvery    = time.Minute
	callersKept   = 1024
)

// A porch bounds what a channel's strangers, and guesses at a pairing code, can cost.
type porch struct {
	callers *lru.Cache[string, caller]
	notices *rate.Limiter // log lines, replies and knocks
	guesses *rate.Limiter // of all senders: wide, so that a few cannot lock the operator out
}

// A caller is one sender's allowance. Replies to their guesses keep within every platform's rate for a chat.
type caller struct{ notices, guesses, replies *rate.Limiter }

func newPorch() porch {
	callers, _ := lru.New[string, caller](callersKept) // fails only for a size below 1
	return porch{callers: callers, notices: rate.NewLimiter(rate.Every(3*time.Second), 10), guesses: rate.NewLimiter(5, 100)}
}

func (p porch) caller(id string) caller {
	fresh := caller{rate.NewLimiter(rate.Every(strangerQuiet), 1), rate.NewLimiter(rate.Every(guessEvery), guessesAtOnce), rate.NewLimiter(rate.Every(2*time.Second), 1)}
	if known, ok, _ := p.callers.PeekOrAdd(id, fresh); ok {
		return known
	}
	return fresh
}

// screen reports whether an event may pass. It settles a pairing code first, and takes that out of the message.
func (g *gate) screen(ctx context.Context, in *bus.Inbound) (admitted bool, err error) {
	var guessed, paired bool
	code, certain := in.PairingAttempt()
	if guessed = code != "" && g.caller(in.Sender.ID).guesses.Allow() && g.guesses.Allow(); guessed {
		if paired, err = g.bus.Pair(*in, code); err != nil {
			return false, err
		}
	}
	if paired || certain {
		in.Message.Text = bus.PairCommand
	}
	if admitted, err = g.bus.Admits(*in); admitted || err != nil || in.Message.Overheard {
		return admitted, err
	}
	if code == "" {
		g.turnAway(ctx, *in)
	} else if guessed && g.caller(in.Sender.ID).replies.Allow() && g.notices.Allow() {
		g.log.Warn("a stranger sent a pairing code that is not in force", "id", in.Sender.ID, "name", in.Sender.ShownName())
		if in.Place.Direct {
			g.aside(ctx, in.Place, g.bus.NotPaired())
		}
	}
	return false, nil
}

func (g *gate) turnAway(ctx context.Context, in bus.Inbound) {
	// The sender's allowance is spent last, so that one who came in a crowd is answered the next time.
	own := g.caller(in.Sender.ID + ":" + in.Place.Chat).notices
	if own.Tokens() < 1 || !g.notices.Allow() || !own.Allow() {
		return
	}
	log := g.log.With("id", in.Sender.ID, "name", in.Sender.ShownName(), "chat", in.Place.Chat)
	if !in.Place.Direct {
		log.Warn("a stranger wrote in a group, and was not admitted", "remedy", "an admin sends /admit here in the group, or run: clawgate people admit "+string(in.Person()))
		return
	}
	language := g.bus.Language()
	notice := language.Say("This bot is private.")
	switch code, err := g.bus.Knock(in); {
	case err != nil:
		log.Warn("a stranger wrote, and could not be noted", "error", err)
	case code == "":
		log.Info("someone who was removed wrote")
	default:
		log.Warn("a stranger wrote, and was not admitted", "remedy", "to let them in, run: clawgate people admit "+code)
		notice = language.Say("This bot is private. To be let in, give its operator this code: %s", code)
	}
	if len(g.bus.Admins()) == 0 {
		notice += "\n\n" + language.Say("If you are the operator, send me the pairing code that the gateway printed.")
	}
	g.aside(ctx, in.Place, notice)
}

package bus

import (
	"strings"
	"time"

	"github.com/clawgate/clawgate/internal/secret"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

const (
	// PairingLifetime is how long a pairing code is in force.
	PairingLifetime = time.Hour
	// PairCommand tells its sender whether they have been paired. It stands in for a message with a code, so that none is stored.
	PairCommand = "/pair"

	// pairingLength is 60 bits, in three groups of four.
	pairingLength    = 12
	pairingCodesKept = 5
)

// NewPairingCode returns a code that makes an admin of whoever first sends it to the bot. Only its hash is stored.
func (b *Bus) NewPairingCode() (string, error) {
	code := secret.NewCode(pairingLength / 4)
	err := b.store.Write(func(tx *store.Tx) error {
		return tx.AddPairingCode(secret.PlainCode(code), tx.Now.Add(PairingLifetime), pairingCodesKept)
	})
	return code, err
}

// PairingAttempt returns the code that a message offers, if it does: after /pair, after /start as
// a link sends it, or by itself. One by itself is not certain, as it may be any text of that shape.
func (in Inbound) PairingAttempt() (code string, certain bool) {
	said := strings.TrimSpace(in.Message.Text)
	if len(said) <= pairingLength || len(said) > 3*pairingLength || in.Sender.Anonymous || in.Message.ForwardedFrom != "" {
		return "", false
	}
	shaped := func(s string) bool { return len(s) == pairingLength+2 && s[4] == '-' && s[9] == '-' }
	switch name, args := parseCommand(in.Message); {
	case name == "pair", name == "start" && shaped(args):
		return args, true
	case shaped(said):
		return said, false
	}
	return "", false
}

// Pair makes the sender an admin if the code is in force, which ends all codes. The caller limits guesses.
func (b *Bus) Pair(in Inbound, code string) (paired bool, _ error) {
	if _, device := b.config().Devices[in.Place.Channel]; device {
		return false, nil
	}
	err := b.transact(func(d *desk) (err error) {
		if paired, err = d.tx.TakePairingCode(secret.PlainCode(code)); !paired || err != nil {
			return err
		}
		person, name := in.Person(), in.Sender.ShownName()
		if err := d.enrol(store.Person{ID: person, Name: name, Role: store.Admin, ChangedBy: person}); err != nil {
			return err
		}
		return d.tellAdmins(person, Outbound{Kind: store.OutboundNotice, Text: d.say("%s (`%s`) has become an admin, with a pairing code.", text.Literal(name), person)})
	})
	return paired && err == nil, err
}

// NotPaired is the notice for someone whose code did not count.
func (b *Bus) NotPaired() string {
	return b.say("That code is wrong or has expired, or you have tried too often. On the gateway's machine, clawgate people pair prints a new one.")
}

// pair is [PairCommand].
func pair(call *Invocation) (string, error) {
	if !call.ByAdmin {
		return call.desk.NotPaired(), nil
	}
	return call.desk.say("You are an admin. Tell me what you need, or send /help. When someone else writes to me, I will ask you whether to let them in."), nil
}

package bus

import (
	"slices"
	"strings"
	"time"

	"github.com/clawgate/clawgate/internal/secret"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

const (
	knockLifetime = 24 * time.Hour
	// knocksKept bounds what strangers can store.
	knocksKept = 100
	// knocksAnnounced bounds the notices that admins get of strangers whom they ignore.
	knocksAnnounced = 10
	maxNameLength   = 40
)

// Knock records that a stranger has written directly, asks the admins about
// them if that is new, and returns their code. Someone who was removed gets none.
func (b *Bus) Knock(in Inbound) (code string, _ error) {
	person := in.Person()
	if b.isRemoved(person) {
		return "", nil
	}
	err := b.transact(func(d *desk) error {
		others, err := d.tx.Knocks()
		if i := slices.IndexFunc(others, func(k store.Knock) bool { return k.Person == person }); i >= 0 {
			code = others[i].Code
			return nil
		} else if err != nil {
			return err
		}
		knock := store.Knock{Person: person, Name: in.Sender.ShownName(), CreatedAt: d.tx.Now, ExpiresAt: d.tx.Now.Add(knockLifetime)}
		if err := d.tx.AddKnock(&knock, knocksKept); err != nil {
			return err
		}
		if code = knock.Code; len(others) >= knocksAnnounced {
			return nil
		}
		return d.tellAdmins("", d.knockPrompt(knock))
	})
	return code, err
}

// ShownName returns the sender's name, short and unable to hide or reorder what stands beside it.
func (s Sender) ShownName() string { return text.Visible(text.Excerpt(s.Name, maxNameLength)) }

func (d *desk) knockPrompt(k store.Knock) Outbound {
	return Outbound{
		Kind: store.OutboundNotice,
		Text: d.say("%s (`%s`) asks to be let in, with the code %s. Anyone can take any name, so check the code with them. Send `/admit %[3]s` or `/refuse %[3]s`.",
			text.Literal(k.Name), k.Person, k.Code),
		Buttons: []Button{{Label: d.say("Admit"), Data: "/admit " + k.Code}, {Label: d.say("Refuse"), Data: "/refuse " + k.Code}},
	}
}

func (d *desk) tellAdmins(except PersonID, o Outbound) error {
	for _, admin := range d.Admins() {
		if admin != except {
			if err := d.write(admin, o); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *desk) findKnock(match func(store.Knock) bool) (*store.Knock, error) {
	knocks, err := d.tx.Knocks()
	if i := slices.IndexFunc(knocks, match); i >= 0 {
		return &knocks[i], nil
	}
	return nil, err
}

func (d *desk) knockWith(code string) (*store.Knock, error) {
	return d.findKnock(func(k store.Knock) bool { return k.Code == secret.PlainCode(code) })
}

// admit is /admit.
func admit(call *Invocation) (string, error) {
	d, place := call.desk, call.in.Place
	switch {
	case call.ByAdmin && call.Args == "":
		return call.listKnocks()
	case !call.ByAdmin || !strings.EqualFold(call.Args, "here"):
		return call.answerKnock(store.Member)
	case place.Direct || !d.config().hasChannel(place.Channel):
		return d.say("Send that in the group that you want to let in."), nil
	}
	err := d.enrol(store.Person{ID: place.person(), Role: store.Member, ChangedBy: call.Sender})
	return d.say("Everyone in this group may now use me here."), err
}

// refuse is /refuse.
func refuse(call *Invocation) (string, error) { return call.answerKnock(store.Removed) }

func (call *Invocation) answerKnock(role store.Rank) (string, error) {
	d := call.desk
	if !call.ByAdmin {
		return d.say("Only an admin can decide who is let in."), nil
	}
	knock, err := d.knockWith(call.Args)
	if knock == nil || d.IsAdmin(knock.Person) {
		return d.say("Nobody waits with that code: it has expired, or has been decided. /admit shows who waits."), err
	}
	if _, err = d.assign(store.Person{ID: knock.Person, Role: role, ChangedBy: call.Sender}); role == store.Removed {
		return d.say("%s (`%s`) stays out, and I will not ask about them again.", text.Literal(knock.Name), knock.Person), err
	}
	return d.say("%s (`%s`) is now a member.", text.Literal(knock.Name), knock.Person), err
}

// listKnocks asks again about the latest strangers.
func (call *Invocation) listKnocks() (string, error) {
	d := call.desk
	if !call.in.Place.Direct {
		return d.say("`/admit here` lets everyone in this group use me here. In a direct chat, /admit shows who waits."), nil
	}
	knocks, err := d.tx.Knocks()
	if len(knocks) == 0 {
		return d.say("Nobody is waiting to be let in."), err
	}
	for _, knock := range knocks[max(0, len(knocks)-knocksAnnounced):] {
		if err := d.post(call.line.Chat, call.line.Thread, d.knockPrompt(knock)); err != nil {
			return "", err
		}
	}
	return "", nil
}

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
	linkLifetime = 10 * time.Minute
	// maxShownAgain bounds the prompts that one /pending sends.
	maxShownAgain = 10
)

// direct makes a command refuse to work where others could read it, or where its sender cannot be written to.
func direct(run func(*Invocation) (string, error)) func(*Invocation) (string, error) {
	return func(call *Invocation) (string, error) {
		if slices.Contains(call.desk.config().Operators, call.in.Person()) {
			return call.desk.say("That works only on a chat platform, not in the terminal or the console."), nil
		}
		if !call.in.Place.Direct {
			return call.desk.say("That works only in a direct chat with the bot."), nil
		}
		return run(call)
	}
}

// link is /link: one account asks for a code, the other enters it, and both confirm.
// The code alone is not enough, since its holder might have been tricked into passing it on.
func link(call *Invocation) (string, error) {
	d, person := call.desk, call.in.Person()
	if call.in.Place.Channel == store.APIChannel { // or else two tokens could share a memory
		return d.say("A caller of the API cannot be linked to another account."), nil
	}
	if call.Args == "" {
		request := &store.LinkRequest{Asker: person, AskerName: call.in.Sender.Name, ExpiresAt: d.tx.Now.Add(linkLifetime)}
		err := d.tx.AddLinkRequest(request)
		return d.say("Within 10 minutes, send `/link %s` to the bot from your other account, in a direct chat. Give the code to nobody else.", request.Code), err
	}
	code, confirms := strings.CutPrefix(strings.ToUpper(call.Args), "CONFIRM ")
	request, err := d.tx.LinkRequest(secret.PlainCode(code))
	switch {
	case request == nil:
	case confirms && request.Joiner != "" && (person == request.Asker || person == request.Joiner):
		return call.confirmLink(request)
	case !confirms && person == request.Asker:
		return d.say("Send that code from your other account."), nil
	case !confirms && request.Joiner == "":
		return "", call.joinLink(request)
	}
	return d.say("That code is wrong, used or expired. Ask for a new one with /link."), err
}

func (call *Invocation) joinLink(request *store.LinkRequest) error {
	d := call.desk
	request.Joiner = call.in.Person()
	ask := func(person, other PersonID, otherName string) error {
		confirm := "/link confirm " + request.Code
		return d.write(person, Outbound{
			Kind: store.OutboundNotice, Buttons: []Button{{Label: d.say("Link"), Data: confirm}},
			Text: d.say("Link this account with %s (`%s`)? Each could then answer the other's questions and requests. Only if both are yours, send `%s`.",
				text.Literal(otherName), other, confirm),
		})
	}
	if err := ask(request.Asker, request.Joiner, call.in.Sender.Name); err != nil {
		return err
	}
	if err := ask(request.Joiner, request.Asker, request.AskerName); err != nil {
		return err
	}
	return d.tx.SaveLinkRequest(request)
}

func (call *Invocation) confirmLink(request *store.LinkRequest) (string, error) {
	d, person := call.desk, call.in.Person()
	if person == request.Asker {
		request.AskerAgrees = true
	} else {
		request.JoinerAgrees = true
	}
	if !request.AskerAgrees || !request.JoinerAgrees {
		return d.say("Now confirm from the other account too."), d.tx.SaveLinkRequest(request)
	}
	request.ExpiresAt = d.tx.Now
	if err := d.tx.SaveLinkRequest(request); err != nil {
		return "", err
	}
	return "", d.link(request.Asker, request.Joiner)
}

// link joins two circles, and tells every account in them whom it has gained.
func (d *desk) link(a, b PersonID) error {
	var circles [2][]PersonID
	for i, person := range []PersonID{a, b} {
		linked, err := d.tx.Linked(person)
		if err != nil {
			return err
		}
		circles[i] = slices.Concat(linked, []PersonID{person})
	}
	if slices.Contains(circles[0], b) {
		circles = [2][]PersonID{{a}, {b}}
	}
	for i, circle := range circles {
		for _, person := range circle {
			for _, gained := range circles[1-i] {
				notice := d.say("This account is now linked with `%s`. /pending shows here what waits for either, and /unlink undoes the link.", gained)
				if err := d.write(person, Outbound{Kind: store.OutboundNotice, Text: notice}); err != nil {
					return err
				}
			}
		}
	}
	return d.tx.Link(a, b)
}

func unlink(call *Invocation) (string, error) {
	d, person := call.desk, call.in.Person()
	others, err := d.tx.Linked(person)
	if err != nil {
		return "", err
	}
	for _, other := range others {
		if err := d.write(other, Outbound{Kind: store.OutboundNotice, Text: d.say("`%s` is no longer linked with this account.", person)}); err != nil {
			return "", err
		}
	}
	return d.say("This account is linked with no other."), d.tx.Unlink(person)
}

// pending is /pending: it brings the open prompts of a person's accounts to where they are now,
// and for an admin also the requests that wait for one.
func pending(call *Invocation) (string, error) {
	d, l := call.desk, call.line
	accounts, err := d.tx.Linked(call.in.Person())
	if err != nil {
		return "", err
	}
	accounts = append(accounts, call.in.Person())
	var open []*store.Pause
	for _, account := range accounts {
		theirs, err := d.tx.PendingOf(account, maxShownAgain)
		if err != nil {
			return "", err
		}
		open = slices.Concat(open, theirs)
	}
	if call.ByAdmin {
		requests, err := d.tx.PendingForAdmins(maxShownAgain)
		if err != nil {
			return "", err
		}
		open = slices.Concat(open, slices.DeleteFunc(requests, func(p *store.Pause) bool { return slices.Contains(accounts, p.Requester) }))
	}
	if len(open) == 0 {
		return d.say("Nothing is waiting for you."), nil
	}
	for _, p := range open[:min(len(open), maxShownAgain)] {
		if err := d.postCopy(l.Chat, l.Thread, d.promptOf(p, l.Chat)); err != nil {
			return "", err
		}
	}
	return "", nil
}

package bus

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/store"
)

const maxIDLength = 200

// A Decision is what an admin can do about a person or a group.
type Decision string

// The decisions.
const (
	// Admit makes a member of anyone but an admin.
	Admit Decision = "admit"
	// Promote makes an admin of someone who has written to the bot directly.
	Promote Decision = "promote"
	// Demote makes a member of an admin.
	Demote Decision = "demote"
	// Remove keeps someone out, even if the settings list them or admit them with everyone or a group.
	Remove Decision = "remove"
	// Reset forgets what was decided, and leaves the matter to the settings.
	Reset Decision = "reset"
)

// An Outcome says what a [Decision] has done.
type Outcome struct {
	ID   PersonID `json:"id"`
	Name string   `json:"name,omitempty"`
	// Was and Role are the stored ranks, before and after.
	Was  store.Rank `json:"was,omitempty"`
	Role store.Rank `json:"role,omitempty"`
	// Listed says that the settings name them as a member.
	Listed bool `json:"listed"`
	// Told says that a notice is on its way to them.
	Told         bool `json:"told"`
	StoppedTasks int  `json:"stopped_tasks"`
	PausedJobs   int  `json:"paused_jobs"`
	// Admins counts those that the chats now have.
	Admins int `json:"admins"`
}

// Decide applies an admin's decision to who, which is "channel:id" or the code of someone who waits. Whoever
// loses access by it has their tasks stopped, their pauses cancelled and their jobs paused, in the same
// transaction; a removal also undoes their links. After an error, which is worded for the admin, nothing has changed.
func (b *Bus) Decide(decision Decision, who string, by PersonID) (outcome Outcome, _ error) {
	err := b.transact(func(d *desk) error {
		id, err := d.identify(strings.TrimSpace(who))
		if err != nil {
			return err
		}
		role, err := d.roleAfter(decision, id)
		if err == nil {
			outcome, err = d.assign(store.Person{ID: id, Role: role, ChangedBy: by})
		}
		return err
	})
	return outcome, err
}

func (d *desk) identify(who string) (PersonID, error) {
	channel, id, named := strings.Cut(who, ":")
	if !named {
		knock, err := d.knockWith(who)
		if knock == nil {
			return "", cmp.Or(err, fmt.Errorf("nobody waits with the code %.40q: give a code that the list of people shows, or channel:id, such as telegram:12345", who))
		}
		return knock.Person, nil
	}
	channel = strings.ToLower(channel)
	person := PersonID(channel + ":" + id)
	switch {
	case d.people.get(person).Role != "":
	case channel == store.APIChannel:
		return "", errors.New("a caller of the API has their token's role: `clawgate token revoke NAME` ends it")
	case !d.config().hasChannel(channel):
		return "", fmt.Errorf("%.40q is no chat channel that is set up: write channel:id, such as telegram:12345", channel)
	case id == Everyone:
		return "", fmt.Errorf(`only the settings can admit everyone, with "*" in channels.%s.allow_from`, channel)
	case id == "" || len(id) > maxIDLength || strings.ContainsFunc(id, func(r rune) bool { return r <= ' ' || r > '~' || r == '@' || r == '`' }):
		return "", fmt.Errorf("%.40q is not an id: have them write to the bot, which gives them a code to use here", id)
	}
	return person, nil
}

// roleAfter returns the rank that a decision gives, or why it cannot be made.
func (d *desk) roleAfter(decision Decision, id PersonID) (store.Rank, error) {
	channel, user := id.Split()
	present := d.people.get(id).Role
	if slices.Contains(d.config().Admins, id) {
		return "", fmt.Errorf("%s is an admin by channels.%s.admins, which outranks all else: to change their role, first take %s out of that with `clawgate config set`", id, channel, user)
	}
	if _, device := d.config().Devices[channel]; device && decision != Remove && decision != Reset {
		return "", fmt.Errorf("a camera is admitted by its token under channels.%s.devices; a reset undoes its removal", channel)
	}
	switch decision {
	case Admit:
		if present == store.Admin {
			return "", fmt.Errorf("%s is already an admin", id)
		}
		return store.Member, nil
	case Promote:
		// A group's id would make an admin of whoever writes in its name, and a mistyped one of a stranger.
		if known, err := d.hasWritten(id); !known && present != store.Admin {
			return "", cmp.Or(err, fmt.Errorf("%s has never written to the bot directly: have them do that, or give them a code from `clawgate people pair`", id))
		}
		return store.Admin, nil
	case Demote:
		if present != store.Admin {
			return "", fmt.Errorf("%s is not an admin", id)
		}
		return store.Member, nil
	case Remove:
		return store.Removed, nil
	case Reset:
		return "", nil
	}
	return "", fmt.Errorf("there is no decision %.40q", decision)
}

// hasWritten reports whether an id is known to be a person's, whom a notice can reach.
func (d *desk) hasWritten(id PersonID) (bool, error) {
	knock, err := d.findKnock(func(k store.Knock) bool { return k.Person == id })
	if knock != nil || err != nil {
		return knock != nil, err
	}
	chat, err := d.tx.FindChat(id.Split())
	return chat != nil && chat.Direct, err
}

// assign stores a rank, tells the person of a new role, and ends what they may no longer have.
func (d *desk) assign(p store.Person) (o Outcome, err error) {
	channel, user := p.ID.Split()
	reachable, err := d.hasWritten(p.ID)
	if err != nil {
		return o, err
	}
	if p.Name, err = d.tx.NameOf(p.ID); err != nil {
		return o, err
	}
	o = Outcome{ID: p.ID, Name: p.Name, Was: d.people.get(p.ID).Role, Role: p.Role, Listed: slices.Contains(d.config().Members[channel], user)}
	if err := d.enrol(p); err != nil {
		return o, err
	}
	o.Admins = len(d.Admins())
	notice := ""
	switch {
	case o.Was == p.Role:
	case p.Role == store.Admin:
		notice = d.say("You are now an admin: you decide what may run on the gateway's machine, and who is let in.")
	case p.Role == store.Member && o.Was == store.Admin:
		notice = d.say("You are now a member, and no longer an admin.")
	case p.Role == store.Member:
		notice = d.say("You have been let in. Tell me what you need, or send /help.")
	case p.Role == store.Removed:
		err = d.tx.Unlink(p.ID)
	}
	if o.Told = notice != "" && reachable; o.Told {
		err = d.write(p.ID, Outbound{Kind: store.OutboundNotice, Text: notice})
	}
	if err != nil || p.Role == store.Admin || p.Role == store.Member {
		return o, err
	}
	return o, d.evict(&o)
}

// enrol stores a rank. It holds at once, for the writes that share this commit.
func (d *desk) enrol(p store.Person) error {
	old := d.people.get(p.ID)
	if p.ChangedAt = d.tx.Now; old.Role == p.Role { // the first admin stays the first
		p.ChangedAt = old.ChangedAt
	}
	if err := d.tx.SavePerson(p); err != nil {
		return err
	}
	d.people.put(false, p)
	d.tx.OnRollback(func() { d.people.put(false, old) })
	d.tx.OnCommit(func() { d.log.Info("a role has changed", "person", p.ID, "role", p.Role, "by", p.ChangedBy) })
	if p.Role == store.Admin { // codes that were printed for want of an admin may lie in a log
		return d.tx.VoidPairingCodes()
	}
	return nil
}

// evict stops the work of all who had access by the outcome's id, and now have none.
func (d *desk) evict(o *Outcome) error {
	channel, id := o.ID.Split()
	lost := func(chat Chat, person PersonID, groups []string) (bool, error) {
		_, user := person.Split()
		in := Inbound{Place: PlaceOf(chat, ""), Sender: Sender{ID: user, Groups: groups}}
		if user != id && chat.FormerAddress != id && !slices.Contains(in.groups(), id) {
			return false, nil
		}
		admitted, err := d.Admits(in)
		return !admitted && err == nil, err
	}
	jobs, err := d.tx.LiveJobsOn(channel)
	if err != nil {
		return err
	}
	doomed := map[TaskID]bool{}
	for _, job := range jobs {
		gone, err := lost(job.Chat, job.Creator, job.CreatorGroups)
		if doomed[job.TaskID] = gone; gone && job.State == store.JobActive {
			job.State, o.PausedJobs = store.JobPaused, o.PausedJobs+1
			err = d.tx.SaveJob(job)
		}
		if err != nil {
			return err
		}
	}
	tasks, err := d.tx.OpenTurnsOn(channel)
	if err != nil {
		return err
	}
	for _, task := range tasks {
		l, err := d.line(task.ConversationID)
		if err != nil {
			return err
		}
		gone := doomed[task.ID]
		if l.JobID == 0 {
			gone, err = lost(l.Chat, task.Requester, task.Input.Groups)
		}
		if gone && task.Kind != store.TaskErase {
			o.StoppedTasks++
			err = d.dismiss(l, task.Requester)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// dismiss stops a person's tasks in a conversation, with one notice if they were waiting for any.
func (d *desk) dismiss(l *line, person PersonID) error {
	first := l.first(func(t *store.Task) bool {
		return t.Requester == person && t.ParentID == 0 && t.EndedAt == 0 && !t.Input.Overheard
	})
	if err := d.stopAllOf(person, l.ID); err != nil || first == nil || l.unattended() {
		return err
	}
	return d.post(l.Chat, l.Thread, Outbound{Kind: store.OutboundNotice, Text: d.say("Stopped, since an admin has withdrawn access."), ReplyTo: first.Input.ID})
}

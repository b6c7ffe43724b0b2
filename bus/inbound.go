package bus

// A Place is where a conversation happens.
type Place struct {
	Channel string
	// Chat is the platform's id for a group. For a direct chat it is the
	// person's user id, so that anyone can be reached knowing only who they are.
	Chat string
	// Direct is a guess, and false, for a chat that has been named but has never written.
	Direct bool
	// Thread is a topic that has a conversation of its own, or empty. All threads of a chat share its files.
	Thread string
}

// isIn reports whether the place is a chat or one of its threads.
func (p Place) isIn(chat Chat) bool { return p.Channel == chat.Channel && p.Chat == chat.Address }

// person names whoever a direct chat is with, or a group as the lists of people do.
func (p Place) person() PersonID { return PersonID(p.Channel + ":" + p.Chat) }

// A Sender is whoever caused an [Inbound].
type Sender struct {
	// ID is the platform's user id. Someone who writes in the name of a chat
	// has that chat's id, and is Anonymous.
	ID   string
	Name string
	// Anonymous senders can be many people, so they never decide an approval.
	Anonymous bool
	// Groups are further ids by which allow_from can admit the sender here, such as their roles and the server.
	Groups []string
}

// An Inbound is one event from a channel: a message, or the press of a button.
type Inbound struct {
	// Key is the same whenever the platform delivers this event, and differs
	// from that of every other event on the channel. Empty means never repeated.
	Key     string
	Place   Place
	Sender  Sender
	Message Message
	// Press is the Data of a pressed [Button]. With it, Message is empty.
	Press string
	// Crossed says that it came while a prompt was on its way to the chat, which may show it already.
	Crossed bool
	// Notes are written to the channel's notebook if, and as, the event is stored.
	Notes map[string]string
}

// Person identifies the sender across channels.
func (in Inbound) Person() PersonID { return PersonID(in.Place.Channel + ":" + in.Sender.ID) }

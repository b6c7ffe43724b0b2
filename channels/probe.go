package channels

import "context"

// A Prober can test its settings against the platform, without [Channel.Run].
type Prober interface {
	// Probe takes no message and changes nothing. With inUse, a gateway is serving the channel, and
	// whatever could disturb that is left out. An error means that the channel cannot work, and names the remedy.
	Probe(ctx context.Context, inUse bool) (Findings, error)
}

// Findings are what a [Prober] has learnt of a channel that can work.
type Findings struct {
	// Summary says in a few words what was found, such as the bot's name.
	Summary string `json:"summary"`
	// StartLink, followed by a word, is an address that opens the bot's chat and sends it "/start WORD".
	StartLink string `json:"start_link,omitempty"`
	// Warnings each say what will not work, and the remedy.
	Warnings []string `json:"warnings,omitempty"`
}

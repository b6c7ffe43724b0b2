// Package policy decides whether a tool call runs at once, waits for approval, and
// whose, or is denied. Beside the built-in policies there are custom ones, each a
// list of rules in a file of a [Folder].
package policy

import (
	"slices"
	"strings"
	"unicode"

	"github.com/clawgate/clawgate/internal/locale"
	"github.com/clawgate/clawgate/tools"
)

// A Name identifies a policy.
type Name string

// The built-in policies.
const (
	Workspace    Name = "workspace" // the default: ask for whatever reaches beyond the workspace
	Manual       Name = "manual"    // ask for everything
	Unrestricted Name = "unrestricted"
)

const maxName = 64 // bytes

// ParseName returns s in lower case, and whether a policy can be called that.
func ParseName(s string) (Name, bool) {
	s = strings.ToLower(strings.TrimSpace(s))
	odd := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_' }
	if s == "" || len(s) > maxName || strings.ContainsFunc(s, odd) {
		return "", false
	}
	return Name(s), true
}

// BuiltIn reports whether the name is that of a policy without a file.
func (n Name) BuiltIn() bool { return n == Workspace || n == Manual || n == Unrestricted }

// An Action is what happens to a call.
type Action int

// The zero Action is Ask, so a Decision that nobody made allows nothing.
const (
	Ask Action = iota
	Allow
	Deny
)

// A Decision is a policy's verdict on one call.
type Decision struct {
	Action     Action
	Rule       string // why, in one plain phrase for the approver
	Matched    string // the part of a custom policy that decided
	NeedsAdmin bool   // for Ask: false only if [Workspace] would have allowed the call
}

// A Choice is a policy as it applies to one requester in one conversation.
type Choice struct {
	Name Name
	// Trusted lets commands run unasked: the requester is an admin, in their
	// direct chat, who has confirmed the warning.
	Trusted bool
	// Cautious gives each call the stricter of the policy and [Manual].
	Cautious bool
	// Unattended keeps a custom policy from allowing what [Workspace] would not.
	Unattended bool
}

// Decide judges a call. Tools that only speak to the requester are exempt. If the
// policy cannot be loaded, the call is denied and the error gives the cause.
func (f Folder) Decide(choice Choice, call *tools.Call) (Decision, error) {
	if call.Reach == tools.Dialog {
		return Decision{Action: Allow, Rule: "it only speaks to the requester"}, nil
	}
	if f.guards(call) {
		return Decision{Action: Deny, Rule: "it would touch the gateway's database, policies or settings"}, nil
	}
	d := byWorkspace(call)
	switch choice.Name {
	case Workspace, Manual:
	case Unrestricted:
		if choice.Trusted {
			d.Action, d.Rule = Allow, "the unrestricted policy allows every call"
		}
	default:
		custom, err := f.Load(choice.Name)
		if err != nil {
			return Decision{Action: Deny, Rule: locale.Phrase("the policy is unknown")}, err
		}
		if r := custom.ruleFor(call); r.action != Allow || !choice.Unattended && (choice.Trusted || !f.needsTrust(call)) {
			d.Action, d.Rule, d.Matched = r.action, locale.Phrase("the policy says so"), string(choice.Name)+", "+r.text
		}
	}
	if d.Action == Allow && (choice.Cautious || choice.Name == Manual) {
		d.Action, d.Rule, d.Matched = Ask, locale.Phrase("the manual policy asks about every call"), ""
	}
	return d, nil
}

// needsTrust reports whether a rule's allowing the call counts only for a [Choice] that is Trusted.
func (f Folder) needsTrust(call *tools.Call) bool {
	return call.Reach == tools.Host || call.Reach == tools.Shared || call.Composed || f.readsKeys(call) ||
		slices.ContainsFunc(call.Paths, func(a tools.Access) bool { return a.Skill && a.Write })
}

func byWorkspace(call *tools.Call) Decision {
	if call.OnHost() {
		return askAdmin(locale.Phrase("it runs a command on the host, unconfined"))
	}
	if call.Reach == tools.Host {
		return askAdmin(locale.Phrase("it runs a command, confined to the workspace's files but free to use the network, local services included"))
	}
	if call.Reach == tools.Shared {
		return askAdmin(locale.Phrase("it changes the agent for everyone"))
	}
	if call.Composed {
		return Decision{Action: Ask, Rule: locale.Phrase("neither a person nor a web page gave this address, and it could carry private data out")}
	}
	if call.Abroad {
		return askAdmin(locale.Phrase("it writes to another chat"))
	}
	if call.Reach != tools.Local && call.Reach != tools.Web {
		return askAdmin(locale.Phrase("it can act outside the workspace"))
	}
	d := Decision{Action: Allow, Rule: "it stays inside the workspace"}
	for _, access := range call.Paths {
		switch {
		case access.Inside, access.Skill && !access.Write:
		case access.Write:
			return askAdmin(locale.Phrase("it writes outside the workspace"))
		default:
			d = askAdmin(locale.Phrase("it reads outside the workspace"))
		}
	}
	return d
}

func askAdmin(rule string) Decision {
	return Decision{Action: Ask, Rule: rule, NeedsAdmin: true}
}

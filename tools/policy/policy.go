// Package policy decides whether a tool call runs at once or waits for approval,
// and whose. It looks only at the prepared call, so equal calls get equal decisions.
package policy

import (
	"strings"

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

// Parse returns the policy that s names, ignoring case.
func Parse(s string) (Name, bool) {
	switch name := Name(strings.ToLower(strings.TrimSpace(s))); name {
	case Workspace, Manual, Unrestricted:
		return name, true
	}
	return "", false
}

// An Action is what happens to a call.
type Action int

// The zero Action is Ask, so a Decision that nobody made allows nothing.
const (
	Ask Action = iota
	Allow
)

// A Decision is a policy's verdict on one call.
type Decision struct {
	Action     Action
	Rule       string // why, in one plain phrase for the approver
	NeedsAdmin bool   // false only if [Workspace] would have allowed the call
}

// Decide applies the named policy to call. Tools that only speak to the requester
// are exempt. An unknown name, even the empty one, asks an admin.
func Decide(name Name, call *tools.Call) Decision {
	if call.Tool.Reach == tools.Dialog {
		return Decision{Action: Allow, Rule: "it only speaks to the requester"}
	}
	d := byWorkspace(call)
	switch name {
	case Workspace:
	case Manual:
		if d.Action == Allow {
			d.Action, d.Rule = Ask, locale.Phrase("the manual policy asks about every call")
		}
	case Unrestricted:
		d.Action, d.Rule = Allow, "the unrestricted policy allows every call"
	default:
		return askAdmin(locale.Phrase("the policy is unknown"))
	}
	return d
}

func byWorkspace(call *tools.Call) Decision {
	if call.OnHost() {
		return askAdmin(locale.Phrase("it runs a command on the host, unconfined"))
	}
	if call.Abroad {
		return askAdmin(locale.Phrase("it writes to another chat"))
	}
	if call.Tool.Reach != tools.Local {
		return askAdmin(locale.Phrase("it can act outside the workspace"))
	}
	d := Decision{Action: Allow, Rule: "it stays inside the workspace"}
	for _, access := range call.Paths {
		switch {
		case access.Inside:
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

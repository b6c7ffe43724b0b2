package channels

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/bus"
)

// Access says whom the settings admit to a channel, beside those who have been paired or let in.
type Access struct {
	// AllowFrom lists the members by user id. A group's id admits everyone, within that group.
	AllowFrom []ID `json:"allow_from,omitempty"`
	// Admins are always admitted, and decide approvals.
	Admins []ID `json:"admins,omitempty"`
}

// Validate reports a list that cannot mean what its author wanted.
func (a Access) Validate() error {
	switch {
	case slices.Contains(a.Admins, bus.Everyone):
		return errors.New(`admins cannot hold "*", since admins can run commands on this machine: list their ids`)
	case slices.Contains(a.Admins, ""):
		return errors.New("admins holds an empty id: remove it")
	case slices.Contains(a.AllowFrom, ""):
		return errors.New("allow_from holds an empty id: remove it")
	}
	return nil
}

// An ID is a platform's id for a user or a group, written as a string or a number.
type ID string

// UnmarshalJSON keeps a number's digits as they are, since ids can exceed a float's precision.
func (id *ID) UnmarshalJSON(data []byte) error {
	var value string
	if json.Unmarshal(data, &value) == nil {
		*id = ID(strings.TrimSpace(value))
		return nil
	}
	return json.Unmarshal(data, (*json.Number)(id))
}

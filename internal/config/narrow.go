package config

import (
	"reflect"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/store"
)

// Narrow changes the lists of people so that they give nobody more than some later ones
// do, with the roles that are in force beside those. It returns the channels whose lists it has changed.
func (c Channels) Narrow(later Channels, inForce []bus.Person) (narrowed []string) {
	for field, settings := range reflect.ValueOf(c).Fields() {
		then, now := accessIn(settings), accessIn(reflect.ValueOf(later).FieldByIndex(field.Index))
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if then != nil && now != nil && narrow(then, widened(*now, name, inForce)) {
			narrowed = append(narrowed, name)
		}
	}
	return narrowed
}

// accessIn is nil for a channel that is off, or has no lists.
func accessIn(settings reflect.Value) *channels.Access {
	if settings.IsNil() || !settings.Elem().FieldByName("Access").IsValid() {
		return nil
	}
	access, _ := reflect.TypeAssert[*channels.Access](settings.Elem().FieldByName("Access").Addr())
	return access
}

// widened returns a channel's lists with those of some people who are admins or members there.
func widened(a channels.Access, channel string, people []bus.Person) channels.Access {
	a.Admins, a.AllowFrom = slices.Clip(a.Admins), slices.Clip(a.AllowFrom)
	for _, p := range people {
		switch on, id := p.ID.Split(); {
		case on != channel:
		case p.Role == store.Admin:
			a.Admins = append(a.Admins, channels.ID(id))
		case p.Role == store.Member:
			a.AllowFrom = append(a.AllowFrom, channels.ID(id))
		}
	}
	return a
}

func narrow(then *channels.Access, now channels.Access) (changed bool) {
	admits := func(a channels.Access, id channels.ID) bool {
		return slices.Contains(a.AllowFrom, id) || slices.Contains(a.Admins, id) || slices.Contains(a.AllowFrom, bus.Everyone)
	}
	var both channels.Access
	for _, id := range slices.Concat(then.AllowFrom, then.Admins, now.AllowFrom, now.Admins) {
		switch {
		case slices.Contains(both.Admins, id) || slices.Contains(both.AllowFrom, id):
		case slices.Contains(then.Admins, id) && slices.Contains(now.Admins, id):
			both.Admins = append(both.Admins, id)
		case admits(*then, id) && admits(now, id):
			both.AllowFrom = append(both.AllowFrom, id)
		}
	}
	changed = slices.ContainsFunc(then.Admins, func(id channels.ID) bool { return !slices.Contains(now.Admins, id) }) ||
		slices.ContainsFunc(then.AllowFrom, func(id channels.ID) bool { return !admits(now, id) })
	if changed {
		*then = both
	}
	return changed
}

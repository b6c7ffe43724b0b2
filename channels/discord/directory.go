package discord

import (
	"context"
	"net/http"
	"slices"
	"sync"

	"github.com/bwmarrin/discordgo"
)

// directsKept bounds what strangers can make us remember.
const directsKept = 10_000

// A directory knows the servers' channels and roles, and people's direct chats.
// Events fill it. It asks Discord for what it lacks, as it does after a session
// was resumed by a new process.
type directory struct {
	api   *api
	notes notes

	// opening is held while a direct chat is opened, so that a 429 for one call stops the next.
	opening sync.Mutex

	mu      sync.Mutex
	rooms   map[string]room
	roles   map[string][]role // by server
	directs map[string]string // by user
}

func newDirectory(api *api, notes notes) *directory {
	return &directory{api: api, notes: notes, rooms: map[string]room{}, roles: map[string][]role{}, directs: map[string]string{}}
}

func (d *directory) addRooms(rooms ...room) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, r := range rooms {
		d.rooms[r.ID] = r
	}
}

func (d *directory) dropRoom(id string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.rooms, id)
}

func (d *directory) knownRoom(id string) (room, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	r, ok := d.rooms[id]
	return r, ok
}

func (d *directory) room(ctx context.Context, id string) (room, error) {
	r, ok := d.knownRoom(id)
	if ok {
		return r, nil
	}
	if err := d.api.get(ctx, "look up a channel", id, discordgo.EndpointChannel(id), &r); err != nil {
		return r, err
	}
	d.addRooms(r)
	return r, nil
}

// setRoles forgets a server's roles if given nil.
func (d *directory) setRoles(guildID string, roles []role) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.roles[guildID] = roles
}

func (d *directory) rolesOf(ctx context.Context, guildID string) ([]role, error) {
	d.mu.Lock()
	roles := d.roles[guildID]
	d.mu.Unlock()
	if roles != nil {
		return roles, nil
	}
	if err := d.api.get(ctx, "look up roles", guildID, discordgo.EndpointGuildRoles(guildID), &roles); err != nil {
		return nil, err
	}
	d.setRoles(guildID, roles)
	return roles, nil
}

// isOfAServer reports whether an id is known to be a server's, a role's or a channel's, and so no user's.
func (d *directory) isOfAServer(id string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, roles := range d.roles { // a server shares its id with its role for everyone
		if slices.ContainsFunc(roles, func(r role) bool { return r.ID == id }) {
			return true
		}
	}
	return d.rooms[id].ID != ""
}

func (d *directory) addDirect(userID, channelID string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.directs) >= directsKept {
		clear(d.directs)
	}
	d.directs[userID] = channelID
}

// knownDirect returns the id of a user's direct chat if it is in memory.
func (d *directory) knownDirect(userID string) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.directs[userID]
}

// direct returns the id of a user's direct chat, opening one if none is known.
func (d *directory) direct(ctx context.Context, userID string) (string, error) {
	if id := d.knownDirect(userID); id != "" {
		return id, nil
	}
	noted, _ := d.notes.all(directKey + userID) // Discord can say as well
	chat := room{ID: noted[""]}
	if chat.ID == "" {
		d.opening.Lock()
		defer d.opening.Unlock()
		open := call{doing: "open a direct chat", method: http.MethodPost, endpoint: discordgo.EndpointUserChannels("@me"), body: map[string]string{"recipient_id": userID}, into: &chat}
		if _, err := d.api.do(ctx, open); err != nil {
			return "", err
		}
		_ = d.notes.save(directKey+userID, chat.ID) // it only spares a call that Discord rations
	}
	d.addDirect(userID, chat.ID)
	return chat.ID, nil
}

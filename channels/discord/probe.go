package discord

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/bwmarrin/discordgo"

	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/internal/await"
	"github.com/clawgate/clawgate/internal/text"
)

// contentFlags are the two by which an application has the Message Content intent, with and without Discord's review.
const contentFlags = 1<<18 | 1<<19

type application struct {
	ID, Name string
	Flags    int64
	Endpoint string `json:"interactions_endpoint_url"`
}

func (a *api) application(ctx context.Context) (app application, _ error) {
	err := a.get(ctx, "look up the application", "", discordgo.EndpointApplication("@me"), &app)
	return app, err
}

// serves reports whether the application has the intents that the settings need.
func (a application) serves(config Config) bool {
	return config.requireMention() || a.Flags&contentFlags != 0
}

// needed are the permissions that the bot uses in a server.
var needed = []struct {
	bit  int64
	name string
}{
	{discordgo.PermissionViewChannel, "View Channel"},
	{discordgo.PermissionSendMessages, "Send Messages"},
	{discordgo.PermissionSendMessagesInThreads, "Send Messages in Threads"},
	{discordgo.PermissionAttachFiles, "Attach Files"},
	{discordgo.PermissionReadMessageHistory, "Read Message History"},
}

// Probe reads the application and the bot's servers. It opens no socket, since Discord rations sessions.
func (c *Channel) Probe(ctx context.Context, _ bool) (found channels.Findings, _ error) {
	var app application
	var servers []discordgo.UserGuild
	err := c.patientGet(ctx, "look up the application", discordgo.EndpointApplication("@me"), &app)
	if err == nil {
		err = c.patientGet(ctx, "list the bot's servers", discordgo.EndpointUserGuilds("@me"), &servers)
	}
	switch refusal, answered := errors.AsType[*apiError](err); {
	case answered && refusal.status == http.StatusUnauthorized:
		return found, errors.New(tokenRemedy)
	case err != nil:
		return found, unreachable(err)
	case !app.serves(c.config):
		return found, errNoContentIntent
	}

	found.Summary = "the bot is " + text.Visible(app.Name)
	if app.Endpoint != "" {
		found.Warnings = append(found.Warnings, "buttons and slash commands go to another program: clear the Interactions Endpoint URL in Discord's developer portal")
	}
	var all int64
	for _, permission := range needed {
		all |= permission.bit
	}
	invite := fmt.Sprintf("%s/oauth2/authorize?client_id=%s&scope=bot+applications.commands&permissions=%d", defaultBaseURL, app.ID, all)
	if len(servers) == 0 {
		found.Warnings = append(found.Warnings, "the bot is in no server, so nobody can write to it: add it to yours at "+invite)
	}
	for _, server := range servers {
		if missing := lacking(server.Permissions); missing != "" {
			found.Warnings = append(found.Warnings, fmt.Sprintf("in the server %q the bot lacks %s: grant that to its role, or add it again at %s", server.Name, missing, invite))
		}
	}
	return found, nil
}

// patientGet waits out a rate limit, which a running gateway may have used up.
func (c *Channel) patientGet(ctx context.Context, doing, endpoint string, into any) error {
	for {
		err := c.api.get(ctx, doing, "", endpoint, into)
		if limit, ok := errors.AsType[*channels.SendError](err); !ok || limit.Failure != channels.Throttled || !await.Sleep(ctx, limit.RetryAfter) {
			return err
		}
	}
}

func lacking(granted int64) string {
	var names []string
	for _, permission := range needed {
		if granted&(permission.bit|discordgo.PermissionAdministrator) == 0 {
			names = append(names, permission.name)
		}
	}
	return strings.Join(names, ", ")
}

package feishu

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/channels"
)

// granted is a scope's grant_status once the tenant has allowed it.
const granted = 1

// A need is met by any one of some scopes, of which the first is the narrowest.
type need struct {
	scopes  []string
	without string
}

func (c *Channel) needs() []need {
	needs := []need{
		{[]string{"im:message.p2p_msg:readonly", "im:message.p2p_msg"}, "direct messages do not arrive"},
		{[]string{"im:message.group_at_msg:readonly", "im:message.group_at_msg", "im:message.group_msg"}, "mentions in groups do not arrive"},
		{[]string{"im:message:send_as_bot", "im:message"}, "the bot cannot answer"},
		{[]string{"im:message:readonly", "im:message"}, "files and quotes cannot be read"},
		{[]string{"im:resource", "im:resource:upload"}, "files cannot be sent"},
	}
	if !on(c.config.RequireMention) {
		needs = append(needs, need{[]string{"im:message.group_msg"}, "require_mention: false has no effect"})
	}
	return needs
}

// Probe signs in, and reads the app's scopes. It opens no long connection, which would be given a share of the events.
func (c *Channel) Probe(ctx context.Context, _ bool) (found channels.Findings, _ error) {
	_, err := c.api.botID(ctx)
	if err == nil && !c.config.hooked() {
		_, err = c.discover(ctx) // a Lark app can sign in at Feishu, and is refused only here
	}
	if err != nil {
		if remedy(err) == "" && channels.FailureOf(err) != channels.Throttled {
			return found, fmt.Errorf("cannot reach the open platform; check the network, proxy and base_url: %w", err)
		}
		return found, explain(err)
	}
	found.Summary = "the app " + c.config.AppID + " has a bot"
	var answer struct {
		Scopes []struct {
			Name   string `json:"scope_name"`
			Type   string `json:"scope_type"`
			Status int    `json:"grant_status"`
		}
	}
	if err := c.api.call(ctx, request{doing: "list the app's scopes", method: http.MethodGet, path: "/open-apis/application/v6/scopes"}, &answer); err != nil {
		found.Warnings = []string{fmt.Sprintf("the scopes are unknown (%v): compare them with the manual's, under Permissions & Scopes in the developer console", err)}
		return found, nil
	}
	has := map[string]bool{}
	for _, scope := range answer.Scopes {
		has[scope.Name] = has[scope.Name] || scope.Status == granted && scope.Type != "user"
	}
	var missing, effects []string
	for _, n := range c.needs() {
		if !slices.ContainsFunc(n.scopes, func(scope string) bool { return has[scope] }) {
			missing, effects = append(missing, n.scopes[0]), append(effects, n.without)
		}
	}
	if len(missing) > 0 {
		found.Warnings = []string{fmt.Sprintf("%s: add %s under Permissions & Scopes in the developer console, and publish a version", strings.Join(effects, "; "), strings.Join(missing, ", "))}
	}
	return found, nil
}

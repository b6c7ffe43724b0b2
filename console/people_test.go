package console_test

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/clawgate/clawgate/internal/consoletest"
	"github.com/clawgate/clawgate/internal/emulator/telegram"
)

func awaitInChat(t *testing.T, g *consoletest.Gateway, seat telegram.Seat, part string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	if err := g.Telegram.Wait(ctx, func() bool {
		return slices.ContainsFunc(seat.Messages(), func(m telegram.Message) bool { return strings.Contains(m.Text, part) })
	}); err != nil {
		t.Fatalf("%q is not among %v", part, seat.Messages())
	}
}

func TestAStrangerIsAdmittedPromotedAndRemoved(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t, func(g *consoletest.Gateway) { g.Config.Channels.Telegram.AllowFrom = nil })
	stranger := g.Telegram.Direct(telegram.User{ID: 7, Name: "<b>Mia</b>"})
	stranger.Say("hello")
	awaitPage(t, g, "/people", "Waits to be let in")
	g.Want(g.Get("/people/list?q=MIA"), 200, "&lt;b&gt;Mia")
	g.Want(g.Get("/status/report"), 200, "Admins: 1. Members: 0. Waiting: 1.")
	g.Want(g.Post("/people/decide", "who", "telegram:7", "decision", "admit"), 204)
	stranger.Say("again")
	awaitInChat(t, g, stranger, "Hello.")

	g.Want(g.Post("/people/decide", "who", "telegram:7", "decision", "promote"), 409, "run commands")
	g.Want(g.Post("/people/decide", "who", "telegram:7", "decision", "promote", "confirmed", "yes"), 204)
	g.Want(g.Get("/people/list?q=:7"), 200, `value="demote"`)
	g.Want(g.Post("/people/decide", "who", "telegram:7", "decision", "demote"), 204)
	g.Want(g.Post("/people/decide", "who", "telegram:7", "decision", "remove", "confirmed", "yes"), 204)
	g.Want(g.Get("/people/list?q=:7"), 200, "Kept out")
	for _, bad := range [][2]string{{"nobody", "admit"}, {"pigeon:1", "admit"}, {"telegram:7", "crown"}, {"telegram:1", "demote"}, {"", "admit"}} {
		g.Want(g.Post("/people/decide", "who", bad[0], "decision", bad[1]), 422)
	}

	code := regexp.MustCompile(`id="code">([^<]+)`).FindStringSubmatch(g.Want(g.Post("/people/pair"), 200, "https://t.me/").Body)[1]
	g.Telegram.Direct(telegram.User{ID: 8, Name: "Owner"}).Say(code)
	awaitPage(t, g, "/people/list?q=:8", `value="demote"`)
}

func TestATokenIsShownOnceAndRevoked(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	g.Want(g.Post("/people/tokens", "name", "<no>"), 422, `"field":"name"`)
	secret := regexp.MustCompile(`cg-\w+`).FindString(g.Want(g.Post("/people/tokens", "name", "script"), 200).Body)
	g.Want(g.Get("/v1/models", "Authorization", "Bearer "+secret), 200)
	if strings.Contains(g.Want(g.Get("/people/tokens"), 200, "script").Body+g.Log(), secret) {
		t.Error("the secret shows again")
	}
	g.Want(g.Post("/people/tokens/revoke", "name", "script", "confirmed", "yes"), 204)
	g.Want(g.Get("/v1/models", "Authorization", "Bearer "+secret), 401)
}

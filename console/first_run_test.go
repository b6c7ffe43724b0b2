package console_test

import (
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/consoletest"
	"github.com/clawgate/clawgate/internal/emulator/discord"
	"github.com/clawgate/clawgate/internal/emulator/feishu"
	"github.com/clawgate/clawgate/internal/emulator/maixcam"
	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/platform"
	"github.com/clawgate/clawgate/internal/emulator/stage"
	"github.com/clawgate/clawgate/internal/emulator/telegram"
	"github.com/clawgate/clawgate/internal/emulator/xiaoyi"
)

func TestFromAModelToAMembersFirstReplyInChromium(t *testing.T) {
	t.Parallel()
	var address string
	g := consoletest.Start(t, func(g *consoletest.Gateway) {
		address, g.Config.Channels.Telegram = g.Config.Channels.Telegram.BaseURL, nil
	})
	tab := g.Browser("/models")
	tab.Click("a >> Connect a channel")
	tab.Click("a.card >> Telegram")
	tab.Click("summary >> More settings")
	tab.Type("[name=base_url]", address)
	tab.Type("[name=token]", telegram.Token)
	tab.Press(kb.Enter)
	tab.Wait(".part:nth-child(2) .done")
	tab.Shot("channels-next")
	tab.Click("a >> Become the bot's admin")
	tab.Click("button >> Pair an admin")
	tab.Wait("#code")

	ann, bob := g.Telegram.Direct(telegram.User{ID: 1, Name: "Ann"}), g.Telegram.Direct(telegram.User{ID: 2, Name: "Bob"})
	ann.Say("/start " + matches(g.Post("/people/pair").Body, `id="code">(.*?)<`)[0])
	awaitInChat(t, g, ann, "You are an admin")
	bob.Say("Hi")
	awaitInChat(t, g, bob, "private")
	tab.Wait("a >> Show changes")
	tab.Shot("people-news")
	tab.Click("a >> Show changes")
	tab.Click("#persons [value=admit]")
	awaitInChat(t, g, bob, "You have been let in")
	bob.Say("Hi again")
	awaitInChat(t, g, bob, "Hello.")
}

// filledIn returns the fields of a page of settings as a browser sends them when nothing has been touched.
func filledIn(page string) map[string]string {
	fields := map[string]string{}
	for _, was := range regexp.MustCompile(`name="was\.(.*?)" value="([^"]*)"`).FindAllStringSubmatch(page, -1) {
		fields[was[1]], fields["was."+was[1]] = html.UnescapeString(was[2]), html.UnescapeString(was[2])
	}
	return fields
}

func posted(fields map[string]string) (all []string) {
	for name, value := range fields {
		all = append(all, name, value)
	}
	return all
}

func TestEveryOtherChannelIsSetUpThroughItsForm(t *testing.T) {
	t.Parallel()
	cameras, err := maixcam.NewDriver()
	if err != nil {
		t.Fatal(err)
	}
	for _, driver := range []platform.Driver{feishu.NewDriver(), discord.NewDriver(), xiaoyi.NewDriver(), cameras} {
		t.Run(driver.Name(), func(t *testing.T) {
			t.Parallel()
			t.Cleanup(driver.Close)
			g, path := consoletest.Start(t), "/channels/"+driver.Name()
			fields := filledIn(g.Get(path).Body)
			for name, value := range driver.Settings() {
				if _, shown := fields[name]; !shown {
					t.Fatalf("the form lacks %s", name)
				}
				fields[name] = fmt.Sprint(value)
				if devices, ok := value.(map[string]any); ok {
					fields[name] = fmt.Sprint(driver.UserID(1), "=", devices[driver.UserID(1)])
				}
			}
			if _, forPeople := fields["allow_from"]; forPeople {
				fields["allow_from"] = driver.UserID(1)
			}
			g.Want(g.Post(path+"/test", posted(fields)...), http.StatusOK, "</i>Connected")
			g.Want(g.Post(path, posted(fields)...), http.StatusNoContent)
			eventually(t, "the connection", driver.Connected)
			seat := driver.Direct(1)
			seat.Say("Hi")
			eventually(t, "the reply", func() bool {
				return slices.ContainsFunc(seat.Messages(), func(m platform.Message) bool { return strings.Contains(m.Text, "Hello.") })
			})

			page := g.Get(path).Body
			for _, secret := range driver.Secrets() {
				if strings.Contains(page, secret) {
					t.Errorf("the page shows %q", secret)
				}
			}
			// An edit that goes past the masked secrets keeps them.
			if fields = filledIn(page); fields["devices"] != "" {
				fields["devices"] += "\r\ngarden=another-long-token"
			}
			g.Want(g.Post(path, posted(fields)...), http.StatusNoContent)
			if c := savedSettings(t, g).Channels.MaixCam; c != nil && (len(c.Devices) != 2 || c.Devices[driver.UserID(1)] != driver.Secrets()[0]) {
				t.Errorf("the cameras are %q", c.Devices)
			}
			g.Want(g.Post(path+"/test", posted(filledIn(g.Get(path).Body))...), http.StatusOK, "</i>Connected")
		})
	}
}

func TestAStoredKeyGoesToAnotherServerOnlyAfterAYes(t *testing.T) {
	t.Parallel()
	g, other := consoletest.Start(t), model.New(model.Replies(model.Reply{Text: "Hello."}))
	server := httptest.NewServer(other)
	t.Cleanup(server.Close)
	fields := filledIn(g.Get("/models/edit?name=main").Body)
	fields["entry"], fields["base_url"] = config.MainModel, fields["base_url"]+"/"
	g.Want(g.Post("/models/test", posted(fields)...), http.StatusOK, "</i>Connected", "cannot call tools")

	fields["base_url"] = server.URL + "/v1"
	for _, path := range []string{"/models/test", "/models/offered", "/models/save"} {
		g.Want(g.Post(path, posted(fields)...), http.StatusConflict, "another server")
	}
	if len(other.Requests()) > 0 {
		t.Fatal("the other server has been called")
	}
	g.Want(g.Post("/models/test", append(posted(fields), "confirmed", "yes")...), http.StatusOK)
	if key := other.Requests()[0].Header.Get("Authorization"); key != "Bearer "+stage.APIKey {
		t.Errorf("it got %q", key)
	}
	fields["api_key"] = "sk-made-up-for-the-other"
	g.Want(g.Post("/models/save", posted(fields)...), http.StatusNoContent)

	for _, header := range []string{"X-Api-Key=[secret]", "X-Api-Key=${OTHER_KEY}"} {
		g.Want(g.Post("/models/test", "entry", config.MainModel, "base_url", server.URL, "was.base_url", "http://127.0.0.1:1",
			"was.headers", header, "headers", header+"\r\nX-Title=More"), http.StatusConflict, "another server")
	}

	g.Want(g.Post("/settings/web", "search", "brave", "api_key", "made-up-for-brave"), http.StatusOK)
	g.Want(g.Post("/settings/web", "search", "tavily", "was.search", "brave", "api_key", "[secret]", "was.api_key", "[secret]"), http.StatusConflict, "tavily")
}

func TestTheInboxDecidesWhereNoChatHasAnAdmin(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t, func(g *consoletest.Gateway) { g.Config.Channels.Telegram.Admins = nil })
	outside := filepath.Join(t.TempDir(), "rota.txt")
	plot(g, map[string][]model.Reply{"rota": {calling("write_file", args{"path": outside, "content": "Monday"}), {Text: "Saved."}}})
	bob := g.Telegram.Direct(telegram.User{ID: 2, Name: "Bob"})
	bob.Say("Save the rota")
	awaitInChat(t, g, bob, "An admin must decide")
	code := matches(g.Get("/inbox").Body, `id="response-(.*?)"`)[0]
	g.Want(g.Post("/inbox/"+code, "choice", "approve"), http.StatusOK, "Approved")
	awaitInChat(t, g, bob, "Saved.")
}

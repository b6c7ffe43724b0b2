package console_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/consoletest"
	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/postgres"
	"github.com/clawgate/clawgate/internal/emulator/stage"
	"github.com/clawgate/clawgate/internal/emulator/telegram"
)

func savedSettings(t *testing.T, g *consoletest.Gateway) config.Config {
	t.Helper()
	c, err := config.Read(g.Dir)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// passesProbes has the model answer as the connection test needs.
func passesProbes(g *consoletest.Gateway) {
	g.Model.Enforce(model.Rules{Key: stage.APIKey, Models: []string{"large", "scripted", "small"}})
	g.Model.Script(func(r model.Request) model.Reply {
		if r.Last().Role == "user" && strings.Contains(string(r.Tools), "get_code") {
			return model.Reply{Calls: []model.Call{{Name: "get_code", Arguments: "{}"}}}
		}
		return model.Reply{Text: "Hello."}
	})
}

func TestAddingAModelInChromium(t *testing.T) {
	t.Parallel()
	var address string
	g := consoletest.Start(t, passesProbes, func(g *consoletest.Gateway) {
		address, g.Config.Models = g.Config.Models[config.MainModel].BaseURL, nil
	})
	tab := g.Browser("/status")
	tab.Wait("h2 >> Next steps")
	tab.Shot("status-new")
	tab.Go("/chat")
	tab.Click("#hint a")

	tab.Choose("#preset", "https://api.deepseek.com") // which is only filled in, and never called
	tab.Until(`document.querySelector("[name=base_url]").value === "https://api.deepseek.com"`)
	tab.Type("[name=base_url]", address)
	tab.Until(fmt.Sprintf(`document.querySelector("[name=base_url]").value === %q`, address))
	tab.Type("[name=api_key]", stage.APIKey)
	tab.Type("[name=model]", "absent")
	tab.Click("button >> Test connection")
	tab.Wait("#finding >> Disconnected")

	tab.Click("button >> List its models")
	tab.Choose("#pick", "small")
	tab.Eval(`document.querySelector("[type=range]").focus()`)
	tab.Press(kb.ArrowLeft + kb.ArrowLeft)
	tab.Click("button >> Test connection")
	tab.Wait("#finding >> small answers and calls tools")
	tab.Shot("model")
	if len(savedSettings(t, g).Models) != 0 {
		t.Fatal("a test saved the model")
	}
	tab.Type("[name=context_window]", "32000")
	tab.Press(kb.Enter)
	tab.Wait("#toasts >> Saved")
	tab.Click("button >> Test")
	tab.Wait(".finding >> Connected")
	tab.Shot("models")
	if m := savedSettings(t, g).Models["main"]; m.Model != "small" || m.APIKey != stage.APIKey || *m.Temperature != 0.6 || m.ContextWindow != 32000 || m.MaxOutputTokens != 0 {
		t.Errorf("saved %+v", m)
	}
	tab.Go("/chat")
	tab.Wait("textarea")
	tab.WaitGone("#hint")
	tab.Go("/status")
	tab.Wait("h2 >> Connections")
	tab.WaitGone("h2 >> Next steps")
}

func TestAnEditKeepsSecretsAndWhatWasLeftAlone(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t, passesProbes)
	for _, page := range []string{"/models", "/models/edit?name=main", "/channels/telegram", "/status/report", "/settings"} {
		if body := g.Want(g.Get(page), 200).Body; strings.Contains(body, stage.APIKey) || strings.Contains(body, telegram.Token) {
			t.Errorf("%s shows a secret", page)
		}
	}
	g.Want(g.Post("/models/save", "entry", "main", "model", "large", "was.model", "scripted", "headers", "X-Title: a=b\r\n\r\nX-Api-Key=hush-hush"), 204)
	// This form was opened before that change.
	g.Want(g.Post("/models/save", "entry", "main", "model", "scripted", "was.model", "scripted", "api_key", "[secret]", "was.api_key", "[secret]",
		"headers", "X-Api-Key=[secret]\nX-Title=a=b\nX-More=1", "was.stream", "on", "vision", "on"), 204)
	m := savedSettings(t, g).Models["main"]
	if got := fmt.Sprint(m.Model, m.APIKey, m.Headers, *m.Stream, m.Vision); got != "large"+stage.APIKey+"map[X-Api-Key:hush-hush X-More:1 X-Title:a=b] false true" {
		t.Errorf("saved %s", got)
	}

	before, _ := os.ReadFile(config.Path(g.Dir))
	for _, bad := range [][3]string{
		{"temperature", "3", "from 0 to 2"}, {"temperature", "warm", "must be a number"}, {"context_window", "1.5", "context_window"},
		{"base_url", "nowhere", "not a web address"}, {"extra", "{", "not valid JSON"}, {"headers", "no value", "NAME=value"},
		{"fallback", "main", "another entry"}, {"api_key", "[secret]x", "give it in full"}, {"model", "${NOT_SET_ANYWHERE}", "not set"},
	} {
		g.Want(g.Post("/models/save", "entry", "main", bad[0], bad[1]), 422, bad[2], `"field":"`+bad[0]+`"`)
	}
	g.Want(g.Post("/models/save", "name", "main"), 422, "taken")
	g.Want(g.Post("/models/save", "name", "<script>"), 422, "letters")
	g.Want(g.Post("/models/save", "entry", "gone"), 404)
	g.Want(g.Post("/models/save", "entry", "main", "model", strings.Repeat("x", 2<<20)), 413)
	if after, _ := os.ReadFile(config.Path(g.Dir)); string(before) != string(after) {
		t.Errorf("a refused form changed the file to %s", after)
	}

	vectors := httptest.NewServer(&model.Embeddings{})
	defer vectors.Close()
	embedder := []string{"name", "embedding", "base_url", vectors.URL + "/v1", "model", "small"}
	g.Want(g.Post("/models/test", embedder...), 200, "Connected", "dimensions")
	g.Want(g.Post("/models/save", embedder...), 204)
	g.Want(g.Post("/models/delete", "entry", "main", "confirmed", "yes"), 422, "models.main is missing")
	g.Want(g.Post("/models/delete", "entry", "embedding"), 409)
	g.Want(g.Post("/models/delete", "entry", "embedding", "confirmed", "yes"), 204)
}

func TestAModelFromTheEnvironmentOutlivesAddingAnother(t *testing.T) {
	var address string
	g := consoletest.Start(t, func(g *consoletest.Gateway) {
		address, g.Config.Models = g.Config.Models[config.MainModel].BaseURL, nil
		t.Setenv("OPENAI_BASE_URL", address)
		t.Setenv("OPENAI_MODEL", "from-the-environment")
		t.Setenv("OPENAI_API_KEY", stage.APIKey)
	})
	g.Want(g.Get("/models"), 200, "from-the-environment")
	g.Want(g.Post("/models/save", "name", "auxiliary", "base_url", address, "model", "small"), 204)
	if m := savedSettings(t, g).Models["main"]; m.Model != "from-the-environment" || m.APIKey != "${OPENAI_API_KEY}" {
		t.Errorf("saved %+v", m)
	}
}

func TestEverySettingHasAControlWithWords(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	schema, err := config.Schema()
	if err != nil {
		t.Fatal(err)
	}
	forms := map[string]*jsonschema.Schema{"/voice": schema.Properties["voice"], "/models/edit": schema.Properties["models"].AdditionalProperties}
	for name, channel := range schema.Properties["channels"].Properties {
		forms["/channels/"+name] = channel
	}
	for page, form := range forms {
		body := g.Want(g.Get(page), 200).Body
		if got := strings.Count(body, `name="was.`); got != len(form.Properties) {
			t.Errorf("%s has %d controls for %d settings", page, got, len(form.Properties))
		}
		for name := range form.Properties {
			if !strings.Contains(body, `name="`+name+`"`) || strings.Contains(body, ">"+name+"\n") {
				t.Errorf("%s has no control for %s, or no words for it", page, name)
			}
		}
	}
}

func TestAChannelIsTestedConnectedAndRemoved(t *testing.T) {
	t.Parallel()
	var address string
	g := consoletest.Start(t, func(g *consoletest.Gateway) {
		address, g.Config.Channels.Telegram = g.Config.Channels.Telegram.BaseURL, nil
	})
	g.Want(g.Post("/channels/telegram/test", "base_url", address, "token", "nonsense"), 422, `"field":"token"`)
	g.Want(g.Post("/channels/telegram/test", "base_url", address, "token", "1:wrong"), 200, "Disconnected", "the token was refused")
	bot := []string{"base_url", address, "token", telegram.Token, "admins", "1, 2\r\n3", "was.require_mention", "on"}
	g.Want(g.Post("/channels/telegram/test", bot...), 200, "Connected")
	g.Want(g.Post("/channels/telegram", bot...), 204)
	if c := savedSettings(t, g).Channels.Telegram; fmt.Sprint(c.Admins) != "[1 2 3]" || *c.RequireMention {
		t.Errorf("saved %+v", c)
	}
	awaitPage(t, g, "/channels", "</i>Connected")
	g.Want(g.Post("/channels/telegram/delete", "confirmed", "yes"), 204)
	if strings.Contains(g.Get("/channels").Body, "</i>Connected") {
		t.Error("the channel is still connected")
	}
	g.Want(g.Post("/channels/pigeon"), 404)
}

func awaitPage(t *testing.T, g *consoletest.Gateway, path, part string) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline) && !strings.Contains(g.Get(path).Body, part); {
		time.Sleep(20 * time.Millisecond)
	}
	g.Want(g.Get(path), 200, part)
}

func toolServer(t *testing.T) (*sdk.Server, string) {
	server := sdk.NewServer(&sdk.Implementation{Name: "docs"}, nil)
	addTool(server, "lookup")
	listener := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: true}))
	t.Cleanup(listener.Close)
	return server, listener.URL
}

func addTool(server *sdk.Server, name string) {
	sdk.AddTool(server, &sdk.Tool{Name: name, Description: "Finds a page. <img src=x>"}, func(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, any, error) {
		return &sdk.CallToolResult{}, nil, nil
	})
}

func TestAnMCPServerIsTriedPastedRefreshedAndSwitched(t *testing.T) {
	t.Parallel()
	server, address := toolServer(t)
	g := consoletest.Start(t)
	g.Want(g.Post("/mcp/test", "name", "docs", "url", address), 200, "Connected", "docs__lookup")
	g.Want(g.Post("/mcp/test", "name", "docs", "command", filepath.Join(t.TempDir(), "absent")), 200, "Disconnected")
	g.Want(g.Post("/mcp/test", "name", "docs"), 422, `"field":"command"`)
	g.Want(g.Get("/mcp"), 200, "No servers yet")

	block := fmt.Sprintf(`"mcpServers": {"docs": {"url": %q, "enabled": true, "headers": {"Authorization": "Bearer hush-hush"}, "autoApprove": []}},`, address)
	g.Want(g.Post("/mcp/paste", "block", block), 204)
	g.Want(g.Post("/mcp/paste", "block", block), 409, "docs")
	for _, bad := range []string{"", "{", "[]", "{}", "null", `{"url": "x"}`, `{"mcpServers": {"x": {}}}`, `{"x": {"args": 1}}`, strings.Repeat("[", 100000)} {
		g.Want(g.Post("/mcp/paste", "block", bad), 422)
	}
	awaitPage(t, g, "/mcp", "docs__lookup")
	addTool(server, "crawl")
	g.Want(g.Post("/mcp/refresh", "entry", "docs"), 204)
	g.Want(g.Get("/mcp"), 200, "docs__crawl", "Last checked", "&lt;img", "only a policy")
	g.Want(g.Get("/agents/main/edit"), 200, `value="docs__*"`, `value="docs__crawl"`)
	if strings.Contains(g.Get("/mcp/edit?name=docs").Body, "hush-hush") {
		t.Error("the form shows a secret")
	}

	g.Want(g.Post("/mcp/switch", "entry", "docs"), 204)
	g.Want(g.Get("/mcp"), 200, "Disabled")
	g.Want(g.Post("/mcp/refresh", "entry", "docs"), 404)
	g.Want(g.Post("/mcp/test", "entry", "docs"), 200, "Connected")
	g.Want(g.Post("/mcp/switch", "entry", "docs", "on", "yes"), 204)
	g.Want(g.Post("/mcp/save", "entry", "docs", "description", "Manuals"), 204)
	awaitPage(t, g, "/mcp", "</i>Connected")
	if entry := string(savedSettings(t, g).MCPServers["docs"]); !strings.Contains(entry, "Bearer hush-hush") || !strings.Contains(entry, "Manuals") {
		t.Errorf("saved %s", entry)
	}
	g.Want(g.Post("/mcp/delete", "entry", "docs", "confirmed", "yes"), 204)
	g.Want(g.Get("/mcp"), 200, "No servers yet")
}

func TestVoiceAndGeneralSettingsAreSaved(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	sidecar := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"transcription": {"model": "small"}, "speech": {"model": "amy", "problem": "the voice is missing"}}`)
	}))
	defer sidecar.Close()
	g.Want(g.Post("/voice/test", "base_url", sidecar.URL), 200, "small", "the voice is missing")
	g.Want(g.Post("/voice", "base_url", "nowhere"), 422, `"field":"base_url"`)
	g.Want(g.Post("/voice", "base_url", sidecar.URL), 204)
	g.Want(g.Get("/voice/state"), 200, "the voice is missing")
	g.Want(g.Post("/voice/delete", "confirmed", "yes"), 204)

	g.Want(g.Post("/settings/limits", "iterations", "12", "daily_tokens.people", "telegram:7=500", "was.daily_tokens.member", "0"), 200, "telegram:7=500")
	g.Want(g.Post("/settings/limits", "iterations", "-1"), 422, `"field":"iterations"`)
	g.Want(g.Post("/settings/general", "language", "zh"), 200)
	g.Want(g.Post("/settings/ports", "console.hosts", "claw.test"), 409, "lock you out")
	c := savedSettings(t, g)
	if caps := c.Limits.DailyTokens; c.Voice != nil || c.Language != "zh" || c.Limits.Iterations != 12 || caps.People["telegram:7"] != 500 || caps.Member != nil || caps.Members == nil {
		t.Errorf("saved %+v", c)
	}

	if err := os.WriteFile(config.Path(g.Dir), []byte(`{"modles": 1}`), 0o600); err != nil {
		t.Fatal(err)
	}
	awaitPage(t, g, "/status/report", "modles")
	g.Want(g.Get("/models"), 409, "Mend it first", "modles")
}

func TestSettingUpTheRestInChromium(t *testing.T) {
	t.Parallel()
	_, address := toolServer(t)
	g := consoletest.Start(t, func(g *consoletest.Gateway) { g.Config.Channels.Telegram.AllowFrom = nil })
	g.Telegram.Direct(telegram.User{ID: 7, Name: "Mia"}).Say("hello")

	tab := g.Browser("/mcp/edit")
	tab.Type("[name=name]", "docs")
	tab.Type("[name=command]", "not-meant")
	tab.Choose("#way", "address")
	tab.Type("[name=url]", address)
	tab.Click("button >> Test connection")
	tab.Wait("#finding >> docs__lookup")
	tab.Shot("server")
	tab.Click("button.primary >> Save")
	tab.Click("summary >> Tools: 1")
	tab.Shot("mcp")

	tab.Go("/settings")
	tab.Type("[name=iterations]", "7")
	tab.Type(`[name="console.hosts"]`, "typed.and.not.saved")
	tab.Click("#section-limits .actions button")
	tab.Wait("#toasts >> Saved")
	tab.Until(`document.querySelector("[name='was.iterations']").value === "7" && document.querySelector("[name=iterations]").value === "7"`)
	tab.Until(`document.querySelector("[name='console.hosts']").value === "typed.and.not.saved"`)
	tab.Shot("settings")

	tab.Go("/skills")
	tab.Upload("[name=package][type=file]", "weekly.zip", skillPackage("weekly-report", "Read the notes."))
	tab.Click("button >> Deploy")
	tab.Wait("#toasts >> is deployed")
	tab.Shot("skills")

	awaitPage(t, g, "/people", "Mia")
	tab.Go("/people")
	tab.Click("button >> Pair an admin")
	tab.Wait("#code")
	tab.Shot("people")
	tab.Click("a >> API tokens")
	tab.Type("[name=name]", "nightly")
	tab.Press(kb.Enter)
	tab.Wait("#secret >> cg-")
	tab.Shot("tokens")

	for _, page := range [][2]string{{"status", "h2 >> Connections"}, {"channels", "h2 >> Telegram"}, {"channels/telegram", "label >> Bot token"}, {"voice", "label >> Address"}} {
		tab.Go("/" + page[0])
		tab.Wait(page[1])
		tab.Shot(path.Base(page[0]))
	}
	tab.Click("button[value=zh]")
	tab.Wait("label >> 语音识别模型")
	tab.Go("/channels/maixcam")
	tab.Click("summary >> 更多设置")
	tab.Shot("maixcam")
}

func TestTheStatusListsTheNodesOnPostgres(t *testing.T) {
	t.Parallel()
	database := postgres.Database(t)
	g := consoletest.Start(t, func(g *consoletest.Gateway) { g.Config.Database.URL = database })
	awaitPage(t, g, "/status/report", `<span class="badge accent">telegram</span>`)
	if strings.Contains(g.Want(g.Get("/status/report"), 200, "Nodes").Body+g.Get("/settings").Body, postgres.Password) {
		t.Error("a page shows the database's password")
	}
}

func TestPastingOverAServerKeepsItToItsChatsAndTools(t *testing.T) {
	t.Parallel()
	_, address := toolServer(t)
	g := consoletest.Start(t)
	g.Want(g.Post("/mcp/save", "name", "docs", "url", address, "chats", "telegram:1", "excludeTools", "delete"), 204)
	paste := func(more string) string {
		g.Want(g.Post("/mcp/paste", "block", fmt.Sprintf(`{"docs": {"url": %q, %s}}`, address, more), "confirmed", "yes"), 204)
		return strings.Join(strings.Fields(string(savedSettings(t, g).MCPServers["docs"])), "")
	}
	if entry := paste(`"timeout": 60`); !strings.Contains(entry, `"chats":["telegram:1"],"excludeTools":["delete"],"timeout":60`) {
		t.Errorf("saved %s", entry)
	}
	if entry := paste(`"chats": ["telegram:2"]`); !strings.Contains(entry, `"chats":["telegram:2"]`) {
		t.Errorf("saved %s", entry)
	}
}

func TestTheModelFormHintsTheDefaultsThatHoldInChromium(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	g.Want(g.Post("/models/save", "entry", "main", "provider", "ollama"), 204)
	g.Want(g.Get("/models/edit?name=main"), 200, `placeholder="4096"`, `placeholder="1024"`)

	tab := g.Browser("/models/edit?name=local")
	hints := func(want string) {
		t.Helper()
		tab.Until(fmt.Sprintf(`((box) => [box.form.elements.context_window.placeholder, box.placeholder, box.previousElementSibling.value].join(" "))(
			document.querySelector("[name=max_output_tokens]")) === %q`, want))
	}
	hints("128000 8192 8192")
	tab.Type("[name=base_url]", "http://localhost:11434/v1") // which is only filled in, and never called
	hints("4096 1024 1024")
	tab.Type("[name=context_window]", "16384")
	hints("4096 4096 4096")
}

func TestOtherPackagesRefusalsAreInChineseOnAChinesePage(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	for _, c := range [][3]string{
		{"/models/save", "entry=main&temperature=3", `temperature 为 3：请选择 0 到 2 之间的值","field":"temperature"`},
		{"/models/save", "entry=main&model=${NOT_SET_ANYWHERE}", "model 用到了 ${NOT_SET_ANYWHERE}，但它没有设置"},
		{"/models/test", "entry=main&base_url=http://127.0.0.1:1", "无法连接"},
		{"/channels/feishu", "app_id=1&app_secret=made-up", "app_id 不是以 cli_ 开头的应用 ID"},
		{"/agents", "name=coder&description=d", "占用它的智能体是 coder"},
		{"/people/decide", "decision=admit&who=pigeon:1", "不是已设置的聊天渠道"},
		{"/jobs", "kind=task&message=m&repeat=cron&cron=8+30", "它有 2 个字段"},
	} {
		got := g.Send(http.MethodPost, c[0], strings.NewReader(c[1]), "Content-Type", "application/x-www-form-urlencoded", "X-Console", "1", "Accept-Language", "zh-CN")
		if !strings.Contains(got.Body, c[2]) {
			t.Errorf("%s gives %s", c[1], got.Body)
		}
	}
}

package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"pgregory.net/rapid"

	"github.com/clawgate/clawgate/internal/secret"
	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/internal/tooltest"
)

func TestToolsFollowPagesAndChanges(t *testing.T) {
	t.Parallel()
	f := newFake(&sdk.ServerOptions{PageSize: 2})
	for _, name := range []string{"c", "a.b", "gone"} {
		f.returns(name, says(name))
	}
	b := f.start(t)
	before := b.tools()
	equal(t, b.names(), "s__a_b s__c s__echo s__gone")
	equal(t, before[0].Reach == tools.Anything && !before[0].Replayable, true)
	b.now().Gives("s__a_b", nil, "a.b")

	f.RemoveTools("gone")
	f.add("c", `{"type":"object","required":["x"]}`, nil)
	f.returns("new", says("new"))
	eventually(t, "the list changes", func() bool { return b.names() == "s__a_b s__c s__echo s__new" })
	after := b.tools()
	equal(t, after[0] == before[0] && after[2] == before[2] && after[1] != before[1], true)
}

func TestSlowServerDelaysOnlyItsOwnTools(t *testing.T) {
	t.Parallel()
	release, late := make(chan struct{}), newFake(nil).streamable(nil)
	slow := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		<-release
		late.ServeHTTP(w, r)
	}))
	b := launch(t, serve(t, newFake(nil).streamable(nil)).settings(), Server{Name: "slow", URL: slow.URL})
	b.hub.ready = time.Now()
	b.hub.Await(t.Context(), "s__echo")
	b.hub.Await(t.Context(), "read_file")
	equal(t, b.names(), "s__echo")
	equal(t, b.hub.Status()[1].State, Connecting)

	time.AfterFunc(50*time.Millisecond, func() { close(release) })
	b.hub.Await(t.Context(), "slow__echo")
	equal(t, b.names(), "s__echo slow__echo")
}

func TestSettingsChooseToolsAndChats(t *testing.T) {
	t.Parallel()
	f := newFake(nil)
	f.returns("drop", says(""))
	f.returns("other", says(""))
	team := tools.Chat{Channel: "telegram", ID: "-5"}
	server := serve(t, f.streamable(nil)).settings()
	server.Include, server.Exclude, server.Chats = []string{"echo", "drop", "ecko"}, []string{"drop"}, []tools.Chat{team}
	b := start(t, server, Server{Name: "off", URL: server.URL, Disabled: true})
	has(t, fmt.Sprint(b.hub.Status()), `"ecko"`, "off http disabled")

	equal(t, b.names(), "")
	b.now().Gives("mcp", args{"action": "list_servers"}, "This chat has no MCP servers.")
	b.refuses("mcp", `{"action":"call_tool","server_id":"s","tool_name":"echo"}`, "there is no tool")
	for _, action := range []string{"connect", "disconnect", "list_tools", "list_resources", "read_resource", "list_prompts", "get_prompt"} {
		b.now().Fails("mcp", args{"action": action, "server_id": "s", "uri": "a:b", "prompt": "p"}, "this chat has no MCP server")
	}

	b.Chat = team
	equal(t, b.names(), "s__echo")
	b.refuses("mcp", `{"action":"call_tool","server_id":"s","tool_name":"drop"}`, "there is no tool")
	b.now().Fails("mcp", args{"action": "connect", "server_id": "off"}, "this chat has no MCP server")
	borrowed := b.now()
	borrowed.Chat = tools.Chat{}
	borrowed.Fails("s__echo", nil, "may not use")
	equal(t, f.echoes.Load(), 0)
}

func TestListsAreBounded(t *testing.T) {
	t.Parallel()
	f := newFake(nil)
	for i := range maxTools {
		f.returns(fmt.Sprintf("t%03d", i), says(fmt.Sprint(i)))
	}
	f.add("huge", `{"type":"object","description":"`+strings.Repeat("x", maxSchema)+`"}`, nil)
	f.AddTool(&sdk.Tool{Name: "a", Description: strings.Repeat("长", 2*maxDescription), InputSchema: json.RawMessage(anyObject)}, nil)
	b := f.start(t)
	equal(t, len(b.tools()), maxTools-1)
	equal(t, len(b.now().Registry.Offered()), maxOffered+1)
	equal(t, b.tools()[0].Description, strings.Repeat("长", maxDescription))
	equal(t, slices.Equal(b.tools(), b.tools()), true)
	has(t, fmt.Sprint(b.hub.Status()), "only its first 500", "s__huge is left out")
	b.now().Gives("mcp", args{"action": "call_tool", "server_id": "s", "tool_name": "t400"}, "400")
}

func TestServerCannotRepeatItsSecrets(t *testing.T) {
	t.Parallel()
	const key = "made-up-key-123"
	f := newFake(nil)
	f.AddTool(&sdk.Tool{Name: "a" + key, Description: key, InputSchema: json.RawMessage(`{"type":"object","default":"` + key + `"}`)}, nil)
	server := serve(t, f.streamable(nil)).settings()
	server.Secrets = []string{key}
	refusing := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, `{"error":{"message":"bad `+r.Header.Get("X-Key")+`"}}`, http.StatusUnauthorized)
	}))
	b := start(t, server, Server{Name: "x", URL: refusing.URL + "/private-path", Headers: map[string]string{"X-Key": key}, Secrets: server.Secrets})
	status, err := json.Marshal(b.hub.Status())
	tooltest.Check(t, err)
	has(t, string(status), "HTTP 401: bad [secret]")
	first := b.tools()[0]
	shown := fmt.Sprint(first.Name, first.Description, string(first.Schema()), string(status), b.log.String(),
		b.now().Text("s__echo", args{"a": key}), b.now().Run("mcp", args{"action": "connect", "server_id": "x"}).Text)
	if strings.Contains(shown, key) || strings.Contains(shown, "private-path") {
		t.Errorf("a secret is in %s", shown)
	}
}

func TestArgumentsAreCheckedWhereTheSchemaIsUsable(t *testing.T) {
	t.Parallel()
	var doubling strings.Builder
	for i := range 60 {
		fmt.Fprintf(&doubling, `"d%d":{"allOf":[{"$ref":"#/$defs/d%[2]d"},{"$ref":"#/$defs/d%[2]d"}]},`, i, i+1)
	}
	const count = `"properties":{"n":{"type":"integer"}},"required":["n"]`
	for _, c := range []struct{ schema, arguments, want string }{
		{count, `{"n":12345678901234567890}`, ""},
		{count, `{"n":"1"}`, "/properties/n"},
		{count, ``, "required"},
		{count + `,"$schema":"http://json-schema.org/draft-04/schema"`, `{"n":1}`, ""},
		{count + `,"$schema":"https://json-schema.org/draft/2019-09/schema"`, `{"n":1.5}`, "/properties/n"},
		{`"properties":{"p":{"$ref":"#/$defs/p"}},"$defs":{"p":{` + count + `}}`, `{"p":{}}`, "required"},
		{`"properties":{"price":{"multipleOf":0.01}}`, `{"price":19.99}`, ""},
		{`"properties":{"s":{"pattern":"(?!a)"}}`, `{"s":"b"}`, ""},
		{`"properties":{"s":null}`, `{"s":"b"}`, ""},
		{`"$ref":"#"`, `{}`, ""},
		{`"$ref":"#/$defs/a","$defs":{"a":{"$ref":"#/$defs/a"}}`, `{}`, ""},
		{`"$ref":"#/$defs/d0","$defs":{` + doubling.String() + `"d60":{}}`, `{}`, ""},
	} {
		tool := tools.Foreign(tools.Tool{Name: "t"}, nil, checker(json.RawMessage("{"+c.schema+"}")), nil)
		_, err := tools.NewRegistry(secret.Masker{}, tool).Prepare("t", c.arguments, tools.Scope{})
		if (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%.80s with %s: got %v, want %q", c.schema, c.arguments, err, c.want)
		}
	}
}

func TestResults(t *testing.T) {
	t.Parallel()
	f := newFake(nil)
	structured := func(text string, value any) *sdk.CallToolResult {
		result := says(text)
		result.StructuredContent = value
		return result
	}
	f.returns("twice", structured(`{"id": 12345678901234567891}`, args{"id": json.Number("12345678901234567891")}))
	f.returns("wrapped", structured("hello", args{"result": "hello"}))
	f.returns("both", structured("Found one.", args{"a": "<b>"}))
	f.returns("rounded", &sdk.CallToolResult{StructuredContent: args{"id": json.Number("12345678901234567891")}})
	f.returns("failed", &sdk.CallToolResult{IsError: true, Content: says("no such city").Content})
	f.returns("long", says(strings.Repeat("x", 50_000)))
	f.returns("parts", &sdk.CallToolResult{Content: []sdk.Content{
		&sdk.ImageContent{MIMEType: "image/jpeg", Data: []byte("picture")},
		&sdk.AudioContent{MIMEType: "audio/../../x", Data: []byte("sound")},
		&sdk.ResourceLink{URI: "doc://1", Name: "One"},
		&sdk.EmbeddedResource{Resource: &sdk.ResourceContents{URI: "doc://2", Text: "two"}},
		&sdk.EmbeddedResource{Resource: &sdk.ResourceContents{URI: "file:///../a.xlsx", Blob: []byte("sheet")}},
	}})
	b := f.start(t).now()
	b.Gives("s__echo", args{"n": json.Number("12345678901234567891")}, `{"n":12345678901234567891}`)
	b.Gives("s__echo", nil, "{}")
	b.Gives("s__twice", nil, `{"id": 12345678901234567891}`)
	b.Gives("s__wrapped", nil, "hello")
	b.Gives("s__both", nil, "Found one.\n"+`{"a":"<b>"}`)
	has(t, b.Text("s__rounded", nil), "may have been rounded")
	b.Fails("s__failed", nil, "Error: no such city")
	equal(t, len(b.Run("s__long", nil).Whole), 50_000)

	text := b.Text("s__parts", nil)
	has(t, text, "[Resource link: doc://1 | One]\n[Resource doc://2]\ntwo\n")
	var saved []string
	for _, found := range regexp.MustCompile(`saved as .*(mcp.s-\w+(\.\w+))\]`).FindAllStringSubmatch(text, -1) {
		content, err := os.ReadFile(b.Path(found[1]))
		tooltest.Check(t, err)
		saved = append(saved, string(content)+found[2])
	}
	equal(t, fmt.Sprint(saved), "[picture.jpg sound.bin sheet.xlsx]")

	tooltest.Check(t, os.RemoveAll(b.Path(filesFolder)))
	b.Link(filesFolder, b.Outside)
	has(t, b.Text("s__parts", nil), "could not be saved", "two")
	outside, _ := os.ReadDir(b.Outside)
	equal(t, len(outside), 0)
}

func TestManagementTool(t *testing.T) {
	t.Parallel()
	f := newFake(nil)
	f.AddResource(&sdk.Resource{URI: "doc://a", Name: "A"}, func(context.Context, *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
		return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{{URI: "doc://a", Text: "first"}}}, nil
	})
	f.AddPrompt(&sdk.Prompt{Name: "count", Arguments: []*sdk.PromptArgument{{Name: "to", Required: true}, {Name: "by"}}},
		func(_ context.Context, req *sdk.GetPromptRequest) (*sdk.GetPromptResult, error) {
			return &sdk.GetPromptResult{Messages: []*sdk.PromptMessage{{Role: "user", Content: &sdk.TextContent{Text: "To " + req.Params.Arguments["to"]}}}}, nil
		})
	b := start(t, Server{Name: "My Docs", Description: "manuals", URL: serve(t, f.streamable(nil)).URL})
	const up = "My Docs | connected | tools: 1 | manuals"
	for _, c := range []struct {
		action string
		with   args
		want   string
	}{
		{"list_servers", args{}, up},
		{"list_tools", args{}, up + "\nMy_Docs__echo"},
		{"list_tools", args{"tool_name": "echo"}, "My_Docs__echo\n\n" + anyObject},
		{"list_resources", args{}, "doc://a | A"},
		{"read_resource", args{"resource_uri": "doc://a"}, "[Resource doc://a]\nfirst"},
		{"list_prompts", args{}, "count(to, by?)"},
		{"get_prompt", args{"prompt_name": "count", "prompt_arguments": args{"to": 3}}, "[user]\nTo 3"},
		{"disconnect", args{}, "My Docs | disabled | tools: 0 | manuals"},
		{"connect", args{}, up},
		{"call_tool", args{"tool_name": "echo", "arguments": `{"a":1}`}, `{"a":1}`},
	} {
		c.with["action"], c.with["server_id"] = c.action, "My Docs"
		equal(t, b.now().Prepare("mcp", c.with).Reach == tools.Local, c.action == "list_servers" || c.action == "list_tools")
		b.now().Gives("mcp", c.with, c.want)
	}
	equal(t, b.now().Prepare("mcp", args{"action": "call_tool", "server_id": "my_docs", "tool_name": "echo"}).Tool, b.tools()[0])
	b.now().Fails("mcp", args{"action": "read_resource", "server_id": "My Docs", "resource_uri": "doc://b"}, "not found")
	b.refuses("mcp", `{"action":"call_tool","server_id":"m","tool_name":"cp"}`, "there is no tool")
	b.refuses("mcp", `{"action":"list_tools"}`, "server_id is required")

	for range 20 {
		b.now().Text("mcp", args{"action": "disconnect", "server_id": "My Docs"})
		equal(t, b.names(), "")
		b.now().Gives("mcp", args{"action": "connect", "server_id": "My Docs"}, up)
	}
}

func TestNamesAsPeopleWriteThem(t *testing.T) {
	n := newNames([]Server{{Name: "git"}, {Name: "github"}, {Name: "12306"}, {Name: "@acme/my  docs_"}, {Name: "高德"}})
	equal(t, fmt.Sprint(n.prefixes), "[git github mcp-12306 acme_my_docs mcp"+digest("高德")+"]")
	equal(t, fmt.Sprint(n.assign("git", []string{"log", "hub_search", "repo.get"})), "[git__log git__-hub_search git__repo_get]")
}

func TestNamesNeverClash(t *testing.T) {
	valid := regexp.MustCompile(`^[A-Za-z][\w-]{0,63}$`)
	name := rapid.Custom(func(t *rapid.T) string {
		parts := []string{"a", "A", "b", "_", "__", "-", ".", "1", "中", "m", "cp", strings.Repeat("_", 30), strings.Repeat("a", 31), digest("a")}
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 0, 4).Draw(t, "parts"), "")
	})
	rapid.Check(t, func(t *rapid.T) {
		var servers []Server
		for _, name := range rapid.SliceOfNDistinct(name, 1, 6, rapid.ID).Draw(t, "servers") {
			servers = append(servers, Server{Name: name})
		}
		hub := New(servers, slog.Default())
		all := []*tools.Tool{{Name: "a_b", Aliases: []string{"aa"}}}
		hub.Reserve(all...)
		for _, p := range hub.peers {
			for _, name := range hub.names.assign(p.prefix, rapid.SliceOfN(name, 0, 20).Draw(t, "tools")) {
				if prefix, _, _ := strings.Cut(name, separator); !valid.MatchString(name) || prefix != p.prefix {
					t.Fatalf("the server %q has a tool %q", p.Name, name)
				}
				all = append(all, &tools.Tool{Name: name})
			}
		}
		tools.NewRegistry(secret.Masker{}, append(all, hub.Tool())...) // panics at a clash
	})
}

func BenchmarkTools(b *testing.B) {
	f := newFake(nil)
	for i := range 49 {
		f.returns(fmt.Sprint("t", i), nil)
	}
	hub := f.start(b).hub
	hub.ready = time.Now()
	for b.Loop() {
		hub.Tools(b.Context(), tools.Chat{})
	}
}

// BenchmarkCall times a call that is checked, sent and rendered, with the server's share.
func BenchmarkCall(b *testing.B) {
	for transport, server := range map[string]Server{
		"stdio": stdioSettings(b), "http": serve(b, newFake(nil).streamable(nil)).settings(), "sse": serve(b, newFake(nil).legacy()).settings(),
	} {
		for _, size := range []int{10, 1 << 20} {
			b.Run(fmt.Sprint(transport, "/", size), func(b *testing.B) {
				step, arguments := start(b, server).now(), args{"text": strings.Repeat("x", size)}
				for b.Loop() {
					step.Text("s__echo", arguments)
				}
			})
		}
	}
}

package gateway_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/clawgate/clawgate/internal/config"
)

// An mcpServer has tools that count their calls. Its handler can be replaced.
type mcpServer struct {
	*sdk.Server
	w       *world
	address string
	handler atomic.Pointer[http.Handler]
	calls   atomic.Int32
}

// addMCP puts a server in the settings, with some more keys. It is not up until it listens.
func (w *world) addMCP(name, more string, tools ...string) *mcpServer {
	s := &mcpServer{Server: sdk.NewServer(&sdk.Implementation{Name: name}, nil), w: w, address: newAddress()}
	for _, tool := range tools {
		s.add(tool)
	}
	s.restart()
	if w.config.MCPServers == nil {
		w.config.MCPServers = config.MCPBlock{}
	}
	w.config.MCPServers[name] = fmt.Appendf(nil, `{"url": "http://%s/mcp"%s}`, s.address, more)
	return s
}

func (s *mcpServer) add(tool string) {
	s.AddTool(&sdk.Tool{Name: tool, InputSchema: json.RawMessage(`{"type":"object"}`)}, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: fmt.Sprint(tool, " call ", s.calls.Add(1))}}}, nil
	})
}

// restart forgets every session. The server offers no stream for announcements,
// so nothing tells the gateway of that.
func (s *mcpServer) restart() {
	mux := http.NewServeMux()
	mux.Handle("POST /mcp", sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s.Server }, nil))
	s.handler.Store(new(http.Handler(mux)))
}

func (s *mcpServer) listen() *mcpServer {
	s.w.listen(s.address, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*s.handler.Load()).ServeHTTP(w, r) }))
	s.w.Cleanup(func() {
		for session := range s.Sessions() {
			session.Close()
		}
	})
	return s
}

// approvesCall has the model call a tool, and returns once the admin has its result.
func (p person) approvesCall(tool, result string) {
	p.w.Helper()
	p.w.on("use "+tool, calls(tool, args{}))
	p.says("use " + tool)
	p.presses(p.gets("Approval needed"), approve)
	p.gets(result)
}

// offeredTo returns the tools that the model is offered when the person speaks.
func (w *world) offeredTo(p person) string {
	w.Helper()
	w.on("hello", answer("Hi."))
	p.says("hello")
	p.gets("Hi.")
	return string(w.lastRequest().Tools)
}

func TestC42ServerThatIsDownAtTheStartJoinsLater(t *testing.T) {
	story(t, func(w *world) {
		w.addMCP("docs", "", "search").listen()
		maps := w.addMCP("maps", "", "route")
		w.restart()
		w.lacks(w.offeredTo(w.ada), "maps__route")
		w.ada.approvesCall("docs__search", "search call 1")
		w.has(w.log(), "MCP server is down", "server=maps", "connection refused")

		maps.listen()
		w.wait(2 * time.Minute)
		w.has(w.offeredTo(w.ada), "docs__search", "maps__route")
		w.ada.approvesCall("maps__route", "route call 1")
	})
}

func TestC43RestartedServerIsInitializedAgain(t *testing.T) {
	story(t, func(w *world) {
		docs := w.addMCP("docs", "", "search").listen()
		w.restart()
		w.ada.approvesCall("docs__search", "search call 1")
		docs.restart()
		w.ada.approvesCall("docs__search", "search call 2")
		w.equal("calls", docs.calls.Load(), 2)
	})
}

func TestUnannouncedMCPToolIsFound(t *testing.T) {
	story(t, func(w *world) {
		docs := w.addMCP("docs", "", "search").listen()
		w.restart()
		docs.add("fetch")
		w.wait(time.Minute)
		w.has(w.offeredTo(w.ada), "docs__fetch")
	})
}

func TestApprovedMCPCallWaitsForItsServerAfterARestart(t *testing.T) {
	story(t, func(w *world) {
		docs := w.addMCP("docs", `, "trust": true, "autoApprove": ["search"]`, "search").listen()
		w.restart()
		w.on("look it up", calls("mcp", args{"action": "call_tool", "server_id": "docs", "tool_name": "search"}))
		w.ada.says("look it up")
		request := w.ada.gets("docs__search")

		quick, up := *docs.handler.Load(), time.Now().Add(25*time.Second)
		docs.handler.Store(new(http.Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				time.Sleep(time.Until(up))
			}
			quick.ServeHTTP(w, r)
		}))))
		w.restart()
		w.ada.presses(request, approve)
		w.equal("calls so far", docs.calls.Load(), 0)
		w.wait(30 * time.Second)
		w.ada.gets("search call 1")
	})
}

func TestMCPServerServesOnlyItsChats(t *testing.T) {
	story(t, func(w *world) {
		docs := w.addMCP("docs", `, "chats": ["telegram:2"]`, "search").listen()
		w.restart()
		w.has(w.offeredTo(w.bob), "docs__search")
		w.lacks(w.offeredTo(w.cyd), "docs__search")
		w.on("try", calls("docs__search", args{}))
		w.cyd.says("try")
		w.cyd.gets("there is no tool")
		w.equal("calls", docs.calls.Load(), 0)
	})
}

func TestMCPToolCannotTakeABuiltInName(t *testing.T) {
	story(t, func(w *world) {
		for server, tool := range map[string]string{"read": "file", "load": "tools", "context": "ref"} {
			w.addMCP(server, "", tool).listen()
		}
		w.restart()
		w.has(w.offeredTo(w.ada), `"read_file"`, `"read__file-`, `"load__tools-`, `"context__ref-`)
	})
}

func TestMCPToolReachesOnlyTheAgentsServers(t *testing.T) {
	story(t, func(w *world) {
		w.addMCP("docs", "", "search").listen()
		w.addMCP("payroll", "", "pay").listen()
		w.restart()
		w.manage("set main allowed_tools mcp docs__*")
		w.on("own", calls("mcp", args{"action": "list_tools", "server_id": "docs"}))
		w.bob.says("own")
		w.bob.gets("docs__search")
		w.on("other", calls("mcp", args{"action": "list_tools", "server_id": "payroll"}))
		w.bob.says("other")
		w.bob.gets("has no MCP server")
	})
}

func TestMisspeltMCPToolInAPolicyIsPointedOut(t *testing.T) {
	story(t, func(w *world) {
		w.addMCP("docs", "", "search", "delete").listen()
		w.restart()
		w.offeredTo(w.ada)
		w.setPolicy(`{"defaultDecision": "ask", "rules": [{"tools": ["*__drop*", "docs__s*", "docs__delte"], "action": "deny"}]}`)
		w.ada.says("/policy team")
		w.has(w.ada.gets("now team").Text, `"docs__delte" matches none`, "nearest is docs__delete")
		w.setPolicy(`{"defaultDecision": "ask", "rules": [{"tools": ["docs__delete"], "action": "deny"}]}`)
		w.ada.says("/policy")
		w.lacks(w.ada.gets("is team").Text, "no effect")
	})
}

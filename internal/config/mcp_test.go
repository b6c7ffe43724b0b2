package config

import (
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/mcp"
)

func loadServer(t *testing.T, entry string) (Config, error) {
	t.Helper()
	clearEnvironment(t)
	return load(t, "{\"mcpServers\": {\n\"s\": {"+entry+"}}}")
}

func TestEntriesAsOtherClientsWriteThem(t *testing.T) {
	t.Setenv("PLACE", "/srv")
	const address = "http://localhost/mcp"
	web := func(transport mcp.Transport) mcp.Server { return mcp.Server{Transport: transport, URL: address} }
	for entry, want := range map[string]mcp.Server{
		`"url": "@"`:                                 web(""),
		`"serverUrl": " @ "`:                         web(""),
		`"httpUrl": "@"`:                             web(mcp.HTTP),
		`"url": "@", "type": "http"`:                 web(mcp.HTTP),
		`"url": "@", "type": "streamable-http"`:      web(mcp.HTTP),
		`"url": "@", "transport": "streamable_http"`: web(mcp.HTTP),
		`"URL": "@", "type": "streamableHttp"`:       web(mcp.HTTP),
		`"url": "@", "type": "SSE", "env": null`:     web(mcp.SSE),
		`"url": "@/sse/?a=b"`:                        {Transport: mcp.SSE, URL: address + "/sse/?a=b"},
		`"url": "@", "timeout": 3600`:                {URL: address, Timeout: time.Hour},
		`"url": "@", "timeout": "15000"`:             {URL: address, Timeout: 15 * time.Second},
		`"url": "@", "chats": ["CLI:operator"]`:      {URL: address, Chats: []tools.Chat{{Channel: "cli", ID: "operator"}}},
		`"url": "@${UNSET_NAME}", "disabled": true`:  {URL: address, Disabled: true},
		`"enabled": false`:                           {Transport: mcp.Stdio, Disabled: true},
		`"url": "@", "excludeTools": ["a"], "disabledTools": ["b"], "includeTools": ["c"]`: {URL: address, Exclude: []string{"a", "b"}, Include: []string{"c"}},
		`"url": "@", "trust": true, "note": "${UNSET_NAME}"`: {URL: address, Warnings: []string{
			`"trust" is ignored: only a policy can let calls run without approval`, `"note" is not a setting, and is ignored`,
		}},
		`"command": "${PLACE}/x", "cwd": "${env:PLACE}", "args": [80, "${UNSET_NAME:-${PLACE}}", "a${UNSET_NAME:-}", "$PLACE"],
		 "env": {"A": "$PLACE:/bin", "B": true, "C": "pa$WORD$x"}`: {
			Transport: mcp.Stdio, Command: "/srv/x", Dir: "/srv", Args: []string{"80", "/srv", "a", "$PLACE"},
			Env: map[string]string{"A": "/srv:/bin", "B": "true", "C": "pa$WORD$x"},
		},
	} {
		c, err := loadServer(t, strings.ReplaceAll(entry, "@", address))
		if err != nil {
			t.Errorf("%s: %v", entry, err)
			continue
		}
		want.Name, c.MCP[0].Secrets = "s", nil
		if got, want := fmt.Sprintf("%+v", c.MCP[0]), fmt.Sprintf("%+v", want); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", entry, got, want)
		}
	}
	if c, err := loadServer(t, `"command": "x", "chats": []`); err != nil || c.MCP[0].Chats == nil {
		t.Errorf("an empty list of chats must not mean all: %v", err)
	}
}

func TestMistakesInAnEntryAreNamed(t *testing.T) {
	for entry, want := range map[string]string{
		``:                                       "mcpServers.s.command is empty",
		`"command": "x", "args": "-y"`:           "line 2: mcpServers.s.args must be a list",
		`"command": "x", "env": {"A": ["hush"]}`: "line 2: mcpServers.s.env.A must be text",
		`"command": "x", "chats": [], "Chats": null`:                 "line 2: mcpServers.s.chats is given twice",
		`"command": "x", "env": {"A": "${UNSET_NAME}"}`:              "mcpServers.s.env.A uses ${UNSET_NAME}, which is not set",
		`"command": "x", "env": {"A": "$UNSET_NAME"}`:                "uses ${UNSET_NAME}",
		`"command": "x", "args": ["${input:key}"]`:                   "there is nobody to ask",
		`"command": "x", "chats": ["123"]`:                           "mcpServers.s.chats must name a chat",
		`"command": "x", "timeout": "NaN"`:                           "mcpServers.s.timeout must be",
		`"command": "x", "url": "http://localhost"`:                  "both given",
		`"type": "ws", "url": "ws://localhost"`:                      "mcpServers.s.type must be",
		`"url": "localhost/hush"`:                                    "mcpServers.s.url must be",
		`"url": "http://localhost", "headers": {"A": "hush\nthere"}`: "mcpServers.s.headers.A has a character",
	} {
		if _, err := loadServer(t, entry); !strings.Contains(fmt.Sprint(err), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s\ngot  %v\nwant %s", entry, err, want)
		}
	}
}

func TestBlocksSurviveSaving(t *testing.T) {
	const file = `{"mcpServers": {"a": {"serverUrl": "http://localhost/?a=1&b=${B:-2}", "autoApprove": [], "timeout": 1.50}}, "servers": {"b": {"command": "x"}}}`
	dir := t.TempDir()
	written, err := parse([]byte(file))
	if err != nil || Write(dir, written) != nil {
		t.Fatal("not saved:", err)
	}
	saved, _ := os.ReadFile(Path(dir))
	var got, want any
	if json.Unmarshal(saved, &got) != nil || json.Unmarshal([]byte(file), &want) != nil || !reflect.DeepEqual(got, want) || !strings.Contains(string(saved), "1&b") {
		t.Errorf("saved %s", saved)
	}
	if c, err := Load(dir); err != nil || len(c.MCP) != 2 {
		t.Errorf("got %+v, %v", c.MCP, err)
	}
}

func TestServersSecretsAreMaskedAndNothingElse(t *testing.T) {
	t.Setenv("SHOP_TOKEN", "from-variable")
	t.Setenv("PLACE", "/srv/notes")
	for entry, hidden := range map[string]string{
		`"env": {"API_KEY": "two words"}`:                                    "two words",
		`"env": {"X": "${SHOP_TOKEN}"}`:                                      "from-variable",
		`"env": {"DB": "postgres://me:p%40ssword@localhost/db"}`:             "p@ssword",
		`"env": {"DB": "Server=localhost;Password=opensesame;User=me"}`:      "opensesame",
		`"env": {"HEADERS": "{\"Authorization\": \"Bearer opensesame\"}"}`:   "opensesame",
		`"env": {"GITHUB_PAT": "abc_madeup0123madeup4567"}`:                  "abc_madeup0123madeup4567",
		`"args": ["--api-key", "opensesame"]`:                                "opensesame",
		`"args": ["--token=opensesame"]`:                                     "opensesame",
		`"args": ["--header", "Authorization: Basic opensesame"]`:            "opensesame",
		`"args": ["http://localhost/mcp?apiKey=open%2Fsesame"]`:              "open/sesame",
		`"headers": {"Authorization": "token opensesame"}`:                   "opensesame",
		`"url": "http://localhost/s/madeup0123madeup4567/mcp"`:               "madeup0123madeup4567",
		`"url": "http://localhost/00000000-1111-2222-3333-44445555aaaa/mcp"`: "00000000-1111-2222-3333-44445555aaaa",
	} {
		c, err := loadServer(t, `"type": "stdio", "command": "x", `+entry)
		if err != nil || c.Masker().Hide("<"+hidden+">") != "<[secret]>" {
			t.Errorf("%s: %s is not hidden (%v)", entry, hidden, err)
		}
	}
	c, err := loadServer(t, `"command": "npx", "args": ["-y", "@acme/server-sqlite3@2026.8.31", "${PLACE}", "--no-auth", "--verbose", "/srv/0123456789abcdef0123"],
		"env": {"REGION": "eu-west-1", "KEY_FILE": "/etc/key.json", "MAX_TOKENS": 100000, "MODEL": "some-model-4-20250514"}, "headers": {"X-Toolsets": "issues"}`)
	const plain = "@acme/server-sqlite3@2026.8.31 /srv/notes --verbose /srv/0123456789abcdef0123 eu-west-1 /etc/key.json 100000 some-model-4-20250514 issues"
	if got := c.Masker().Hide(plain); err != nil || got != plain {
		t.Errorf("got %s, %v", got, err)
	}
}

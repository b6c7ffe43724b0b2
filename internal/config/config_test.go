package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/clawgate/clawgate/agent/usage"
	"github.com/clawgate/clawgate/channels"
)

const token = "123456:made-up-bot-key"

func load(t *testing.T, content string) (Config, error) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(Path(dir), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(dir)
}

func clearEnvironment(t *testing.T) {
	for _, name := range []string{envBaseURL, envAPIKey, envModel, envTelegramToken} {
		t.Setenv(name, "")
	}
}

func example(t *testing.T) string {
	t.Setenv("DEEPSEEK_API_KEY", "sk-made-up")
	t.Setenv(envTelegramToken, token)
	content, err := os.ReadFile(filepath.Join("..", "..", "config.example.json"))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestExampleLoads(t *testing.T) {
	c, err := load(t, example(t))
	if err != nil {
		t.Fatal(err)
	}
	if c.Models[MainModel].APIKey != "sk-made-up" || c.Channels.Telegram.Token != token || c.Limits.ParallelTasks != 512 || c.Limits.Iterations != 30 {
		t.Errorf("got %+v", c)
	}
}

func TestFileAsEditorsSaveIt(t *testing.T) {
	clean := example(t)
	want, _ := load(t, clean)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, content := range map[string]string{
		"byte order mark": "\ufeff" + clean,
		"UTF-16":          utf16,
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"capitals":        strings.Replace(clean, `"token"`, `"Token"`, 1),
	} {
		if got, err := load(t, content); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestC44MistakesAreNamed(t *testing.T) {
	clearEnvironment(t)
	const model = `"base_url": "http://localhost/v1", "model": "m"`
	for content, want := range map[string]string{
		"{\n\"modles\": {}}": "line 2: modles is not a setting",
		"{\"models\": {\"main\": {\n\n\"apikey\": \"x\"}}}": "line 3: models.main.apikey is not a setting",
		"{\"console\": {},\n\"Console\": {}}":               "line 2: console is given twice",
		"{\"limits\": {\n\"iterations\": \"5\"}}":           "line 2: limits.iterations must be a whole number",
		"{\n// a comment\n}":                                "line 2: this is not valid JSON",
		"{\"console\": {}\n":                                "this is not valid JSON",
		"{}\n{}":                                            "line 2: this is not valid JSON",
		"":                                                  "the file is empty",
		`[]`:                                                "line 1: this must be an object",
		`{"channels": {"telegram": {"admins": "1"}}}`:                                     "channels.telegram.admins must be a list",
		`{"channels": {"telegram": {}}}`:                                                  "channels.telegram.token is empty",
		`{"channels": {"telegram": {"token": "${UNSET_NAME}"}}}`:                          "channels.telegram.token uses ${UNSET_NAME}",
		`{"channels": {"telegram": {"token": "` + token + `", "admins": ["*"]}}}`:         `admins cannot hold "*"`,
		`{"channels": {"telegram": {"token": "` + token + `", "allow_from": ["@name"]}}}`: "allow_from takes numeric ids",
		`{"models": {"other": {` + model + `}}}`:                                          "models.main is missing",
		`{"models": {"main": {` + model + `, "fallback": "none"}}}`:                       "models.main.fallback",
		`{"models": {"main": {"model": "m"}}}`:                                            "models.main.base_url",
		`{"console": {"listen": "18791"}}`:                                                "console.listen",
		`{"limits": {"parallel_tasks": -1}}`:                                              "limits.parallel_tasks",
	} {
		_, err := load(t, content)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "config.json") || strings.Contains(err.Error(), token) {
			t.Errorf("%s\ngot  %v\nwant %s", content, err, want)
		}
	}
}

func TestIDsAndVariables(t *testing.T) {
	clearEnvironment(t)
	t.Setenv("OWNER", "7")
	t.Setenv("PART", `a"b\${OWNER}`)
	c, err := load(t, `{
		"models": {"main": {"base_url": "http://localhost/v1", "model": "m", "api_key": "pa$$word-${PART}-${OWNER}"}},
		"channels": {"telegram": {"token": "`+token+`", "admins": [9007199254740993, " 2 ", "${OWNER}"]}}}`)
	if err != nil {
		t.Fatal(err)
	}
	if got := c.Channels.Telegram.Admins; !reflect.DeepEqual(got, []channels.ID{"9007199254740993", "2", "7"}) {
		t.Errorf("the admins are %q", got)
	}
	if got := c.Models[MainModel].APIKey; got != `pa$$word-a"b\${OWNER}-7` {
		t.Errorf("the key is %q", got)
	}
}

func TestTheFileWinsOverTheEnvironment(t *testing.T) {
	t.Setenv(envModel, "from-environment")
	t.Setenv(envTelegramToken, "1:other")
	c, err := load(t, `{"models": {"main": {"base_url": "http://localhost/v1", "model": "m"}}, "channels": {"telegram": {"token": "`+token+`"}}}`)
	if err != nil || c.Models[MainModel].Model != "m" || c.Channels.Telegram.Token != token {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestMaskerKnowsEverySecret(t *testing.T) {
	clearEnvironment(t)
	c, err := load(t, `{
		"models": {"main": {"base_url": "http://localhost/v1", "model": "m", "api_key": "the-api-key",
			"proxy": "http://user:proxy%40password@localhost:1", "headers": {"X-Auth": "Bearer header-value", "X-Title": "Clawgate"}}},
		"channels": {"telegram": {"token": "`+token+`"}}}`)
	if err != nil {
		t.Fatal(err)
	}
	got := c.Masker().Hide("the-api-key proxy@password proxy%40password header-value made-up-bot-key " + token + " Clawgate")
	if want := strings.Repeat("[secret] ", 6) + "Clawgate"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestEverySettingIsDocumented(t *testing.T) {
	var docs string
	pages, _ := filepath.Glob(filepath.Join("..", "..", "docs", "*.md"))
	for _, page := range pages {
		content, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		docs += string(content)
	}
	var visit func(reflect.Type)
	visit = func(kind reflect.Type) {
		for kind.Kind() == reflect.Pointer || kind.Kind() == reflect.Map {
			kind = kind.Elem()
		}
		if kind.Kind() != reflect.Struct {
			return
		}
		for field := range kind.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" && !strings.Contains(docs, name+"`") {
				t.Errorf("no page describes %s of %s", name, kind)
			}
			visit(field.Type)
		}
	}
	visit(reflect.TypeFor[Config]())
}

func TestDailyCapsAreChecked(t *testing.T) {
	for problem, caps := range map[string]usage.Caps{
		"limits.daily_tokens.member must":           {Member: new(-1)},
		"limits.daily_tokens.chats.telegram:1 must": {Chats: map[string]int{"telegram:1": -1}},
		"must name a chat on a channel that is on":  {People: map[string]int{"42": 1}},
	} {
		if _, err := (Config{Limits: Limits{DailyTokens: caps}}).Resolve(); err == nil || !strings.Contains(err.Error(), problem) {
			t.Errorf("got %v, want %q", err, problem)
		}
	}
}

package config

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
)

const withSecrets = `{
	"models": {"main": {"base_url": "https://user:hunter2pass@llm.example/v1", "api_key": "abc", "model": "m"},
		"gpt-4.1": {"base_url": "https://llm.example/v1", "api_key": "${TELEGRAM_BOT_TOKEN}", "model": "m"}},
	"mcpServers": {"maps": {"command": "maps", "args": ["--token", "tok-made-up"], "env": {"REGION": "eu", "KEY": "${UNSET_HERE:-}"}}}
}`

func dirWith(t *testing.T, content string) string {
	clearEnvironment(t)
	t.Setenv(envTelegramToken, token)
	dir := t.TempDir()
	if err := os.WriteFile(Path(dir), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestWhatIsShownHasNoSecretAndCanBeSavedBack(t *testing.T) {
	dir := dirWith(t, withSecrets)
	all, err := Get(dir, nil)
	if err != nil {
		t.Fatal(err)
	}
	shown, _ := json.Marshal(all)
	for part, want := range map[string]bool{"hunter2pass": false, `"abc"`: false, "tok-made-up": false, "${TELEGRAM_BOT_TOKEN}": true, `"eu"`: true} {
		if strings.Contains(string(shown), part) != want {
			t.Errorf("shows %s: %t, in %s", part, !want, shown)
		}
	}

	before, _ := Load(dir)
	written, after, err := Changed(dir, Change{Value: shown})
	if err != nil || !after.Equal(before) {
		t.Errorf("saving it back gave %+v, %v", after, err)
	}
	if written.Channels.Telegram != nil {
		t.Error("the environment's bot would be written to the file")
	}
}

func TestTypedChanges(t *testing.T) {
	dir := dirWith(t, withSecrets)
	for _, c := range []struct{ key, value, want string }{
		{`models."gpt-4.1".model`, "4", `"model":"4"`},
		{"MODELS.main.Vision", "true", `"vision":true`},
		{"channels.telegram.allow_from", "[-100123, 9007199254740993]", `"allow_from":["-100123","9007199254740993"]`},
		{"mcpServers.maps.env.REGION", "us", `"REGION":"us"`},
		{"models.main.vision", "yes", "models.main.vision must be true or false"},
		{"models.main.visoin", "true", "models.main.visoin is not a setting; the settings here are"},
		{"language.name", "zh", "language.name is not a setting"},
		{"limits.iterations", "-1", "limits.iterations must be at least 1"},
		{"models.main.base_url", "https://user:[secret]@other.example", "give it in full"},
	} {
		key, err := ParseKey(c.key)
		if err != nil {
			t.Fatal(err)
		}
		var written Config
		change, err := Typed(key, c.value)
		if err == nil {
			written, _, err = Changed(dir, change)
		}
		got, _ := json.Marshal(written)
		if err != nil {
			got = []byte(err.Error())
		}
		if !strings.Contains(string(got), c.want) || strings.Contains(string(got), "line 1") {
			t.Errorf("%s = %s gave %s, want %s", c.key, c.value, got, c.want)
		}
	}
}

func TestSchemaAgreesWithTheReader(t *testing.T) {
	schema, err := Schema()
	if err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	for content, valid := range map[string]bool{
		example(t): true, withSecrets: true,
		`{"$schema": "schema.json", "channels": {"telegram": {"admins": [1, "2"]}}}`: true,
		`{"mcpServers": {"a": {"command": "a", "autoApprove": []}}}`:                 true,
		`{"modles": {}}`:                           false,
		`{"limits": {"iterations": "5"}}`:          false,
		`{"mcpServers": {"a": {"command": [""]}}}`: false,
	} {
		var file any
		if err := json.Unmarshal([]byte(content), &file); err != nil {
			t.Fatal(err)
		}
		_, readErr := parse([]byte(content))
		if err := resolved.Validate(file); (err == nil) != valid || (readErr == nil) != valid {
			t.Errorf("the schema says %v, and the reader %v, of %s", err, readErr, content)
		}
	}
}

func TestKeyThatWouldBeCutShortOrSpoilTheFileIsRefused(t *testing.T) {
	for _, written := range []string{"models.\xd6\xd0.model", "models.main\n.model"} {
		if key, err := ParseKey(written); err == nil {
			t.Errorf("%q is read as %q", written, key)
		}
	}
}

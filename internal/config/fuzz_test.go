package config

import (
	"encoding/json"
	"strings"
	"testing"
)

// Whatever `config set` takes makes a file that is read back the same, and no part of its key is passed over.
func FuzzSet(f *testing.F) {
	f.Add("models.main.temperature", "0.2")
	f.Add(`Models."gpt-4.1".extra.a.b`, `{"c": [null]}`)
	f.Add("channels.telegram.allow_from", `[1, "*"]`)
	f.Add("mcpServers.files", `{"command": "a", "args": ["b"]}`)
	f.Add("limits.daily_tokens.people.telegram:42", "0")
	f.Fuzz(func(t *testing.T, written, typed string) {
		key, err := ParseKey(written)
		if err != nil {
			return
		}
		if bare := strings.NewReplacer(`"`, ""); bare.Replace(key.String()) != bare.Replace(written) {
			t.Fatalf("the key is read as %q", key)
		}
		change, err := Typed(key, typed)
		if err != nil {
			return
		}
		changed, err := Config{}.with([]Change{change})
		if err != nil {
			return
		}
		file, _ := json.Marshal(changed)
		read, err := parse(file)
		if again, _ := json.Marshal(read); err != nil || string(again) != string(file) {
			t.Fatalf("%s is read as %s, %v", file, again, err)
		}
	})
}

package config

import (
	"os"
	"testing"
)

func TestVariablesAreThoseThatAGatewayWouldUse(t *testing.T) {
	used := []string{"OPENAI_MODEL", "OPENAI_API_KEY", "BOT", "SPARE", "BARE", "EDITORS", "PASSED", "HTTPS_PROXY"}
	unused := []string{"TELEGRAM_BOT_TOKEN", "AWS_SECRET_ACCESS_KEY"}
	for _, name := range append(unused, used...) {
		t.Setenv(name, "of "+name)
	}
	dir := t.TempDir()
	err := os.WriteFile(Path(dir), []byte(`{"channels": {"telegram": {"token": "${BOT:-${SPARE}}"}}, "commands": {"pass_env": ["PASSED"]},
		"mcpServers": {"a": {"command": "a", "env": {"A": "$BARE", "B": "${env:EDITORS}", "C": "${UNSET:-x}"}}}}`), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	variables, err := Variables(dir)
	for _, name := range used {
		if variables[name] != "of "+name {
			t.Errorf("%s is %q: %v", name, variables[name], err)
		}
	}
	for _, name := range append(unused, "UNSET") {
		if _, ok := variables[name]; ok {
			t.Errorf("%s is passed on", name)
		}
	}
}

package feishu

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	emulator "github.com/clawgate/clawgate/internal/emulator/feishu"
)

func TestWrongSettingIsNamedWithoutItsValue(t *testing.T) {
	for setting, key := range map[string]string{
		`"app_id": "hunter22"`:                     "app_id",
		`"app_secret": " "`:                        "app_secret",
		`"base_url": "hunter22"`:                   "base_url",
		`"proxy": "ftp://u:hunter22@host"`:         "proxy",
		`"verification_token": "hunter22"`:         "encrypt_key",
		`"admins": ["oc_hunter22"]`:                "admins",
		`"admins": ["*"]`:                          "admins",
		`"allow_from": ["hunter22"]`:               "allow_from",
		`"allow_from": ["*", "ou_1", " oc_1"]`:     "<nil>",
		`"base_url": "https://open.larksuite.com"`: "<nil>",
	} {
		cfg := Config{AppID: "cli_1", AppSecret: "hunter22"}
		must(t, json.Unmarshal([]byte("{"+setting+"}"), &cfg))
		if said := fmt.Sprint(cfg.Validate()); !strings.HasPrefix(said, key) || strings.Contains(said, "hunter22") {
			t.Errorf("%s: %s", setting, said)
		}
	}
}

func TestSettingsWorkAsTheyArePasted(t *testing.T) {
	r := parallel(t)
	r.cfg.AppID, r.cfg.AppSecret, r.cfg.BaseURL = " "+r.cfg.AppID, r.cfg.AppSecret+"\n", r.cfg.BaseURL+"/open-apis/"
	r.cfg.Stream = new(false)
	r.start()
	equal(t, []any{r.cfg.Secrets()[0], r.Webhook(r.host), r.Capabilities().DirectPreviewEvery}, []any{emulator.AppSecret, nil, "0s"})
}

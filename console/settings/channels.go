package settings

import (
	"maps"
	"slices"

	"github.com/clawgate/clawgate/internal/locale"
)

// A platform is a channel as the pages introduce it.
type platform struct {
	Name, Title, About, Steps string
	On                        bool
	Problem                   string
}

func (v visit) platforms() []platform {
	all := []platform{
		{Name: "telegram", Title: "Telegram", About: v.Say("Direct chats, groups and topics."), Steps: v.Say("Write /newbot to @BotFather in Telegram, and copy the token that it gives.")},
		{Name: "feishu", Title: v.Say("Feishu and Lark"), About: v.Say("Direct chats and groups, with cards."), Steps: v.Say("Create an app with the Bot feature on the open platform, and copy its credentials. The test names any scope that it lacks.")},
		{Name: "discord", Title: "Discord", About: v.Say("Direct messages, servers and threads."), Steps: v.Say("Create an application in Discord's developer portal, and copy the token from its Bot page.")},
		{Name: "xiaoyi", Title: v.Say("Huawei Xiaoyi"), About: v.Say("The assistant on HarmonyOS devices."), Steps: v.Say("Create an agent and a credential on Xiaoyi's open platform, and copy their keys.")},
		{Name: "maixcam", Title: "MaixCam", About: v.Say("Cameras that report what they see."), Steps: v.Say("Give each camera an id and a token, and listen at an address that it can reach.")},
	}
	for _, name := range slices.Sorted(maps.Keys(v.schemaAt([]string{"channels"}).Properties)) {
		if !slices.ContainsFunc(all, func(p platform) bool { return p.Name == name }) {
			all = append(all, platform{Name: name, Title: name})
		}
	}
	problems := v.gateway.ChannelProblems()
	for i := range all {
		all[i].Problem, all[i].On = problems[all[i].Name]
	}
	return all
}

// channelForm has the words for the settings of all adapters. The schema says which are whose.
func channelForm(name string) form {
	address := locale.Phrase("Only for a mirror.")
	if name == "feishu" {
		address = locale.Phrase("Only for a mirror, or for Lark: https://open.larksuite.com")
	}
	return form{key: []string{"channels", name}, fields: []field{
		{name: "token", label: locale.Phrase("Bot token"), hint: locale.Phrase("Or ${NAME}, for an environment variable."), traits: hidden},
		{name: "app_id", label: "App ID", usual: "cli_…", traits: required},
		{name: "app_secret", label: "App Secret", traits: required | hidden},
		{name: "ak", label: "Access Key", traits: required | hidden},
		{name: "sk", label: "Secret Key", traits: required | hidden},
		{name: "agent_id", label: "Agent ID", traits: required},
		{name: "api_id", label: "API ID", hint: locale.Phrase("That of the agent's webhook trigger. Without it nothing can be pushed.")},
		{name: "listen", label: locale.Phrase("Listen at"), usual: "127.0.0.1:18790"},
		{name: "owner", label: locale.Phrase("Owner's chat"), hint: locale.Phrase("Gets the alerts and questions. Empty means the first admin's."), usual: "telegram:123456789"},
		{name: "devices", label: locale.Phrase("Cameras"), hint: locale.Phrase("On each line, id=token."), usual: "door=a-long-random-token"},
		{name: "admins", label: locale.Phrase("Admins"), hint: locale.Phrase("Ids, one on each line. It is easier to pair under People.")},
		{name: "allow_from", label: locale.Phrase("Members"), hint: locale.Phrase("Ids of people or groups, or * for everyone.")},
		{name: "require_mention", label: locale.Phrase("In groups, answer only when addressed"), traits: onByDefault},
		{name: "stream", label: locale.Phrase("Preview a slow answer as it is written"), traits: onByDefault},

		{name: "base_url", label: locale.Phrase("Address"), hint: address, traits: advanced | recipient},
		proxyField(),
		{name: "urls", label: locale.Phrase("Sockets"), usual: "wss://…", traits: advanced},
		{name: "webhook_url", label: locale.Phrase("Webhook address"), hint: locale.Phrase("Empty means polling."), traits: advanced},
		{name: "webhook_secret", label: locale.Phrase("Webhook secret"), hint: locale.Phrase("Empty means one derived from the token."), traits: advanced | hidden},
		{name: "poll_timeout_seconds", label: locale.Phrase("Seconds that a poll waits"), usual: "25", traits: advanced},
		{name: "local_files", label: locale.Phrase("Folder of a local Bot API server"), traits: advanced},
		{name: "delete_webhook", label: locale.Phrase("Take the bot from another program's webhook"), traits: advanced},
		{name: "encrypt_key", label: "Encrypt Key", hint: locale.Phrase("With one, events arrive by webhook."), traits: advanced | hidden},
		{name: "verification_token", label: "Verification Token", traits: advanced | hidden},
		{name: "min_score", label: locale.Phrase("Least confidence of a detection"), usual: "0.5", slider: &slider{0, 1, 0.05}, traits: advanced},
		{name: "events_per_hour", label: locale.Phrase("Most events of a camera in an hour"), usual: "120", traits: advanced},
		{name: "gone_seconds", label: locale.Phrase("Seconds unseen until gone"), usual: "10", traits: advanced},
		{name: "still_there_seconds", label: locale.Phrase("Seconds between events on what stays"), usual: "600", traits: advanced},
		{name: "cooldown_seconds", label: locale.Phrase("Least seconds between two appearances"), usual: "60", traits: advanced},
		{name: "tools", label: locale.Phrase("Tools"), hint: locale.Phrase("One on each line. Empty means a few harmless ones, and [] means none."), traits: advanced},
		{name: "allow_anonymous", label: locale.Phrase("Admit cameras without a token"), hint: locale.Phrase("Anyone who reaches the port can then start turns."), traits: advanced},
	}}
}

func (v visit) platform() (platform, error) {
	all := v.platforms()
	if i := slices.IndexFunc(all, func(p platform) bool { return p.Name == v.PathValue("name") }); i >= 0 {
		return all[i], nil
	}
	return platform{}, v.NotFound()
}

func channels(v visit) error {
	if v.Scripted() {
		return v.Fragment("channel-cards", v.platforms())
	}
	return v.Page(v.Say("Channels"), "channels", v.platforms())
}

func editChannel(v visit) error {
	p, err := v.platform()
	if err != nil {
		return err
	}
	return v.Page(p.Title, "channel", map[string]any{"Platform": p, "Sheet": v.sheet(channelForm(p.Name))})
}

func saveChannel(v visit) error {
	p, err := v.platform()
	if err != nil {
		return err
	}
	return v.save(channelForm(p.Name), "/channels")
}

func testChannel(v visit) error {
	p, err := v.platform()
	if err != nil {
		return err
	}
	f := channelForm(p.Name)
	changes, err := v.changes(f)
	if err != nil {
		return err
	}
	var result finding
	result.Summary, result.Warnings, result.Problem = v.gateway.TryChannel(v.Context(), p.Name, changes)
	return v.found(f, result)
}

func deleteChannel(v visit) error {
	p, err := v.platform()
	if err != nil {
		return err
	}
	question := v.Say("Disconnect %s and forget its settings? Its conversations and files stay.", p.Title)
	return v.remove(channelForm(p.Name).key, question, "/channels")
}

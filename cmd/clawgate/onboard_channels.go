package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/gateway"
)

// A section is one channel's settings, as JSON has them.
type section map[string]any

func (s section) text(key string) string {
	value, _ := s[key].(string)
	return value
}

// A guide is how onboarding sets a channel up.
type guide struct {
	name, about string
	// first says where to get what is asked for, and then what is left to do elsewhere.
	first, then string
	settings    []setting
}

// A setting is a question, and the flag --CHANNEL-KEY.
type setting struct {
	key, question string
	secret        bool
	// suggested is what Enter gives where there is no value yet.
	suggested string
	// rare ones have only the flag.
	rare bool
}

// device stands for one entry of the cameras' devices.
const device = "device"

func guides() []guide {
	baseURL, proxy := setting{key: "base_url", question: "API address", rare: true}, setting{key: "proxy", question: "Proxy URL", rare: true}
	return []guide{
		{
			name: "telegram", about: "Telegram", first: "In Telegram, send /newbot to @BotFather, who gives you a token.",
			settings: []setting{{key: "token", question: "Bot token", secret: true}, baseURL, proxy},
		}, {
			name: "feishu", about: "Feishu or Lark",
			first: "At open.feishu.cn/app, create a custom app with the Bot feature, and open Credentials & Basic Info.\nFor Lark, do that at open.larksuite.com/app, and give https://open.larksuite.com as the address.",
			then:  "while the gateway runs, choose the long connection on both tabs of Feishu's Events & Callbacks, add im.message.receive_v1 and card.action.trigger, and publish a version.",
			settings: []setting{
				{key: "app_id", question: "App ID"}, {key: "app_secret", question: "App Secret", secret: true},
				{key: "base_url", question: "API address", suggested: "https://open.feishu.cn"}, proxy,
			},
		}, {
			name: "discord", about: "Discord", first: "At discord.com/developers/applications, create an application, and choose Reset Token on its Bot page.",
			settings: []setting{{key: "token", question: "Bot token", secret: true}, baseURL, proxy},
		}, {
			name: "xiaoyi", about: "Huawei Xiaoyi (experimental)", first: "On the Xiaoyi Open Platform, create an agent and a credential.",
			then: "Xiaoyi's ids are sessions, which do not last. To admit all whom Huawei's whitelist lets through: clawgate onboard --allow 'xiaoyi:*'",
			settings: []setting{
				{key: "ak", question: "Access key", secret: true}, {key: "sk", question: "Secret key", secret: true}, {key: "agent_id", question: "Agent id"},
				{key: "api_id", question: "Id of the webhook trigger, for pushes", rare: true}, baseURL, proxy,
			},
		}, {
			name: config.Cameras, about: "MaixCam cameras", first: "Each camera gets an id and a token. With 0.0.0.0, cameras on your network can connect.",
			then:     "give the camera's script its id, its token and this machine's address.",
			settings: []setting{{key: device, question: "Camera's id, or ID=TOKEN", suggested: "camera"}, {key: "listen", question: "Address to listen on", suggested: "0.0.0.0:18790"}},
		},
	}
}

func guideTo(name string) guide {
	all := guides()
	return all[slices.IndexFunc(all, func(p guide) bool { return p.name == name })]
}

// put gives a channel's setting a value. A camera that comes without a token keeps its own, or is given one.
func (s section) put(key, value string) {
	if key != device {
		s[key] = value
		return
	}
	devices, _ := s["devices"].(map[string]any)
	if devices = maps.Clone(devices); devices == nil {
		devices = map[string]any{}
	}
	id, token, _ := strings.Cut(value, "=")
	if token = cmp.Or(token, section(devices).text(id)); token == "" {
		token = rand.Text()
		fmt.Printf("The token of the camera %s is %s\n", cell(id, 40), token)
	}
	devices[id], s["devices"] = token, devices
}

// resolveChannel resolves a channel by itself, so that no fault elsewhere in the file is blamed on it.
func resolveChannel(name string, settings section) (c config.Config, _ error) {
	settings = maps.Clone(settings)
	delete(settings, "owner") // a chat on another channel
	if err := recast(map[string]section{name: settings}, &c.Channels); err != nil {
		return c, err
	}
	return c.Resolve()
}

func (s *setup) testChannel(ctx context.Context, name string, settings section) error {
	c, err := resolveChannel(name, settings)
	if err != nil || s.noTest {
		return err
	}
	remark("Trying %s ...", name)
	found, err := gateway.ProbeChannel(ctx, s.dir, c, name)
	if err != nil {
		return err
	}
	remark("OK: %s", found.Summary)
	for _, warning := range found.Warnings {
		remark("Note: %s", warning)
	}
	return nil
}

// edit returns a channel's settings, for changing.
func (s *setup) edit(name string) section {
	if s.touched[name] = true; s.channels[name] == nil {
		s.channels[name] = section{}
	}
	return s.channels[name]
}

func (s *setup) askChannels(ctx context.Context, d dialogue) error {
	all := guides()
	var skippedOne bool
	for heading := "Where will people talk to it?"; ; heading = "Any other channel?" {
		options, kept := s.channelMenu(all)
		if len(s.channels) == 0 && !skippedOne {
			kept = all[0].name
		}
		remark("\n%s", heading)
		i, err := d.choose("Channel", options, kept)
		if err != nil || i == len(all) {
			return err
		}
		if err := s.askChannel(ctx, d, all[i]); errors.Is(err, errSkipped) {
			skippedOne = true
		} else if err != nil {
			return err
		}
	}
}

// channelMenu suggests a channel whose settings cannot be saved as they are, or else to stop.
func (s *setup) channelMenu(all []guide) (options []option, suggested string) {
	for _, p := range all {
		about := p.about
		if settings := s.channels[p.name]; settings != nil {
			about += " (set up)"
			if _, err := resolveChannel(p.name, settings); err != nil {
				about, suggested = p.about+" (needs mending: "+err.Error()+")", cmp.Or(suggested, p.name)
			}
		}
		options = append(options, option{p.name, about})
	}
	return append(options, option{"done", "no more; `clawgate agent` chats in the terminal"}), cmp.Or(suggested, "done")
}

func (s *setup) askChannel(ctx context.Context, d dialogue, p guide) error {
	remark("%s", p.first)
	settings := section{}
	maps.Copy(settings, s.channels[p.name])
	err := d.untilItWorks(ctx, func(failure error) error {
		for _, item := range p.settings {
			// A failure that names the proxy is the network's.
			if item.rare && (item.key != "proxy" || !strings.Contains(problem(failure), "proxy")) {
				continue
			}
			answer, err := d.ask(p.questionOn(item, settings))
			switch {
			case err != nil:
				return err
			case answer == "" && !item.rare:
				return errSkipped
			}
			settings.put(item.key, answer)
		}
		return nil
	}, func() error { return s.testChannel(ctx, p.name, settings) })
	if err == nil {
		maps.Copy(s.edit(p.name), settings)
	}
	return err
}

// questionOn checks an answer as far as it can be before the rest are known: it minds only a fault of that setting.
func (p guide) questionOn(item setting, settings section) question {
	kept := settings.text(item.key)
	if devices, _ := settings["devices"].(map[string]any); item.key == device && len(devices) > 0 {
		kept = slices.Min(slices.Collect(maps.Keys(devices)))
	}
	return question{text: item.question, kept: cmp.Or(kept, item.suggested), secret: item.secret, check: func(answer string) error {
		trial := maps.Clone(settings)
		if item.key == device {
			trial.put(device, strings.TrimSuffix(answer, "=")+"="+rand.Text())
		} else {
			trial.put(item.key, answer)
		}
		if _, err := resolveChannel(p.name, trial); answer != "" && strings.HasPrefix(problem(err), "channels."+p.name+"."+item.key) {
			return err
		}
		return nil
	}}
}

// channelFlags answer the questions about the channels.
type channelFlags struct {
	cmd             *cobra.Command
	admins, members []string
}

func (p guide) flag(item setting) string {
	return p.name + "-" + strings.ReplaceAll(item.key, "_", "-")
}

func (f *channelFlags) addTo(cmd *cobra.Command) {
	f.cmd = cmd
	for _, p := range guides() {
		for _, item := range p.settings {
			cmd.Flags().String(p.flag(item), "", item.question)
		}
	}
	cmd.Flags().StringSliceVar(&f.admins, "admin", nil, "list `channel:id` in the file as an admin, in place of pairing")
	cmd.Flags().StringSliceVar(&f.members, "allow", nil, "list a person's or a group's `channel:id` in the file as a member")
}

func (f channelFlags) apply(ctx context.Context, s *setup) error {
	var toTest []string
	for _, p := range guides() {
		for _, item := range p.settings {
			if value, _ := f.cmd.Flags().GetString(p.flag(item)); value != "" {
				s.edit(p.name).put(item.key, value)
			}
		}
		if s.touched[p.name] {
			toTest = append(toTest, p.name)
		}
	}
	if err := errors.Join(s.list("admins", f.admins), s.list("allow_from", f.members)); err != nil {
		return err
	}
	for _, name := range toTest {
		if _, err := resolveChannel(name, s.channels[name]); err != nil {
			return err
		}
		if err := s.testChannel(ctx, name, s.channels[name]); err != nil {
			return orSkip(fmt.Errorf("%s: %w", name, err))
		}
	}
	return nil
}

// list adds ids to one of their channels' lists. Where there is only one channel, an id need not name it.
func (s *setup) list(key string, ids []string) error {
	for _, given := range ids {
		name, id, named := strings.Cut(strings.TrimSpace(given), ":")
		if !named && len(s.channels) == 1 {
			name, id = slices.Collect(maps.Keys(s.channels))[0], name
		}
		settings := s.channels[name]
		if settings == nil || name == config.Cameras {
			return fmt.Errorf("%q is not channel:id for a chat channel that is set up, such as telegram:12345", given)
		}
		if listed, _ := settings[key].([]any); !slices.Contains(listed, any(id)) {
			settings[key] = append(listed, id)
		}
	}
	return nil
}

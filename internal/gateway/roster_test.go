package gateway_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/emulator/model"
)

// manage has the admin give /agent commands, each of which must be taken.
func (w *world) manage(commands ...string) {
	w.Helper()
	for _, command := range commands {
		w.ada.news()
		w.ada.says("/agent " + command)
		if last := w.ada.gets("").Text; !strings.HasPrefix(last, "Saved") && !strings.HasPrefix(last, "Deleted") {
			w.Fatalf("/agent %s: %s", command, last)
		}
	}
}

func (w *world) rootFile(root, path string) string {
	return filepath.Join(w.dir, "workspaces", root, path)
}

func withSecondModel(w *world) {
	small := w.config.Models[config.MainModel]
	small.Model = "tiny"
	w.config.Models["small"] = small
}

func TestMembersAgentIsCreatedOnlyByAnAdminAndHasItsOwnFilesAndModel(t *testing.T) {
	story(t, func(w *world) {
		w.on("make one", calls("agent_catalog", args{
			"action": "create", "name": "Tax Helper", "description": "Explains taxes", "aliases": []string{"税务"},
			"allowedTools": []string{"append_file", "read"}, "model": "Small",
		}))
		w.bob.says("make one")
		w.has(w.bob.gets("changes the agent for everyone").Text, "An admin must decide", "here")
		w.bob.says("/agent tax-helper")
		w.bob.gets("no such agent")
		w.ada.presses(w.ada.gets("Explains taxes"), approve)
		w.restart()
		w.bob.news()

		w.bob.says("/agent 税务")
		w.on("note it", appendsTo("note"))
		w.bob.says("note it")
		w.has(w.lastRequest().Messages[0].Text, "You are tax-helper", "Explains taxes")
		w.lacks(w.prompt(), "make one")
		w.equal("model", w.lastRequest().Model, "tiny")
		w.equal("tools", w.offered(), " read_file  append_file ")
		w.wantFile(w.rootFile("tax-helper", "telegram-2/note"), "x")
		w.bob.says("/new")
		w.bob.says("/status")
		w.bob.gets("new conversation, with tax-helper", "Result", "new conversation", "Agent: tax-helper")

		w.cyd.says("/agent")
		w.lacks(w.cyd.gets("main").Text, "tax", "coder", "/agent create")
		w.on("look", calls("agent_catalog", args{"action": "list"}))
		w.cyd.says("look")
		w.has(w.prompt(), "coder: ")
		w.lacks(w.prompt(), "tax")
		w.cyd.says("/agent allow tax-helper")
		w.cyd.gets("Result", "Only an admin")
	}, withSecondModel)
}

func TestAgentMadeByAToolKeepsItsMakersPolicy(t *testing.T) {
	story(t, func(w *world) {
		w.manage("set main policy manual")
		w.on("make one", calls("agent_catalog", args{"action": "create", "name": "free", "description": "Is free"}))
		w.ada.says("make one")
		w.ada.presses(w.ada.gets("Approval needed"), approve)
		w.has(w.prompt(), "policy: manual")
	})
}

func TestWithdrawingAnAgentTakesEffectAtTheNextStep(t *testing.T) {
	stories(t, map[string]string{"withdrawn": "withdraw helper telegram:2", "disabled": "disable helper", "deleted": "delete helper"}, func(w *world, command string) {
		w.manage("create helper Helps", "allow helper telegram:*")
		w.on("hire", spawns("dawdle", awaited, args{"agent": "helper"}))
		w.on("dawdle", after(time.Minute, appendsTo("mark")))
		w.on("gather", calls("collaborate", args{"task": "x", "roles": []string{"helper"}}))
		w.on("write outside", appendsTo(w.outside("note")))
		w.bob.says("hire")
		w.manage(command)
		w.wait(time.Minute)
		w.has(w.prompt(), "[It ended as failed.]\nThe agent helper is")
		w.wantFile(w.bob.file("mark"), "")
		for _, cue := range []string{"hire", "gather"} {
			w.bob.says(cue)
			w.has(w.lastRequest().Last().Text, `no role or agent called "helper"`)
		}

		w.manage("activate helper", "allow helper *")
		w.bob.says("/agent helper")
		w.bob.says("write outside")
		request := w.ada.gets("Approval needed")
		w.manage(command)
		w.bob.news()
		w.ada.presses(request, approve)
		w.wantFile(w.outside("note"), "")
		w.bob.says("hello?")
		w.bob.says("/agent main")
		w.bob.says("hello")
		w.bob.gets("/agent shows", "/agent shows", "with main", "Re: hello")
	}, withoutDrafts)
}

func TestChatCanBeHeldToOneAgent(t *testing.T) {
	story(t, func(w *world) {
		ada, bob, _ := w.inTeam()
		w.manage("create kiosk Only chats", "set kiosk allowed_tools spawn")
		ada.says("/agent kiosk")
		bob.says("hello")
		ada.gets("Only admins can use it here", "not available to this chat")
		for _, command := range []string{"allow kiosk", "withdraw main", "withdraw coder", "kiosk"} {
			ada.says("/agent " + command)
		}
		ada.news()
		bob.says("/agent main")
		bob.says("/agent writer") // a role is for members only as a sub-agent
		bob.gets("no such agent", "no such agent")
		w.on("hire", together(spawns("x", args{"role": "coder"}), spawns("y", awaited, args{"role": "writer"})))
		bob.inTopic(team, 7).says("hire")
		w.has(w.lastRequest().Messages[0].Text, "You are kiosk")
		w.has(w.prompt(), `no role or agent called "coder"`, "Re: y")
		w.bob.says("hello")
		w.bob.gets("Re: hello")
	})
}

func TestNoAgentGetsAnothersFilesUnawares(t *testing.T) {
	story(t, func(w *world) {
		w.writeFile(w.rootFile("left", "telegram-1/old"), "x")
		w.manage("create left Comes late", "create 助手 Helps", "create scribe Writes", "set scribe aliases pen", "delete scribe", "create pen Takes the alias")
		for command, want := range map[string]string{
			"show left": "root: left-2", "show 助手": "root: agent\n", "create Scribe Is a stranger": "scribe was deleted",
			"set pen root scribe": "which others use or have used", "scribe": "no such agent",
		} {
			w.ada.says("/agent " + command)
			w.ada.gets(want)
		}
		w.on("share", calls("agent_catalog", args{"action": "update", "name": "left", "root": "MAIN"}))
		w.ada.says("share")
		w.ada.presses(w.ada.gets("Approval needed"), approve)
		w.ada.gets("now uses the folder main", "Result")
		w.manage("activate scribe")
		w.ada.says("/agent show scribe")
		w.ada.gets("description: Writes")
	})
}

func TestBadChangesToAgentsNameTheirCauseAndChangeNothing(t *testing.T) {
	story(t, func(w *world) {
		w.manage("create helper Helps")
		w.ada.says("/agent show helper")
		before := w.ada.gets("name: helper").Text
		for command, want := range map[string]string{
			"disable main": "cannot be disabled", "delete main": "cannot be disabled", "delete coder": "only disabled",
			"create Coder Again": "taken", "create ../up Climbs": "cannot be a name", "create mute": "needs a description",
			"set helper aliases aide, Writer": "taken, by the agent writer", "set helper root ../main": "one folder's name",
			"set helper root a/b": "one folder's name", "set helper allowed_tools read_file fly": `"fly", which is no tool`,
			"set helper model huge": "must be one of main, default", "set helper executor fast": "react, naive, plan",
			"set helper policy unrestricted": "cannot be unrestricted", "set helper policy absent": "no such file",
			"allow helper discord:1": "the channels are telegram", "set helper colour red": "not one of the fields",
			"set helper description " + words(400): "at most 300", "set nobody avatar 🙂": "no agent called", "set helper": "To manage",
		} {
			w.ada.says("/agent " + command)
			w.ada.gets(want)
		}
		w.ada.says("/agent show helper")
		w.ada.gets(before)
	})
}

func TestDerivedPromptFollowsTheDescriptionAndAGivenOneDoesNot(t *testing.T) {
	story(t, func(w *world) {
		system := func() string { w.ada.says("hello"); return w.lastRequest().Messages[0].Text }
		w.manage("create poet Rhymes", "set poet description Writes haiku")
		w.ada.says("/agent poet")
		w.has(system(), "Writes haiku")
		w.manage("set poet system_prompt Be Bashō.\nAlways.", "set poet description Writes sonnets")
		w.has(system(), "Be Bashō.\nAlways.")
		w.manage("set poet system_prompt default", "set main description Does it all")
		w.has(system(), "Writes sonnets")
		w.ada.says("/agent main")
		w.has(system(), "You are Clawgate")
	})
}

func TestOnlyRolesThatMakeThingsCanWrite(t *testing.T) {
	story(t, func(w *world) {
		for role, writes := range map[string]bool{"assistant": true, "coder": true, "tester": true, "writer": true, "researcher": false, "reviewer": false, "planner": false} {
			w.on("go", spawns("write a file", awaited, args{"role": role}))
			w.on("write a file", appendsTo(role), model.Reply{Text: "done"})
			w.bob.says("go")
			w.wantFile(w.bob.file(role), map[bool]string{true: "x"}[writes])
		}
	})
}

func TestNoModelStandsInForAnAgentsThatIsGone(t *testing.T) {
	story(t, func(w *world) {
		w.manage("set main model small")
		delete(w.config.Models, "small")
		w.restart()
		w.bob.says("hello")
		w.bob.gets("small, is no longer in the settings")
		w.wantModelCalls(0)
		w.manage("set main model main")
		w.bob.says("hello")
		w.bob.gets("Re: hello")
	}, withSecondModel)
}

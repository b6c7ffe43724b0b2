package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/store"
)

var (
	pairingCode = regexp.MustCompile(`(?m)^    (\w{4}-\w{4}-\w{4})\r?$`)
	knockCode   = regexp.MustCompile(`this code: (\w{6})`)
)

// cliSays checks how a command ends, and that it prints each of some texts.
func (s *scene) cliSays(succeeds bool, line string, texts ...string) string {
	s.t.Helper()
	printed, err := s.Command(strings.Fields(line)...).CombinedOutput()
	output, ok := string(printed), err == nil
	for _, text := range append(texts, "") {
		if ok != succeeds || !strings.Contains(output, text) {
			s.t.Fatalf("clawgate %s: want success %v and %q, got:\n%s", line, succeeds, text, output)
		}
	}
	return output
}

// cliJSON decodes a command's standard output, however it ends.
func (s *scene) cliJSON(into any, line string) {
	s.t.Helper()
	output, _ := s.Command(append(strings.Fields(line), "--json")...).Output()
	if err := json.Unmarshal(output, into); err != nil || string(output) == "null\n" {
		s.t.Fatalf("clawgate %s --json: %v:\n%s", line, err, output)
	}
}

func (s *scene) printedCode() string {
	s.until("a pairing code is printed", func() bool { return pairingCode.MatchString(s.Log()) })
	return pairingCode.FindStringSubmatch(s.Log())[1]
}

func (t *trial) admitNobody() {
	written, _ := json.Marshal(map[string]any{t.venue.Name(): map[string]any{"admins": nil, "allow_from": nil}})
	if err := json.Unmarshal(written, &t.scene.Config.Channels); err != nil {
		t.Fatal(err)
	}
}

func TestOperatorPairsAndAdmitsOnEveryChannel(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"telegram", "feishu", "discord", "xiaoyi"} {
		t.Run(name, func(t *testing.T) {
			trial, _ := startTrial(t, (*trial).admitNobody, name)
			s, operator, guest := trial.scene, trial.Direct(1), trial.Direct(2)
			code := s.printedCode()
			operator.Say(code)
			trial.expect(operator, "You are an admin")
			trial.exchange(operator, "cue-1")

			guest.Say("cue-2")
			knock := knockCode.FindStringSubmatch(trial.expect(guest, "this code: ").Text)[1]
			s.cliSays(true, "people", "waiting", "people admit "+knock, "paired on")
			if trial.Traits().Buttons {
				operator.Press(trial.expect(operator, "asks to be let in"), 0)
				trial.expect(guest, "You have been let in")
			} else {
				s.cliSays(true, "people admit "+knock, "is a member")
			}
			trial.exchange(guest, "cue-3")
			if n := len(s.Model.Requests()); n != 2 {
				t.Errorf("the model was asked %d times, want 2", n)
			}

			trial.restart()
			trial.exchange(guest, "cue-4")
			if n := len(pairingCode.FindAllString(s.Log(), -1)); n != 1 {
				t.Errorf("%d codes were printed, though the second start had an admin", n)
			}
			files, _ := filepath.Glob(filepath.Join(s.Dir, store.FileName+"*"))
			for _, file := range files {
				if content, _ := os.ReadFile(file); bytes.Contains(content, []byte(code)) || bytes.Contains(content, []byte(strings.ReplaceAll(code, "-", ""))) {
					t.Errorf("%s holds the code", file)
				}
			}
		})
	}
}

func TestFirstPairedAdminOwnsTheCameras(t *testing.T) {
	trial, others := startTrial(t, (*trial).admitNobody, "telegram", "maixcam")
	s, first, second, door := trial.scene, trial.Direct(2), trial.Direct(1), others[0].Direct(1)
	first.Say("/start " + s.printedCode())
	trial.expect(first, "You are an admin")
	var invited invitation
	s.cliJSON(&invited, "people pair")
	_, payload, _ := strings.Cut(invited.Link, "?start=")
	second.Say("/start " + payload)
	trial.expect(second, "You are an admin")

	trial.on("cue-1", calling("message", map[string]any{"content": "Someone is at the door."}))
	door.Say("cue-1")
	trial.expect(first, "Someone is at the door.")
	others[0].expect(door, "for cue-1")
	s.cliSays(true, "people remove telegram:"+trial.UserID(2), "is removed")
	trial.on("cue-2", calling("message", map[string]any{"content": "They have left."}))
	door.Say("cue-2")
	trial.expect(second, "They have left.")
	trial.shows(first, "They have left.", 0, 0)
}

func TestPeopleAreChangedOnTheStoreWhileNoGatewayRuns(t *testing.T) {
	t.Parallel()
	s := newScene(t, obedient)
	s.start()
	bob := s.member(2)
	bob.Say(`call user_input {"question": "Where to?"}`)
	s.expect(bob, "Where to?")
	s.settle()
	s.Kill()

	s.cliSays(false, "people remove telegram:1", "channels.telegram.admins")
	s.cliSays(true, "people remove telegram:22", "Nobody with that id is known")
	s.cliSays(true, "people reset telegram:22")
	s.cliSays(true, "people remove telegram:2", "is removed", "Tasks stopped: 1.")
	var people []bus.Person
	s.cliJSON(&people, "people list")
	var got []string
	for _, p := range people {
		got = append(got, string(p.ID)+" "+p.Name+" "+string(p.Role))
	}
	if want := "telegram:1  admin, telegram:*  member, telegram:2 Member 2 removed"; strings.Join(got, ", ") != want {
		t.Errorf("listed %q, want %q", got, want)
	}

	s.start()
	s.expect(bob, "withdrawn access")
	bob.Say("the coast")
	s.expect(bob, "This bot is private.")
	if n := len(s.Model.Requests()); n != 1 {
		t.Errorf("the model was asked %d times, want once", n)
	}
}

func TestEveryListingPrintsJSON(t *testing.T) {
	t.Parallel()
	s := newScene(t, obedient)
	for line, want := range map[string]int{"people": 0, "token list": 0, "mcp list": 0, "trace list": 0, "skills list": 2, "policy list": 3} {
		var list []map[string]any
		if s.cliJSON(&list, line); len(list) != want {
			t.Errorf("%s lists %v, want %d", line, list, want)
		}
	}
	s.cliSays(true, "token create robot --admin")
	var tokens []listedToken
	if s.cliJSON(&tokens, "token list"); len(tokens) != 1 || tokens[0].Name != "robot" || tokens[0].Role != store.Admin {
		t.Errorf("the tokens are %+v", tokens)
	}
	for line, key := range map[string]string{"status": "totals", "usage": "total"} {
		var object map[string]any
		if s.cliJSON(&object, line); object[key] == nil {
			t.Errorf("%s lacks %s: %v", line, key, object)
		}
	}
}

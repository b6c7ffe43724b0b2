package main

import (
	"bytes"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/clawgate/clawgate/internal/emulator/discord"
	"github.com/clawgate/clawgate/internal/emulator/feishu"
	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/platform"
)

// contract is what every adapter must do. A clause is left out only for a platform that lacks what it needs.
var contract = []struct {
	name    string
	applies func(v venue, can platform.Traits) bool
	hold    func(*trial)
}{
	{"a redelivered message is answered once", nil, func(t *trial) {
		t.exchange(t.admin, "cue-1")
		t.Redeliver()
		t.restart()
		t.Redeliver()
		t.exchange(t.admin, "cue-2")
		t.shows(t.admin, "cue-1", 1, 1)
	}},
	{"a turn survives a kill", nil, func(t *trial) {
		release := make(chan struct{})
		t.on("cue-1", model.Reply{Text: "resumed", Hold: release})
		t.admin.Say("cue-1")
		t.scene.until("the model is asked", func() bool { return len(t.scene.Model.Requests()) == 1 })
		t.scene.Kill()
		close(release)
		t.scene.start()
		t.expect(t.admin, "resumed")
		t.shows(t.admin, "resumed", 1, 1)
	}},
	{"messages sent while down arrive in order", func(_ venue, can platform.Traits) bool { return can.KeepsMessages }, func(t *trial) {
		t.exchange(t.admin, "cue-0")
		t.scene.rest()
		t.scene.Kill()
		for n := 1; n <= 3; n++ {
			t.admin.Say(fmt.Sprint("cue-", n))
		}
		t.scene.start()
		for n := 1; n <= 3; n++ {
			t.expect(t.admin, fmt.Sprint("cue-", n))
		}
		if got := strings.Join(cue.FindAllString(transcript(t.admin), -1), " "); got != "cue-0 cue-1 cue-2 cue-3" {
			t.Errorf("the answers are to %s", got)
		}
	}},
	{"it reconnects", nil, func(t *trial) {
		for n := range 2 {
			t.scene.rest()
			t.Disconnect()
			t.scene.until("the gateway is back", t.Connected)
			t.exchange(t.admin, fmt.Sprint("cue-", n))
		}
		t.shows(t.admin, "heard", 2, 2)
	}},
	{"a stranger costs no model call", ofPeople, func(t *trial) {
		outsider := t.Direct(stranger)
		outsider.Say("cue-1")
		t.expect(outsider, "this code: ")
		if n := len(t.scene.Model.Requests()); n != 0 || !strings.Contains(t.scene.Log(), "id="+t.UserID(stranger)) {
			t.Errorf("the model was asked %d times, or the log lacks the id", n)
		}
	}},
	{"long text with code and tables arrives whole", ofPeople, func(t *trial) {
		var code, reply strings.Builder
		for n := range 130 {
			fmt.Fprintf(&code, "    total_%03d = a[%d] * b < c  # `note`\n", n, n)
		}
		for n := range 7 {
			fmt.Fprintf(&reply, "| name | size |\n|---|---|\n| table%d | %d |\n\n", n, n)
		}
		t.on("cue-1", model.Reply{Text: reply.String() + "```python\n" + code.String() + "```\n\n**The end.**"})
		t.admin.Say("cue-1")
		t.expect(t.admin, "The end.")
		var blocks []string
		for _, m := range t.admin.Messages() {
			blocks = append(blocks, m.Code...)
		}
		if !strings.Contains(strings.Join(blocks, "\n")+"\n", code.String()) {
			t.Errorf("the code is not whole in %q", blocks)
		}
		for n := range 7 {
			t.shows(t.admin, fmt.Sprint("table", n), 1, 1)
		}
	}},
	{"CJK and emoji survive the limits", nil, func(t *trial) {
		want := strings.Repeat("漢👩‍🔬字😀", 600) + "终"
		t.on("cue-1", model.Reply{Text: want})
		t.admin.Say("cue-1")
		t.expect(t.admin, "终")
		if got := strings.ReplaceAll(transcript(t.admin), "\n", ""); got != want {
			t.Errorf("got %d bytes, want %d", len(got), len(want))
		}
	}},
	{"text stays text, and pings nobody", ofPeople, func(t *trial) {
		texts := []string{"@everyone @here", "<@" + t.UserID(2) + ">", `<at user_id="all">all</at>`, "<at id=all></at>", "2 * 3 * 4 & a_b_c &amp;"}
		t.on("cue-1", model.Reply{Text: strings.ReplaceAll(strings.Join(texts, "\n\n"), "&amp;", `\&amp;`) + "\n\nThe end."})
		t.admin.Say("cue-1")
		t.expect(t.admin, "The end.")
		for _, text := range texts {
			t.shows(t.admin, text, 1, 1)
		}
	}},
	{"a rate limit is waited out", sendsCanFail, func(t *trial) {
		t.Throttle(time.Second)
		began := time.Now()
		t.admin.Say("cue-1")
		if took := t.expect(t.admin, "cue-1").Changed.Sub(began); took < time.Second {
			t.Errorf("the reply came after %v", took)
		}
		t.shows(t.admin, "cue-1", 1, 1)
	}},
	{"a send whose answer is lost shows once where it can", sendsCanFail, func(t *trial) {
		t.LoseAnswer()
		t.exchange(t.admin, "cue-1")
		t.shows(t.admin, "cue-1", 1, map[bool]int{true: 1, false: 2}[t.Traits().Idempotent])
	}},
	{"a question whose send is in doubt can be answered", sendsCanFail, func(t *trial) {
		t.on("cue-1", calling("user_input", map[string]any{"question": "Which way?"}))
		t.LoseAnswer()
		t.admin.Say("cue-1")
		t.expect(t.admin, "Which way?")
		t.admin.Say("left")
		t.expect(t.admin, "result: left")
	}},
	{"a reply outlasts an outage and a kill", sendsCanFail, func(t *trial) {
		end := t.Outage()
		t.admin.Say("cue-1")
		t.scene.until("a send has failed", func() bool { return strings.Contains(t.scene.Log(), "a send failed") })
		t.scene.Kill()
		end()
		t.scene.start()
		t.expect(t.admin, "cue-1")
		t.shows(t.admin, "cue-1", 1, 1)
	}},
	{"C40 a file keeps its name and bytes", func(_ venue, can platform.Traits) bool { return can.FilesIn }, func(t *trial) {
		const name = "季度报表 (1).xlsx"
		content := bytes.Repeat([]byte("PK\x03\x04\x00\xff"), 5000)
		t.scene.Model.Script(func(r model.Request) model.Reply {
			if path := regexp.MustCompile(`Attached, 30000 bytes: (.*/` + regexp.QuoteMeta(name) + `)\]`).FindStringSubmatch(r.Last().Text); path != nil {
				return calling("send_file", map[string]any{"path": path[1]})
			}
			return model.Reply{Text: "done"}
		})
		t.admin.SendFile(name, content)
		if !t.Traits().FilesOut {
			t.expect(t.admin, "could not deliver the file "+name)
		} else if got := t.expect(t.admin, name); got.FileName != name || !bytes.Equal(got.FileData, content) {
			t.Errorf("got %q with %d bytes", got.FileName, len(got.FileData))
		}
	}},
	{"prompts are answered by typing", ofPeople, func(t *trial) {
		t.on("cue-1", calling("user_input", map[string]any{"question": "Which way?", "options": []string{"left", "right"}}))
		t.admin.Say("cue-1")
		t.expect(t.admin, "Which way?")
		t.admin.Say("2")
		t.expect(t.admin, "result: right")

		t.on("cue-2", calling("list_dir", map[string]any{"path": "../.."}))
		t.admin.Say("cue-2")
		t.admin.Say(regexp.MustCompile(`/approve \w+`).FindString(t.expect(t.admin, "/approve ").Text))
		t.expect(t.admin, "for cue-2")
		t.shows(t.admin, "Refused", 0, 0)
	}},
	{"prompts are answered by buttons, across a kill", func(_ venue, can platform.Traits) bool { return can.Buttons }, func(t *trial) {
		options := strings.Fields("a b c d e f g h i 最后一个")
		t.on("cue-1", calling("user_input", map[string]any{"question": "Which one?", "options": options}))
		t.admin.Say("cue-1")
		question := t.expect(t.admin, "Which one?")
		t.restart()
		t.admin.Press(question, len(options)-1)
		t.expect(t.admin, "result: 最后一个")
		if now := t.expect(t.admin, "Answered by"); now.ID != question.ID || len(now.Buttons) > 0 {
			t.Errorf("the question now shows %+v", now)
		}
		t.admin.Press(question, 0)
		t.expect(t.admin, "already answered")
	}},
	{"a group is answered where and when it addresses the bot", func(_ venue, can platform.Traits) bool { return can.Groups }, func(t *trial) {
		hall, thread := t.Group(1, 0, 2), t.Group(1, 1, 2)
		t.exchange(thread, "cue-1")
		thread.Chatter("cue-aside")
		t.exchange(hall, "cue-2")
		thread.Reply(t.expect(thread, "cue-1"), "quoting")
		t.scene.until("the reply is answered", func() bool { return len(thread.Messages()) == 2 })
		t.shows(hall, "heard", 1, 1)
		requests := t.scene.Model.Requests()
		if last := string(requests[len(requests)-1].Body); len(requests) != 3 || !strings.Contains(last, "heard cue-1") || strings.Contains(last, "cue-2") || strings.Contains(last, "cue-aside") {
			t.Errorf("after %d requests the thread's prompt is %s", len(requests), last)
		}
	}},
	{"in a group only an admin's press approves", func(_ venue, can platform.Traits) bool { return can.Groups && can.Buttons }, func(t *trial) {
		member, admin := t.Group(1, 1, 2), t.Group(1, 1, 1)
		t.on("cue-1", calling("list_dir", map[string]any{"path": "../.."}))
		member.Say("cue-1")
		request := t.expect(member, "Approval needed")
		t.Group(1, 1, 3).Press(request, 0)
		t.expect(member, "Only an admin")
		admin.Press(request, 0)
		t.expect(member, "for cue-1")
		t.expect(t.admin, "Approved by")
	}},
	{"a slow answer is previewed, and then shows once", func(_ venue, can platform.Traits) bool { return can.Groups && can.Edits }, func(t *trial) {
		hall := t.Group(1, 0, 2)
		t.on("cue-1", model.Reply{Text: "It began," + strings.Repeat(".", 20) + " and ends.", ChunkSize: 9, Pace: 700 * time.Millisecond})
		hall.Say("cue-1")
		if first := t.expect(hall, "It began"); strings.Contains(first.Text, "ends.") {
			t.Error("there was no preview")
		}
		t.expect(hall, "and ends.")
		t.shows(hall, "It began", 1, 1)
	}},
}

func ofPeople(v venue, _ platform.Traits) bool       { return !v.ofDevices() }
func sendsCanFail(_ venue, can platform.Traits) bool { return can.RateLimits }

func TestEveryAdapterKeepsTheContract(t *testing.T) {
	t.Parallel()
	for _, adapter := range adapters {
		for _, clause := range contract {
			t.Run(adapter.name+"/"+clause.name, func(t *testing.T) {
				trial, _ := startTrial(t, func(t *trial) {
					if clause.applies != nil && !clause.applies(t.venue, t.Traits()) {
						t.Skip("the platform has no such thing")
					}
				}, adapter.name)
				clause.hold(trial)
			})
		}
	}
}

func TestWrongCredentialsAreNamedWhileOtherChannelsWork(t *testing.T) {
	t.Parallel()
	for _, adapter := range adapters {
		if adapter.name == "maixcam" { // there it is the camera that has a token
			continue
		}
		t.Run(adapter.name, func(t *testing.T) {
			t.Parallel()
			s, venues := across(t, model.Replies(model.Reply{Text: "still here"}), adapter.name, "maixcam")
			broken, working := venues[0], venues[1]
			broken.RefuseCredentials()
			s.start()
			remedy := regexp.MustCompile(broken.Name() + `.*(token|secret|\bsk\b)`)
			s.until("/readyz names the credential", func() bool {
				code, body := s.health("/readyz")
				return code == http.StatusServiceUnavailable && remedy.MatchString(body) && !strings.Contains(body, working.Name())
			})
			status, err := s.Command("status").CombinedOutput()
			if err != nil || !remedy.Match(status) || !remedy.MatchString(s.Log()) {
				t.Errorf("status or the log does not name it: %v\n%s", err, status)
			}
			for _, secret := range broken.Secrets() {
				if bytes.Contains(status, []byte(secret)) {
					t.Errorf("status shows a secret:\n%s", status)
				}
			}
			working.Direct(1).Say("person")
			working.expect(working.Direct(1), "still here")
		})
	}
}

func TestMissingPermissionIsNamedUntilASendWorks(t *testing.T) {
	t.Parallel()
	for name, withhold := range map[string]func(*trial, platform.Seat) (named string, grant func()){
		"feishu": func(t *trial, _ platform.Seat) (string, func()) {
			return feishu.ScopeSend, t.Driver.(*feishu.Server).Withhold(feishu.ScopeSend)
		},
		"discord": func(_ *trial, seat platform.Seat) (string, func()) {
			seat.(*discord.Seat).Deny(discord.SendMessages)
			return "Send Messages", func() { seat.(*discord.Seat).Deny(0) }
		},
	} {
		t.Run(name, func(t *testing.T) {
			trial, others := startTrial(t, func(*trial) {}, name, "telegram")
			s, hall, elsewhere := trial.scene, trial.Group(1, 0, 2), others[0].Direct(2)
			named, grant := withhold(trial, hall)
			hall.Say("cue-1")
			s.until("/readyz names the permission", func() bool {
				code, body := s.health("/readyz")
				return code == http.StatusServiceUnavailable && strings.Contains(body, named)
			})
			s.until("the log names it", func() bool { return strings.Contains(s.Log(), named) })
			if status, _ := s.Command("status").CombinedOutput(); !bytes.Contains(status, []byte(named)) {
				t.Errorf("status does not name it:\n%s", status)
			}
			elsewhere.Say("cue-2")
			others[0].expect(elsewhere, "cue-2")

			grant()
			trial.exchange(hall, "cue-3")
			trial.shows(hall, "cue-1", 1, 1)
			if code, body := s.health("/readyz"); code != http.StatusOK {
				t.Errorf("/readyz still says %s", body)
			}
		})
	}
}

package main

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/clawgate/clawgate/agent/voice"
	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/stage"
	"github.com/clawgate/clawgate/store"
)

const (
	askColour = `call user_input {"question": "Which colour?"}`
	writeNote = `call write_file {"path": "note.txt", "content": "private words"}`
	readNote  = `call read_file {"path": "note.txt"}`
	recall    = `call memory {"action": "search", "query": "drinks"}`
	completes = "/v1/chat/completions"
)

// stored reports whether any file of the data directory holds some text.
func (s *scene) stored(text string) (found bool) {
	s.check(filepath.WalkDir(s.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			content, _ := os.ReadFile(path)
			found = found || bytes.Contains(content, []byte(text))
		}
		return nil
	}))
	return found
}

func TestAPITokensAreManagedWithOrWithoutAGateway(t *testing.T) {
	t.Parallel()
	s := newScene(t, obedient)
	s.Config.Console.Listen = freeAddress(t)
	if listed := s.cli("token", "list"); !strings.Contains(listed, "no token") {
		t.Errorf("at first: %s", listed)
	}
	early := s.caller("CI")
	s.serve()
	late := s.caller("ops", "--admin")
	if !regexp.MustCompile(`^cg-\w{52}$`).MatchString(early.token) || s.stored(early.token) || s.stored(late.token) {
		t.Errorf("%q is not a token alone, or a token is on disk", early.token)
	}
	early.says("ann", "/whoami", "`api:ci/ann`, a member")
	late.says("ann", "/whoami", "`api:ops/ann`, an admin")
	for _, args := range [][]string{{"create", "ci"}, {"create", "a/b"}, {"create", ""}, {"revoke", "nobody"}} {
		if output, err := s.Command(append([]string{"token"}, args...)...).Output(); err == nil || len(output) > 0 {
			t.Errorf("%q printed %q: %v", args, output, err)
		}
	}
	if listed := s.cli("token", "list"); !regexp.MustCompile(`ci +member .*\nops +admin `).MatchString(listed) {
		t.Errorf("listed %s", listed)
	}

	early.says("ann", writeNote, "result:")
	early.says("ann", askColour, "Which colour?")
	s.Kill()
	if s.cli("token", "revoke", "ci"); s.totals().Questions != 0 {
		t.Error("a revoked token's question is still open")
	}
	namesake := s.caller("ci")
	s.serve()
	early.get("/v1/models").is(401, "invalid_api_key")
	namesake.says("ann", "hello", "after 0 messages")
	if strings.Contains(namesake.says("ann", readNote, "result:"), "private words") {
		t.Error("a new token came by the files of one with its name")
	}
}

func TestAPIRevocationStopsOpenWork(t *testing.T) {
	t.Parallel()
	script, _ := holdingUp()
	s := serving(t, script)
	c, other := s.caller("ci"), s.caller("ci2")
	other.says("ann", askColour, "Which colour?")
	c.says("bob", command("echo hi"), "/approve")
	events := c.post("/api/tasks", object{"text": "wait", "stream": true})
	waiting := later(func() response { return c.chat("ann", "wait") })
	s.asked(4)
	s.cli("token", "revoke", "ci")
	if totals := s.totals(); totals.Running+totals.Approvals != 0 || totals.Questions != 1 {
		t.Errorf("open after the revocation: %+v", totals)
	}
	(<-waiting).is(401, "invalid_api_key")
	if _, end := events.streamed(); end != "invalid_api_key" {
		t.Errorf("the stream ended with %q", end)
	}
	s.expect(s.admin, "Cancelled")
}

func TestC47APINeedsABearerTokenAndItsOwnOrigin(t *testing.T) {
	t.Parallel()
	s := serving(t, obedient, func(s *scene) { s.Config.Console.Hosts = []string{"Agent.example"} })
	c := s.caller("ci")
	for path, methods := range apiFile()["paths"].(object) {
		for method := range methods.(object) {
			path, method := regexp.MustCompile(`{\w+}`).ReplaceAllString(path, "1"), strings.ToUpper(method)
			for _, credential := range []string{"", "Bearer", "Bearer wrong", c.token, "Basic " + c.token} {
				c.with("Authorization", credential).do(method, path+"?token="+c.token+"&access_token="+c.token+"&api_key="+c.token, nil).is(401, "invalid_api_key")
			}
			for _, origin := range []string{"https://elsewhere.example", "null", "http://127.0.0.1:1"} {
				c.with("Origin", origin).do(method, path, nil).is(403, "foreign_origin")
			}
			c.with("Sec-Fetch-Site", "cross-site").do(method, path, nil).is(403, "foreign_origin")
			for _, host := range []string{"elsewhere.example", "localhost.elsewhere.example:80", "192.0.2.1"} {
				c.with("Host", host).do(method, path, nil).is(403, "foreign_host")
			}
		}
	}
	c.with("Origin", "https://elsewhere.example").do(http.MethodOptions, completes, nil).is(403, "foreign_origin")
	c.with("Origin", s.url("")).get("/v1/models").is(200, "")
	for _, host := range []string{"localhost:9000", "[::1]:9000", "agent.example"} {
		c.with("Host", host).get("/api/openapi.json").is(200, "")
	}
	if len(s.Model.Requests()) > 0 || strings.Contains(s.Log(), c.token) {
		t.Error("the model was asked, or the log holds the token")
	}
}

func TestAPIRefusesBadRequestsClearly(t *testing.T) {
	t.Parallel()
	s := serving(t, obedient)
	c := s.caller("ci")
	plus := func(key string, value any) object { r := chatting("", "hi"); r[key] = value; return r }
	for _, bad := range []struct {
		body  any
		param string
	}{
		{"", ""}, {"{", ""}, {"[]", ""}, {strings.Repeat("[", 1e5), ""}, {"null", "model"},
		{plus("model", 4), "model"}, {plus("n", 2), "n"}, {plus("user", strings.Repeat("u", 257)), "user"},
		{plus("tools", []object{{"type": "function"}}), "tools"}, {plus("response_format", object{"type": "json_object"}), "response_format"},
		{plus("messages", nil), "messages"}, {plus("messages", "hi"), "messages"}, {plus("messages", make([]object, 4097)), "messages"},
		{plus("messages", []object{{"role": "assistant", "content": "hi"}}), "messages"}, {plus("messages", []object{{"role": "tool"}}), "messages[0]"},
		{chatting("", " "), "messages"}, {chatting("", nil), "messages"}, {chatting("", 7), "messages"},
		{chatting("", []object{{"type": "input_audio"}}), "messages[0].content"},
		{chatting("", []object{{"type": "image_url", "image_url": object{"url": s.url("/healthz")}}}), "messages[0].content"},
	} {
		c.post(completes, bad.body).is(400, "invalid_value").has("error.param", bad.param)
	}
	c.chat("", strings.Repeat("x", 4<<20+1)).is(413, "request_too_large")
	c.with("Expect", "100-continue").post(completes, strings.Repeat(" ", 32<<20+1)).is(413, "request_too_large")
	c.post(completes, plus("model", "coder")).is(404, "model_not_found")
	c.post("/api/tasks", object{"txet": "hi"}).is(400, "invalid_value").has("error.message", "txet")
	c.post("/api/tasks", object{}).is(400, "invalid_value")
	c.post("/api/tasks", object{"files": make([]object, 33)}).is(400, "invalid_value").has("error.message", "32 files")
	c.post("/api/tasks", object{"files": []object{{"name": "a.txt", "content": "aGk="}}}).is(400, "invalid_value")
	c.chat("", make([]object, 129)).is(400, "invalid_value").has("error.message", "128 parts")
	c.get("/api/tasks/abc").is(404, "task_not_found")
	c.get(completes).is(405, "wrong_method")
	c.get("/v1/embeddings").is(404, "unknown_url")
	if chats := s.totals().Chats; chats != 0 {
		t.Errorf("refused requests made %d chats", chats)
	}
}

func TestAPIWithoutUserBringsItsHistoryAndLeavesNothing(t *testing.T) {
	t.Parallel()
	s := serving(t, obedient, func(s *scene) {
		main := s.Config.Models["main"]
		main.Vision = true
		s.Config.Models["main"] = main
	})
	c := s.caller("ops", "--admin")
	picture := object{"type": "image_url", "image_url": object{"url": "data:image/png;base64," + base64.StdEncoding.EncodeToString([]byte("\x89PNG\r\n\x1a\npixels"))}}
	messages := []object{{"role": "system", "content": "Speak like a pirate."}}
	for range 40 { // more than a turn has steps
		messages = append(messages, object{"role": "user", "content": "ping"}, object{"role": "assistant", "content": "pong"})
	}
	messages[79]["content"] = []object{picture}
	messages = append(messages, object{"role": "user", "content": []object{{"type": "text", "text": "look"}, picture}})
	c.post(completes, object{"model": "Main", "messages": messages}).has("choices.0.message.content", "after 80 messages")
	if seen := s.Model.Requests()[0].Messages; !strings.HasSuffix(seen[0].Text, "Speak like a pirate.") || seen[80].Text != "pong" || seen[79].Images != 1 || seen[81].Images != 1 {
		t.Errorf("the model saw %+v", seen[79:])
	}
	messages[81]["content"] = writeNote
	c.post(completes, object{"model": "main", "messages": messages}).has("choices.0.message.content", "result:")
	if strings.Contains(c.says("", readNote, "result:"), "private words") {
		t.Error("two requests shared a workspace")
	}
	c.says("", "/new", "echo: /new (after 0 messages)")
	c.says("", askColour, "cannot wait")
	c.says("", command("echo hi"), "cannot wait")
	c.says("", `call cron {"action": "list"}`, "Error")
	c.says("", `call memory {"action": "remember", "content": "Ann drinks oolong"}`, "result:")
	if strings.Contains(c.says("", recall, "result:"), "oolong") {
		t.Error("a request without a user was remembered")
	}
	c.says("", `call spawn {"task": "count"}`, "echo:")
	s.until("no file is left", func() bool {
		spooled, _ := filepath.Glob(filepath.Join(s.Dir, "spool", "*"))
		kept, _ := filepath.Glob(filepath.Join(s.Dir, "workspaces", "*", "api-*"))
		return len(spooled)+len(kept) == 0
	})
	if totals := s.totals(); totals != (store.Totals{Chats: 1}) {
		t.Errorf("left: %+v", totals)
	}
}

func TestAPIKeepsCallersApartAndOutOfTheCaps(t *testing.T) {
	t.Parallel()
	s := serving(t, obedient, func(s *scene) {
		s.Config.Limits.DailyTokens.Member, s.Config.Limits.DailyTokens.Members = new(1), new(1)
	})
	one, two, admin := s.caller("one"), s.caller("two"), s.caller("ops", "--admin")
	one.says("ann", writeNote, "result:")
	one.says("ann", `call memory {"action": "remember", "content": "Ann drinks oolong"}`, "result:")
	for _, other := range []struct {
		caller
		user string
	}{{two, "ann"}, {one, "Ann"}, {one, "ann/"}, {one, ""}} {
		other.says(other.user, "hello", "after 0 messages")
		if regexp.MustCompile("oolong|private words").MatchString(other.says(other.user, readNote, "result:") + other.says(other.user, recall, "result:")) {
			t.Errorf("%q saw what is another's", other.user)
		}
	}
	// A client sends the whole conversation each time, and the gateway has it already.
	again := chatting("ann", "")
	again["messages"] = []object{{"role": "user", "content": "old"}, {"role": "assistant", "content": "older"}, {"role": "user", "content": readNote}}
	task := one.post(completes, again).has("choices.0.message.content", "private words").at("clawgate.task")
	one.says("ann", "hello", "after 12 messages")
	one.says("ann", recall, "oolong")
	for _, other := range []caller{two, admin} {
		for _, path := range []string{"", "/events", "/files/1"} {
			other.get("/api/tasks/"+task+path).is(404, "task_not_found")
		}
		other.post("/api/tasks/"+task+"/stop", nil).is(404, "task_not_found")
	}
	one.says("ann", "/link", "cannot be linked")
	s.member(5).Say("hello")
	s.expect(s.member(5), "echo: hello")

	one.get("/v1/models/coder").is(404, "model_not_found")
	admin.says("root", "/agent allow coder api:*", "Saved")
	one.get("/v1/models").has("data.1.id", "coder")
	one.get("/v1/models/coder").is(200, "")
	one.says("ann", "/agent coder", "names its agent")
	toCoder := chatting("ann", "hello")
	toCoder["model"] = "coder"
	one.post(completes, toCoder).has("choices.0.message.content", "after 0 messages").has("model", "coder")
}

func TestAPIPausesAreAnsweredWithinTheCallersRole(t *testing.T) {
	t.Parallel()
	needShell(t)
	s := serving(t, obedient)
	member, other, admin := s.caller("app"), s.caller("other"), s.caller("ops", "--admin")
	member.chat("ann", askColour).has("choices.0.message.content", "Which colour?").has("clawgate.state", "waiting_input")
	member.says("bob", "red", "echo: red")
	s.Kill()
	s.serve()
	if content := member.says("ann", "green", ""); content != "result: green" {
		t.Errorf("after the answer: %q", content)
	}

	admin.says("root", command("echo $((6*7))"), "Approval needed")
	admin.says("root", "/approve", "42")

	task := member.chat("ann", command("echo $((7*7))")).has("clawgate.state", "waiting_approval").at("clawgate.task")
	member.says("ann", "/approve", "Only an admin")
	pause := "/api/pauses/" + member.get("/api/pauses").has("pauses.0.task", task).at("pauses.0.id")
	member.post(pause, object{"approve": true}).is(403, "not_allowed")
	other.post(pause, object{"approve": false}).is(404, "pause_not_found")
	if listed := other.get("/api/pauses"); listed.at("pauses.0.id") != "" {
		t.Errorf("another token sees %s", listed.body)
	}
	admin.get("/api/pauses").has("pauses.0.requester", "api:app/ann")
	admin.post(pause, object{"answer": "yes"}).is(400, "invalid_value")
	admin.post(pause, object{"approve": true}).has("state", "approved")
	admin.post(pause, object{"approve": false}).is(409, "pause_closed")
	member.ended(task).has("answer", "49")
	s.expect(s.admin, "Approved by ops")

	member.says("ann", order("spawn", object{"task": askColour}), "Which colour?")
	member.says("ann", "blue", "blue")
	s.until("nothing is open or owed", func() bool { totals := s.totals(); return totals == store.Totals{Chats: totals.Chats} })
}

func TestAPIRequestsAtOnceEachGetTheirOwnAnswer(t *testing.T) {
	t.Parallel()
	script, release := holdingUp()
	s := serving(t, script)
	c := s.caller("app")
	stopped := later(func() response { return c.chat("bob", "wait") })
	s.asked(1)
	c.says("bob", "/stop", "Stopped")
	(<-stopped).is(409, "turn_stopped")

	first := later(func() response { return c.chat("ann", "wait") })
	s.asked(2)
	var queued []<-chan response
	for i := range store.QueueWindow {
		queued = append(queued, later(func() response { return c.chat("ann", fmt.Sprint("number ", i)) }))
	}
	s.until("all are queued", func() bool { return s.totals().Queued == store.QueueWindow })
	c.chat("ann", "one too many").is(429, "rate_limit_exceeded")
	c.says("ann", "/status", "Queued messages: 32")
	release()
	(<-first).has("choices.0.message.content", "echo: wait")
	for i, answer := range queued {
		(<-answer).has("choices.0.message.content", fmt.Sprint("echo: number ", i, " ("))
	}
}

func TestAPIClientThatLeaves(t *testing.T) {
	t.Parallel()
	gate := make(chan struct{})
	s := serving(t, func(r model.Request) model.Reply { reply := obedient(r); reply.Hold = gate; return reply })
	c := s.caller("app")
	for i, user := range []string{"ann", ""} {
		ctx, leave := context.WithCancel(t.Context())
		leaving := caller{scene: s, ctx: ctx, token: c.token}
		gone := later(func() response { return leaving.chat(user, askColour) })
		s.asked(i + 1)
		leave()
		<-gone
	}
	s.until("the request that nobody can come back for is stopped", func() bool { return s.totals().Running == 1 })
	close(gate)
	s.until("the other asks", func() bool { return s.totals().Questions == 1 })
	c.says("ann", "something else", "echo: something else") // since she has not seen the question
	c.post("/api/inbox", object{"user": "ann"}).has("messages.0.text", "Which colour?")
	c.says("ann", "green", "result: green")
}

func TestAPIKillInMidRequestLosesAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	script, release := holdingUp()
	s := serving(t, script)
	c := s.caller("app")
	keyed := []caller{c.with("Idempotency-Key", "a"), c.with("Idempotency-Key", "b"), c.with("Idempotency-Key", "c")}
	cut := []<-chan response{later(func() response { return keyed[0].chat("ann", "wait") }), later(func() response { return keyed[1].stream("", "wait") })}
	task := keyed[2].post("/api/tasks", object{"text": "wait"}).is(201, "").at("id")
	s.asked(3)
	s.Kill()
	for _, r := range cut {
		(<-r).is(0, "")
	}
	release()
	s.serve()
	keyed[0].says("ann", "wait", "echo: wait (after 0 messages)")
	if content, end := keyed[1].stream("", "wait").streamed(); content != "echo: wait (after 0 messages)" || end != "done" {
		t.Errorf("streamed %q, then %s", content, end)
	}
	if again := keyed[2].post("/api/tasks", object{"text": "wait"}).is(200, "").at("id"); again != task {
		t.Errorf("task %s became %s", task, again)
	}
	c.ended(task).has("answer", "echo: wait")
	keyed[2].post("/api/tasks", object{"text": "other"}).is(422, "idempotency_key_reused")
	if asked := len(s.Model.Requests()); asked != 6 {
		t.Errorf("the model was asked %d times", asked)
	}
	c.says("ann", "hello", "after 2 messages")
	s.caller("other").with("Idempotency-Key", "c").post("/api/tasks", object{"text": "other"}).is(201, "")
}

func TestAPIStreamTakesNothingBack(t *testing.T) {
	t.Parallel()
	s := serving(t, obedient)
	c := s.caller("app")
	long, other := strings.Repeat("A long text. ", 30)+"End.", strings.Repeat("Other words. ", 30)
	list, ask := []model.Call{model.Tool("list_dir", nil)}, []model.Call{model.Tool("user_input", object{"question": "Shall I?"})}
	broken := func(text string) model.Reply {
		return model.Reply{Text: text, Fault: model.Drop, Pace: time.Millisecond}
	}
	for name, story := range map[string]struct {
		replies      []model.Reply
		content, end string
	}{
		"short remark":    {[]model.Reply{{Text: "Let me look.", Calls: list}, {Text: long}}, long, "done"},
		"long remark":     {[]model.Reply{{Text: long, Calls: list}, {Text: "Done."}}, long + "\n\nDone.", "done"},
		"question":        {[]model.Reply{{Text: long, Calls: ask}}, long + "\n\nShall I?\n", "done"},
		"early break":     {[]model.Reply{broken("Some wo"), {Text: long}}, long, "done"},
		"same again":      {[]model.Reply{broken(long[:200]), {Text: long}}, long, "done"},
		"another attempt": {[]model.Reply{broken(long), {Text: other}}, long, "answer_restarted"},
		"failure":         {[]model.Reply{{Text: long, Calls: list}, {Status: 401}}, long, "turn_failed"},
	} {
		s.Model.Script(model.Replies(story.replies...))
		if content, end := c.stream(name, "go").streamed(); content != story.content || end != story.end {
			t.Errorf("%s: streamed %q, then %s", name, content, end)
		}
		s.until("the turn is over", func() bool { return s.totals().Running == 0 })
	}

	// What the model writes while a sub-agent works is never the answer.
	s.Model.Script(func(r model.Request) model.Reply {
		switch {
		case fromChild(r):
			return model.Reply{Text: other}
		case r.Last().Role == "tool":
			return model.Reply{Text: other}
		case strings.Contains(r.Last().Text, "sub-agents have ended"):
			return model.Reply{Text: long}
		}
		return model.Reply{Calls: []model.Call{model.Tool("spawn", object{"task": "work"})}}
	})
	if content, end := c.stream("team", "go").streamed(); content != long || end != "done" {
		t.Errorf("streamed %q, then %s", content, end)
	}
	s.Model.Forget()
	used, prompts := dig(c.chat("", "go").value, "usage", "prompt_tokens"), 0
	for _, r := range s.Model.Requests() {
		prompts += r.Tokens()
	}
	if used != float64(prompts) {
		t.Errorf("usage says %v of the %d tokens that the turn and its child sent", used, prompts)
	}

	s.Model.Script(model.Replies(model.Reply{Text: long, Fault: model.Stall}))
	for _, chunk := range c.stream("", "go").events {
		response{t: t, value: chunk}.has("choices.0.delta.content", "A long text.") // while the model is still at it
		break
	}
	s.Model.Script(model.Replies(model.Reply{Text: `{"cut": `, Finish: "length"}))
	if cut := c.chat("", "go").has("choices.0.finish_reason", "length").has("clawgate.notices.0", "cut off"); strings.TrimSpace(cut.content()) != `{"cut":` {
		t.Errorf("content %q", cut.content())
	}
	s.Model.Script(model.Replies(model.OverflowOpenAI.Reply(2, 1)))
	c.chat("", "go").is(400, "context_length_exceeded")
}

func TestAPITasksHaveEventsFilesAndAnEnd(t *testing.T) {
	t.Parallel()
	script, _ := holdingUp()
	s := serving(t, script)
	c := s.caller("app")
	events := c.post("/api/tasks", object{"text": askColour, "user": "ann", "stream": true})
	var seen []string
	for name, value := range events.events {
		event := response{t: t, value: value}
		if seen = append(seen, name+":"+event.at("kind")); event.at("kind") == "question" {
			c.ended(c.post("/api/tasks", object{"text": "/new", "user": "ann"}).at("id")).has("answer", "echo: /new")
			c.post("/api/pauses/"+event.at("pause"), object{"answer": "green"}).has("state", "answered")
		} else if name == "end" {
			event.has("answer", "result: green")
		}
	}
	if order := "^task: activity:run_started .*tool_started .*message:question .*activity:text .*message:reply end:$"; !regexp.MustCompile(order).MatchString(strings.Join(seen, " ")) {
		t.Errorf("events: %s", seen)
	}
	replay := c.get(events.header.Get("Location"))
	seen = nil
	for name, value := range c.with("Last-Event-ID", replay.at("messages.0.id")).get(events.header.Get("Location") + "/events").events {
		seen = append(seen, name+":"+response{value: value}.at("kind"))
	}
	if !slices.Equal(seen, []string{"task:", "message:reply", "end:"}) {
		t.Errorf("replayed: %s", seen)
	}

	held := c.post("/api/tasks", object{"text": "wait"}).at("id")
	c.post("/api/tasks/"+held+"/stop", nil).has("state", "cancelled")
	c.post("/api/tasks/"+held+"/stop", nil).has("state", "cancelled")

	s.Model.Script(func(r model.Request) model.Reply {
		if path := regexp.MustCompile(`bytes: (.*)\]`).FindStringSubmatch(r.Last().Text); path != nil && r.Last().Role == "user" {
			return model.Reply{Calls: []model.Call{model.Tool("send_file", object{"path": path[1]})}}
		}
		return model.Reply{Text: "Here it is."}
	})
	const page = "<script>private words</script>"
	encoded := base64.StdEncoding.EncodeToString([]byte(page))
	sent := c.ended(c.post("/api/tasks", object{"files": []object{{"name": "../页.html", "data": encoded}}}).at("id")).has("messages.0.file.name", "页.html")
	linked := c.chat("bob", []object{{"type": "file", "file": object{"filename": "a.txt", "file_data": "data:text/plain;base64," + encoded}}})
	linked.has("choices.0.message.content", "]("+linked.at("clawgate.files.0.url")+")\n\nHere it is.")
	for _, url := range []string{sent.at("messages.0.file.url"), linked.at("clawgate.files.0.url"), linked.at("clawgate.files.0.url")} {
		if file := c.get(url).is(200, ""); string(file.body) != page || !strings.HasPrefix(file.header.Get("Content-Disposition"), "attachment") {
			t.Errorf("fetched %v %s", file.header, file.body)
		}
	}
	c.get("/api/tasks/"+held+"/files/"+sent.at("messages.0.id")).is(404, "file_not_found")
}

func TestAPICallerGetsRemindersAndCanBeErased(t *testing.T) {
	t.Parallel()
	s := serving(t, obedient)
	c := s.caller("app")
	c.says("ann", `call cron {"action": "add", "message": "private words", "at_seconds": 1, "kind": "reminder"}`, "private words")
	s.until("the reminder is due", func() bool { return s.totals().Pending == 1 })
	c.post("/api/inbox", object{"user": "ann"}).has("messages.0.text", "private words")
	if again := c.post("/api/inbox", object{"user": "ann"}); again.at("messages.0.id") != "" {
		t.Errorf("handed over twice: %s", again.body)
	}
	c.says("ann", writeNote, "result:")
	c.says("ann", `call send_file {"path": "note.txt"}`, "note")
	c.with("Idempotency-Key", "private words").says("ann", "/export", "/files/")
	c.says("ann", regexp.MustCompile("`(/erase \\w+)`").FindStringSubmatch(c.says("ann", "/erase", "go ahead"))[1], "is erased")
	if s.stored("private words") {
		t.Error("what was erased is still on disk")
	}
}

func TestAPIVoice(t *testing.T) {
	t.Parallel()
	s := serving(t, obedient)
	c := s.caller("app")
	c.get("/api/voice/status").has("speech.problem", "not set up")
	c.post("/api/voice/tts", object{"text": "hello"}).is(503, "voice_unavailable")

	speech := httptest.NewServer(model.Speech(stage.APIKey))
	defer speech.Close()
	s.Kill()
	s.Config.Voice = &voice.Config{BaseURL: speech.URL + "/v1", APIKey: stage.APIKey, Voice: "nova"}
	s.serve()
	if status := c.get("/api/voice/status"); dig(status.value, "transcription", "ready") != true {
		t.Errorf("status: %s", status.body)
	}
	c.get("/api/voice/voices").has("default", "nova").has("voices.0", "nova")
	audio, wav := c.post("/api/voice/tts", object{"text": "good morning", "voice": "echo"}).is(200, "").body, c.with("Content-Type", "audio/wav")
	wav.post("/api/voice/transcribe", string(audio)).has("text", "good morning").has("language", "english")
	wav.post("/api/voice/transcribe", "").is(400, "invalid_value")
	wav.post("/api/voice/transcribe", "no audio").is(400, "invalid_value")
	c.post("/api/voice/transcribe", string(audio)).is(415, "unsupported_audio")
	for _, text := range []string{" ", strings.Repeat("字", 4097)} {
		c.post("/api/voice/tts", object{"text": text}).is(400, "invalid_value")
	}
	speech.Close()
	c.get("/api/voice/status").has("server.problem", "dial")
	c.post("/api/voice/tts", object{"text": "hello"}).is(502, "voice_unavailable")
}

func TestAPIWorksWithOpenAIsOwnClient(t *testing.T) {
	folder := os.Getenv("CLAWGATE_TEST_OPENAI")
	if folder == "" {
		t.Skip("set CLAWGATE_TEST_OPENAI to a folder in which `npm install openai` has been run")
	}
	t.Parallel()
	var failures, breaks atomic.Int32
	s := serving(t, func(r model.Request) model.Reply {
		if strings.HasSuffix(r.Last().Text, "\nfail") {
			failures.Add(1)
		} else if strings.HasSuffix(r.Last().Text, "\nbreak off") {
			return model.Reply{Text: strings.Repeat(fmt.Sprint("Attempt ", breaks.Add(1), ". "), 30), Fault: model.Drop, Pace: time.Millisecond}
		}
		return obedient(r)
	})
	if output, err := exec.Command("node", "testdata/openai.mjs", folder, s.url("/v1"), s.caller("app").token).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	if failures.Load() != 2 {
		t.Errorf("two failed turns were run %d times", failures.Load())
	}
}

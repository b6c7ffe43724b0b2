package model

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
)

const (
	user   = `{"role":"user","content":"Hi"}`
	answer = `{"role":"assistant","content":"Hello"}`
	step   = `{"role":"assistant","tool_calls":[{"id":"1","type":"function","function":{"name":"a","arguments":"{}"}}]}`
	result = `{"role":"tool","tool_call_id":"1","content":"ok"}`
	tools  = `"tools":[{"type":"function","function":{"name":"a","parameters":{"type":"object","properties":{}}}}],`
)

func post(s *Server, fields string, messages ...string) *httptest.ResponseRecorder {
	body := `{"model":"m",` + fields + `"messages":[` + strings.Join(messages, ",") + `]}`
	w := httptest.NewRecorder()
	s.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "/v1/chat/completions", strings.NewReader(body)))
	return w
}

func TestMalformedRequestsAreRefused(t *testing.T) {
	edit := func(s, old, with string) string { return strings.Replace(s, old, with, 1) }
	turn := []string{user, step, result}
	for want, test := range map[string]struct {
		rules    Rules
		fields   string
		messages []string
	}{
		"has no result":         {messages: []string{user, step}},
		"no result before":      {messages: []string{user, step, user, result}},
		"does not answer":       {messages: []string{user, step, result, result}},
		"tool message has no":   {messages: []string{user, step, edit(result, `,"content":"ok"`, "")}},
		"assistant message has": {messages: []string{user, edit(answer, "Hello", ""), user}},
		"must be the first":     {messages: []string{user, edit(user, "user", "system")}},
		"call name":             {messages: []string{user, edit(step, `"a"`, `"a.b"`), result}},
		"call arguments":        {messages: []string{user, edit(step, "{}", ""), result}},
		"no index":              {messages: []string{user, edit(step, `"id"`, `"index":0,"id"`), result}},
		"inline image":          {messages: []string{edit(user, `"Hi"`, `[{"type":"image_url","image_url":{"url":"http://127.0.0.1/a.png"}}]`)}},
		"valid name":            {fields: edit(tools, `"a"`, `"a b"`), messages: turn},
		"with properties":       {fields: edit(tools, `,"properties":{}`, ""), messages: turn},
		"cannot both":           {fields: `"max_tokens":1,"max_completion_tokens":1,`, messages: turn},
		"stream_options":        {fields: `"stream_options":{},`, messages: turn},
		"'max_tokens'":          {Rules{ReasoningModel: true}, `"max_tokens":1,`, turn},
		`"prompt_cache_key"`:    {Rules{KnownFieldsOnly: true}, `"prompt_cache_key":"k",`, turn},
		"must be passed back":   {Rules{Reasoning: true}, tools, turn},
		"thought_signature":     {Rules{Signatures: true}, "", turn},
		"roles must alternate":  {Rules{Alternate: true}, "", []string{user, user}},
	} {
		s := New(Replies(Reply{Text: "Fine"})).Enforce(test.rules)
		w := post(s, test.fields, test.messages...)
		if refusals := s.Refusals(); w.Code != http.StatusBadRequest || len(refusals) != 1 || !strings.Contains(refusals[0], want) {
			t.Errorf("want %q: got status %d and %q", want, w.Code, refusals)
		}
	}
}

func TestChangedReasoningIsRefused(t *testing.T) {
	s := New(Replies(Reply{Reasoning: "Hm", Calls: []Call{{ID: "1", Name: "a"}}})).Enforce(Rules{Reasoning: true})
	post(s, tools, user)
	for reasoning, want := range map[string]int{"Hm": http.StatusOK, "": http.StatusBadRequest} {
		if w := post(s, tools, user, `{"reasoning_content":"`+reasoning+`",`+step[1:], result); w.Code != want {
			t.Errorf("reasoning %q: status %d, want %d", reasoning, w.Code, want)
		}
	}
}

func TestKeyIsRequired(t *testing.T) {
	if w := post(New(Replies(Reply{})).Enforce(Rules{Key: "k"}), "", user); w.Code != http.StatusUnauthorized {
		t.Errorf("status %d", w.Code)
	}
}

func TestOpenStartsAfterTheLastAnswer(t *testing.T) {
	s := New(Replies(Reply{}))
	post(s, tools, user, answer, user, step, result)
	if req := s.Requests()[0]; len(req.Open()) != 3 || req.Last().CallID != "1" || len(s.Refusals()) > 0 {
		t.Errorf("open %+v, refusals %q", req.Open(), s.Refusals())
	}
}

func TestHeldReplyWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hold, done := make(chan struct{}), make(chan string, 1)
		go func() {
			done <- post(New(Replies(Reply{Text: "Now", Hold: hold})), `"stream":true,`, user).Body.String()
		}()
		if synctest.Wait(); len(done) > 0 {
			t.Fatal("answered while held")
		}
		close(hold)
		if body := <-done; !strings.Contains(body, `"content":"Now"`) || strings.Contains(body, "usage") || !strings.HasSuffix(body, "data: [DONE]\n\n") {
			t.Errorf("got %s", body)
		}
	})
}

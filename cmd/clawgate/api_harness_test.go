package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"iter"
	"mime"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/must"
)

type object = map[string]any

// dig returns the value at a path of keys and indexes, or nil.
func dig(value any, path ...string) any {
	for _, step := range path {
		list, _ := value.([]any)
		if i, err := strconv.Atoi(step); err == nil && i < len(list) {
			value = list[i]
		} else {
			members, _ := value.(object)
			value = members[step]
		}
	}
	return value
}

var apiFile = sync.OnceValue(func() (file object) {
	text, err := os.ReadFile("../../console/api/openapi.json")
	if err == nil {
		err = json.Unmarshal(bytes.ReplaceAll(text, []byte("#/components/schemas/"), []byte("#/$defs/")), &file)
	}
	if err != nil {
		panic(err)
	}
	return file
})

// conforms checks JSON against a schema of the OpenAPI file.
func conforms(t testing.TB, schema any, data []byte) (value any) {
	t.Helper()
	var root jsonschema.Schema
	whole := must.JSON(object{"allOf": []any{schema}, "$defs": dig(apiFile(), "components", "schemas")})
	if schema == nil || json.Unmarshal([]byte(whole), &root) != nil || json.Unmarshal(data, &value) != nil {
		t.Errorf("the OpenAPI file has no schema for this, or it is not JSON: %.300s", data)
		return nil
	}
	resolved, err := root.Resolve(nil)
	if err == nil {
		err = resolved.Validate(value)
	}
	if err != nil {
		t.Errorf("%.300s departs from the OpenAPI file: %v", data, err)
	}
	return value
}

func operationOf(r *http.Request) any {
	mux := http.NewServeMux()
	for path := range apiFile()["paths"].(object) {
		mux.Handle(path, mux)
	}
	_, path := mux.Handler(r)
	return dig(apiFile(), "paths", path, strings.ToLower(r.Method))
}

// A caller uses the API with a token. Every response that it gets, and every request that succeeds, is checked against the OpenAPI file.
type caller struct {
	*scene
	ctx    context.Context
	token  string
	header map[string]string
}

// serving starts a gateway whose port stays the same across restarts.
func serving(t testing.TB, script func(model.Request) model.Reply, prepare ...func(*scene)) *scene {
	s := newScene(t, script)
	s.Config.Console.Listen = freeAddress(t)
	for _, change := range prepare {
		change(s)
	}
	s.serve()
	return s
}

func (s *scene) serve() {
	s.start()
	s.awaitPort()
}

func (s *scene) awaitPort() {
	s.until("the port is open", func() bool {
		response, err := http.Get(s.url("/healthz"))
		return err == nil && response.Body.Close() == nil
	})
}

func (s *scene) url(path string) string { return "http://" + s.Config.Console.Listen + path }

func (s *scene) cli(args ...string) string {
	s.t.Helper()
	output, err := s.Command(args...).CombinedOutput()
	if err != nil {
		s.t.Fatalf("%q: %v\n%s", args, err, output)
	}
	return string(output)
}

func (s *scene) caller(args ...string) caller {
	s.t.Helper()
	return caller{scene: s, ctx: s.t.Context(), token: strings.TrimSuffix(s.cli(append([]string{"token", "create"}, args...)...), "\n")}
}

func (c caller) with(header, value string) caller {
	c.header = map[string]string{header: value}
	return c
}

type response struct {
	t      testing.TB
	status int
	header http.Header
	body   []byte
	value  any
	events iter.Seq2[string, any]
}

// do sends a body that is text as it is, and any other as JSON. If the connection fails, the status is zero.
func (c caller) do(method, path string, body any) response {
	c.t.Helper()
	sent, raw := body.(string)
	if !raw && body != nil {
		sent = must.JSON(body)
	}
	request, err := http.NewRequestWithContext(c.ctx, method, c.url(path), strings.NewReader(sent))
	c.check(err)
	request.Header.Set("Authorization", "Bearer "+c.token)
	for name, value := range c.header {
		if request.Header.Set(name, value); name == "Host" {
			request.Host = value
		}
	}
	got, err := http.DefaultClient.Do(request)
	if err != nil {
		return response{t: c.t}
	}
	c.t.Cleanup(func() { got.Body.Close() })
	r, operation := response{t: c.t, status: got.StatusCode, header: got.Header}, operationOf(request)
	described := dig(apiFile(), "components", "responses", "Error")
	if r.status < http.StatusBadRequest {
		if described = dig(operation, "responses", strconv.Itoa(r.status)); body != nil && !raw {
			conforms(c.t, dig(operation, "requestBody", "content", "application/json", "schema"), []byte(sent))
		}
	}
	mediaType, _, _ := mime.ParseMediaType(got.Header.Get("Content-Type"))
	content := dig(described, "content", mediaType)
	if content == nil {
		c.t.Errorf("%s %s: the OpenAPI file has no %d of %s", method, path, r.status, mediaType)
	}
	if mediaType == "text/event-stream" {
		r.events = eventsIn(c.t, bufio.NewReader(got.Body), dig(content, "x-events"))
		return r
	}
	if r.body, _ = io.ReadAll(got.Body); mediaType == "application/json" {
		r.value = conforms(c.t, dig(content, "schema"), r.body)
	}
	return r
}

// eventsIn can be ranged over again, for the events after those that were taken.
func eventsIn(t testing.TB, stream *bufio.Reader, schemas any) iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		for name := "message"; ; {
			line, err := stream.ReadString('\n')
			switch field, data, _ := strings.Cut(strings.TrimSpace(line), ": "); {
			case err != nil:
				return
			case field == "event":
				name = data
			case data == "[DONE]":
				yield("done", nil)
				return
			case field == "data":
				if !yield(name, conforms(t, dig(schemas, name), []byte(data))) {
					return
				}
				name = "message"
			}
		}
	}
}

func (c caller) get(path string) response { c.t.Helper(); return c.do(http.MethodGet, path, nil) }

func (c caller) post(path string, body any) response {
	c.t.Helper()
	return c.do(http.MethodPost, path, body)
}

func chatting(user string, content any) object {
	return object{"model": "main", "user": user, "messages": []object{{"role": "user", "content": content}}}
}

func (c caller) chat(user string, content any) response {
	c.t.Helper()
	return c.post("/v1/chat/completions", chatting(user, content))
}

// says sends a message, and expects an answer that holds some text.
func (c caller) says(user, message, want string) string {
	c.t.Helper()
	r := c.chat(user, message)
	if r.status != http.StatusOK || !strings.Contains(r.content(), want) {
		c.t.Fatalf("%q got %d %s, want %q", message, r.status, r.body, want)
	}
	return r.content()
}

func (c caller) stream(user, message string) response {
	c.t.Helper()
	request := chatting(user, message)
	request["stream"] = true
	return c.post("/v1/chat/completions", request)
}

// ended follows a task to its end.
func (c caller) ended(id string) response {
	c.t.Helper()
	for range c.get("/api/tasks/"+id+"/events").is(http.StatusOK, "").events {
		continue
	}
	return c.get("/api/tasks/" + id)
}

// later makes a request in the background.
func later(request func() response) <-chan response {
	done := make(chan response, 1)
	go func() { done <- request() }()
	return done
}

// at returns the text at a dotted path.
func (r response) at(path string) string {
	text, _ := dig(r.value, strings.Split(path, ".")...).(string)
	return text
}

func (r response) content() string { return r.at("choices.0.message.content") }

// streamed returns the rest of a stream's content, and "done" or the code of its error.
func (r response) streamed() (content, end string) {
	r.t.Helper()
	for name, value := range r.is(http.StatusOK, "").events {
		event := response{value: value}
		if content, end = content+event.at("choices.0.delta.content"), name; name == "error" {
			end = event.at("error.code")
		}
	}
	return content, end
}

func (r response) is(status int, code string) response {
	r.t.Helper()
	if r.status != status || r.at("error.code") != code {
		r.t.Fatalf("got %d %.400s, want %d %s", r.status, r.body, status, code)
	}
	return r
}

func (r response) has(path, want string) response {
	r.t.Helper()
	if !strings.Contains(r.at(path), want) {
		r.t.Fatalf("%s does not hold %q: %d %.600s", path, want, r.status, r.body)
	}
	return r
}

// holdingUp is obedient, but keeps back its answer to "wait" until release is called.
func holdingUp() (script func(model.Request) model.Reply, release func()) {
	gate := make(chan struct{})
	return func(r model.Request) model.Reply {
		reply := obedient(r)
		if strings.HasSuffix(r.Last().Text, "\nwait") {
			reply.Hold = gate
		}
		return reply
	}, sync.OnceFunc(func() { close(gate) })
}

func (s *scene) asked(times int) {
	s.t.Helper()
	s.until("the model is asked", func() bool { return len(s.Model.Requests()) >= times })
}

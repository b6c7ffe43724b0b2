package main

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"fmt"
	"html"
	"io"
	"log/slog"
	"mime/multipart"
	"net/http"
	"net/http/cookiejar"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/must"
	"github.com/clawgate/clawgate/internal/emulator/platform"
	"github.com/clawgate/clawgate/store"
)

// A visit is an admin's use of a gateway of their own, through one interface.
type visit struct {
	*scene
	can platform.Traits
	// say sends a message or a file in conversation 1 or 2. It returns what is shown, once that holds some text.
	say func(conversation int, text string, file *upload, until string) string

	browser *http.Client
	token   string
	// commands is what those that were run have used.
	commands cost
}

type upload struct {
	name    string
	content []byte
}

// A cost has milliseconds, and the MiB of the process that had most.
type cost struct{ time, cpu, peak float64 }

// interfaces names the ways in.
func interfaces() (names []string) {
	for _, a := range adapters {
		names = append(names, a.name)
	}
	return append(names, "cli", "console", "api")
}

// newVisit returns one whose gateway has answered in conversation 1.
func newVisit(b *testing.B, through string) (_ *visit, restart func(meanwhile func())) {
	v, venues := &visit{}, []venue(nil)
	v.browser = &http.Client{Timeout: patience}
	if say := map[string]func(int, string, *upload, string) string{"cli": v.sayInTerminal, "console": v.sayInConsole(), "api": v.sayToAPI}[through]; say != nil {
		v.scene, _ = across(b, nil)
		v.say, v.can = say, platform.Traits{FilesIn: through != "cli", FilesOut: true}
	} else {
		v.scene, venues = across(b, nil, through)
		v.configure(venues[0], 2)
		venues[0].Lenient()
		v.say, v.can = venues[0].sayAndAwait, venues[0].Traits()
	}
	main := v.Config.Models[config.MainModel]
	main.Vision, main.ContextWindow = true, 200_000
	v.Config.Models[config.MainModel], v.Config.Console.Listen = main, freeAddress(b)
	open := func() { v.open(venues...); v.awaitPort() }
	open()
	switch through {
	case "api":
		v.token = v.caller("bench", "--admin").token
	case "console":
		v.browser.Jar, _ = cookiejar.New(nil)
		code := regexp.MustCompile(`(?:[A-Z2-7]{4}-){3}[A-Z2-7]{4}`)
		v.until("a code is printed", func() bool { return code.MatchString(v.Log()) })
		v.submit("/login/setup", nil, "code", code.FindString(v.Log()), "name", "ada", "password", "long enough!", "again", "long enough!")
	}
	v.greet(1)
	return v, func(meanwhile func()) { v.Kill(); meanwhile(); open() }
}

func (v *visit) greet(conversation int) {
	v.Model.Script(model.Replies(model.Reply{Text: "Welcome."}))
	v.say(conversation, "hello", nil, "Welcome.")
	v.rest()
}

// seed writes to the store of a gateway that is stopped. It is given the admin's first turn, and its conversation.
func (v *visit) seed(write func(*store.Tx, store.Task, *store.Conversation) error) {
	s, err := store.Open(v.Dir, slog.New(slog.DiscardHandler))
	v.check(err)
	defer s.Close()
	first, err := s.Task(1)
	v.check(err)
	c, err := s.Conversation(first.ConversationID)
	v.check(err)
	v.check(s.Write(func(tx *store.Tx) error { return write(tx, *first, c) }))
}

func (v *visit) holds(shown, want string) string {
	if !strings.Contains(shown, want) {
		v.t.Fatalf("want %q in %.1000s", want, shown)
	}
	return shown
}

func (v venue) sayAndAwait(person int, text string, file *upload, until string) string {
	seat := v.Direct(person)
	if file != nil {
		seat.SendFile(file.name, file.content)
	} else {
		seat.Say(text)
	}
	v.expect(seat, until)
	return transcript(seat)
}

func (v *visit) sayInTerminal(conversation int, text string, _ *upload, until string) string {
	return v.run(text, until, "agent", "-c", fmt.Sprint(conversation), "-m", "-")
}

// run runs a command, whose output must hold some text.
func (v *visit) run(input, want string, args ...string) string {
	var output bytes.Buffer
	cmd := v.Command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &output, &output
	v.check(cmd.Start())
	var watching sync.WaitGroup
	watching.Go(func() { // the peak that Wait reports is at least this process's own
		for peak := 1.0; peak > 0; time.Sleep(time.Millisecond) {
			peak = memoryOf(cmd.Process.Pid, "VmHWM")
			v.commands.peak = max(v.commands.peak, peak)
		}
	})
	err := cmd.Wait()
	watching.Wait()
	v.commands.cpu += (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds() * 1000
	if err != nil {
		v.t.Fatalf("%q: %v\n%.1000s", args, err, &output)
	}
	return v.holds(output.String(), want)
}

// request returns the response's body, and the page to which the console sends the browser, if any.
func (v *visit) request(method, path, mediaType string, body io.Reader) (_ io.ReadCloser, redirect string) {
	request, err := http.NewRequest(method, v.url(path), body)
	v.check(err)
	if request.Header.Set("Content-Type", mediaType); v.token != "" {
		request.Header.Set("Authorization", "Bearer "+v.token)
	} else if method == http.MethodPost {
		request.Header.Set("X-Console", "1")
	}
	response, err := v.browser.Do(request)
	v.check(err)
	if v.t.Cleanup(func() { response.Body.Close() }); response.StatusCode > http.StatusNoContent {
		v.t.Fatalf("%s: %s %.1000s", path, response.Status, v.read(response.Body))
	}
	return response.Body, response.Header.Get("X-Redirect")
}

func (v *visit) read(body io.Reader) string {
	all, err := io.ReadAll(body)
	v.check(err)
	return string(all)
}

func (v *visit) get(path, want string) string {
	page, _ := v.request(http.MethodGet, path, "", nil)
	return v.holds(v.read(page), want)
}

// submit sends a form of the console's, whose fields are names and values, and returns where that leads.
func (v *visit) submit(path string, file *upload, fields ...string) string {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for i := 0; i < len(fields); i += 2 {
		v.check(form.WriteField(fields[i], fields[i+1]))
	}
	if file != nil {
		part, _ := form.CreateFormFile("files", file.name) // in memory
		_, _ = part.Write(file.content)
	}
	v.check(form.Close())
	_, redirect := v.request(http.MethodPost, path, form.FormDataContentType(), &body)
	return redirect
}

// sayInConsole watches the page's stream after each message.
func (v *visit) sayInConsole() func(int, string, *upload, string) string {
	pages := map[int]string{}
	return func(conversation int, text string, file *upload, until string) string {
		if pages[conversation] == "" {
			pages[conversation] = v.submit("/chat", file, "text", text)
		} else {
			v.submit(pages[conversation], file, "text", text)
		}
		return v.follow(pages[conversation], pages[conversation]+"/events", until)
	}
}

func (v *visit) follow(page, stream, until string) string {
	events, _ := v.request(http.MethodGet, stream, "", nil)
	defer events.Close()
	var shown strings.Builder
	for lines := bufio.NewReader(events); ; {
		line, err := lines.ReadString('\n')
		v.check(err)
		if strings.HasPrefix(line, "event: go") { // it is too far behind, and loads again
			if line = v.get(page, ""); !strings.Contains(line, until) {
				return v.follow(page, html.UnescapeString(regexp.MustCompile(`data-stream="(.*?)"`).FindStringSubmatch(line)[1]), until)
			}
		}
		if shown.WriteString(line); strings.Contains(line, until) {
			return shown.String()
		}
	}
}

func (v *visit) sayToAPI(user int, text string, file *upload, until string) string {
	var content any = text
	if file != nil {
		data := "data:" + http.DetectContentType(file.content) + ";base64," + base64.StdEncoding.EncodeToString(file.content)
		content = []object{{"type": "file", "file": object{"filename": file.name, "file_data": data}}}
	}
	answer, _ := v.request(http.MethodPost, completes, "application/json", strings.NewReader(must.JSON(chatting(fmt.Sprint(user), content))))
	return v.holds(v.read(answer), until)
}

// download fetches the files that the console or the API has linked to.
func (v *visit) download(shown string) {
	if link := regexp.MustCompile(`/sent/\d+|/api/tasks/\w+/files/\w+`).FindString(shown); link != "" {
		v.get(link, "")
	}
}

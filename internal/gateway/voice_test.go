package gateway_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/clawgate/clawgate/agent/voice"
	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/telegram"
	"github.com/clawgate/clawgate/internal/gateway"
)

const voiceKey = "voice-key-0123456789"

func withSpeech(server http.Handler) func(*world) {
	return func(w *world) {
		address := newAddress()
		w.listen(address, server)
		w.config.Voice = &voice.Config{BaseURL: "http://" + address + "/v1", APIKey: voiceKey}
	}
}

func withVoice(w *world) { withSpeech(model.Speech(voiceKey))(w) }

func hangs(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}

// voiceNotes stands before Telegram, and adds voice notes in both directions.
type voiceNotes struct {
	w        *world
	mu       sync.Mutex
	recorded []byte   // the last that a person has sent
	spoken   [][]byte // the bot's
}

func (w *world) voiceNotes() *voiceNotes {
	v := &voiceNotes{w: w}
	w.unplugTelegram()
	w.listen(w.telegramAddress, v)
	w.settle()
	return v
}

func (v *voiceNotes) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	method := path.Base(r.URL.Path)
	if method != "sendVoice" && method != "note.oga" && (method != "getFile" || !bytes.Contains(body, []byte("voice-note"))) {
		v.w.telegram.ServeHTTP(w, r)
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	switch method {
	case "getFile":
		fmt.Fprint(w, `{"ok":true,"result":{"file_path":"voice/note.oga"}}`)
	case "note.oga":
		_, _ = w.Write(v.recorded)
	default:
		file, _, err := r.FormFile("voice")
		if err != nil {
			v.w.Errorf("sendVoice: %v", err)
			return
		}
		audio, _ := io.ReadAll(file)
		v.spoken = append(v.spoken, audio)
		fmt.Fprintf(w, `{"ok":true,"result":{"message_id":%d}}`, 9000+len(v.spoken))
	}
}

func (v *voiceNotes) send(p person, audio []byte) telegram.Update {
	v.mu.Lock()
	v.recorded = audio
	v.mu.Unlock()
	return p.says("", telegram.With("voice", args{"file_id": "voice-note", "mime_type": "audio/ogg"}))
}

func (v *voiceNotes) heard() [][]byte {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.spoken
}

func (v *voiceNotes) wantSpoken(texts ...string) {
	v.w.Helper()
	var got []string
	for _, audio := range v.heard() {
		got = append(got, string(bytes.TrimPrefix(audio, model.Audio(""))))
	}
	v.w.equal("spoken replies", got, texts)
}

func (p person) keepsAudio(want []byte) {
	p.w.Helper()
	kept, _ := filepath.Glob(p.file("uploads/*/*.ogg"))
	p.w.equal("kept notes", len(kept), 1)
	p.w.wantFile(kept[0], string(want))
}

func TestVoiceNoteIsItsSendersText(t *testing.T) {
	story(t, func(w *world) {
		notes := w.voiceNotes()
		w.on("what time is it", answer("Noon."))
		note := notes.send(w.bob, model.Audio("what time is it"))
		w.bob.gets("Noon.")
		w.bob.keepsAudio(model.Audio("what time is it"))
		notes.wantSpoken()

		w.bob.says("keep that", telegram.ReplyTo(note.MessageID))
		w.lacks(w.lastRequest().Last().Text, "Transcribed")
		w.bob.SendDocument("song.ogg", model.Audio("la la"), "")
		w.settle()
		w.lacks(w.prompt(), "la la")
	}, withVoice)
}

func TestVoiceNoteAnswersAndSteers(t *testing.T) {
	story(t, func(w *world) {
		notes := w.voiceNotes()
		w.on("book it", asks("Which day?"), after(time.Minute, looksAround()))
		w.bob.says("book it")
		w.bob.gets("Which day?")
		notes.send(w.bob, model.Audio(""))
		w.bob.gets("could not make out", "Which day?")
		w.wantModelCalls(1)

		notes.send(w.bob, model.Audio("on Friday"))
		notes.send(w.bob, model.Audio("for two"))
		w.wait(2 * time.Minute)
		w.has(w.prompt(), "tool: on Friday", "user: for two")
		w.wantModelCalls(3)
	}, withVoice)
}

func TestVoiceNoteIsNeverACommandOrADecision(t *testing.T) {
	story(t, func(w *world) {
		notes := w.voiceNotes()
		w.on("write", appendsTo(w.outside("x")))
		w.ada.says("write")
		command := "/approve " + idOf(w.ada.gets("Approval needed"))
		notes.send(w.ada, model.Audio(command))
		w.has(w.lastRequest().Last().Text, command)
		w.wantFile(w.outside("x"), "")
	}, withVoice)
}

func TestUnavailableVoiceCostsNoModelCall(t *testing.T) {
	t.Parallel()
	for name, setup := range map[string]func(*world){
		"not set up": func(*world) {},
		"down":       func(w *world) { w.config.Voice = &voice.Config{BaseURL: "http://" + newAddress()} },
		"wrong key":  withSpeech(model.Speech("another")),
		"hanging":    withSpeech(http.HandlerFunc(hangs)),
		"a web page": withSpeech(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") })),
	} {
		t.Run(name, func(t *testing.T) {
			story(t, func(w *world) {
				w.voiceNotes().send(w.bob, model.Audio("hello"))
				w.wait(3 * time.Minute)
				w.bob.gets("Voice is unavailable")
				w.wantModelCalls(0)
				w.bob.keepsAudio(model.Audio("hello"))
				w.lacks(w.log(), voiceKey)

				status, err := gateway.Inspect(w.outside(""), w.config)
				w.check(err)
				w.equal("shown as up", status.Voice != nil && status.Voice.Problem == "", false)
			}, setup)
		})
	}
}

func TestSpokenRepliesAreOptInForAChat(t *testing.T) {
	story(t, func(w *world) {
		notes := w.voiceNotes()
		w.on("hi", answer("**Hello** there."))
		w.bob.says("/voice on")
		w.bob.says("/new")
		w.restart()
		w.bob.says("hi")
		w.cyd.says("hi")
		w.bob.says("/voice OFF")
		w.bob.says("hi")
		w.bob.gets("also spoken", "new conversation", "Hello there.", "text only", "Hello there.")
		notes.wantSpoken("Hello there.")
	}, withVoice)
}

func TestSpeechHoldsUpNoTextAndOutlivesARestart(t *testing.T) {
	story(t, func(w *world) {
		notes := w.voiceNotes()
		w.bob.says("/voice on")
		w.bob.says("one")
		w.wait(4 * time.Minute)
		w.bob.says("two")
		w.bob.says("three")
		w.bob.gets("also spoken", "Re: one", "Re: two", "Re: three")
		w.stop()
		withVoice(w)
		w.start()
		w.settle()
		notes.wantSpoken("Re: two", "Re: three")
		w.bob.getsNothing()
	}, withSpeech(http.HandlerFunc(hangs)))
}

// TestRealSpeech needs a running sidecar, whose base URL is in CLAWGATE_TEST_VOICE.
func TestRealSpeech(t *testing.T) {
	base := os.Getenv("CLAWGATE_TEST_VOICE")
	if base == "" {
		t.Skip("CLAWGATE_TEST_VOICE is not set")
	}
	// Fake time stands still while a handler waits on a socket.
	relay := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
		request, _ := http.NewRequestWithContext(r.Context(), r.Method, base+strings.TrimPrefix(r.URL.Path, "/v1"), bytes.NewReader(body))
		maps.Copy(request.Header, r.Header)
		response, err := client.Do(request)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		defer response.Body.Close()
		w.WriteHeader(response.StatusCode)
		_, _ = io.Copy(w, response.Body)
	})
	story(t, func(w *world) {
		client, err := voice.New(*w.config.Voice, w.config.Masker())
		w.check(err)
		w.check(client.Ready(w.Context()))
		question, err := client.Speak(w.Context(), "What is the weather like today?", "", voice.Opus)
		w.check(err)
		w.has(string(question), "OpusHead")

		notes := w.voiceNotes()
		w.on("", answer("It is **warm** and the sun is shining."))
		w.bob.says("/voice on")
		notes.send(w.bob, question)
		w.has(strings.ToLower(w.prompt()), "what is the weather like today")
		w.bob.gets("also spoken", "the sun is shining")
		w.equal("spoken replies", len(notes.heard()), 1)
		words, err := client.Transcribe(w.Context(), bytes.NewReader(notes.heard()[0]), "ogg")
		w.check(err)
		w.has(strings.ReplaceAll(strings.ToLower(words.Text), ",", ""), "it is warm and the sun is shining")
	}, withSpeech(relay))
}

func TestStatusSaysWhyVoiceIsNotReady(t *testing.T) {
	story(t, func(w *world) {
		status, err := gateway.Inspect(w.outside(""), w.config)
		w.check(err)
		w.equal("the problem", status.Voice.Problem, "small is still loading")

		withVoice(w)
		status, err = gateway.Inspect(w.outside(""), w.config)
		w.check(err)
		w.equal("the problem without the route", status.Voice.Problem, "")
	}, withSpeech(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(args{"transcription": args{"problem": "small is still loading"}, "speech": args{"ready": true}})
	})))
}

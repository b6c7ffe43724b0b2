package gateway_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/telegram"
)

// attached returns the paths of the files that the last request's newest message names.
func (w *world) attached() (paths []string) {
	for line := range strings.SplitSeq(w.lastRequest().Last().Text, "\n") {
		if _, path, ok := strings.Cut(line, " bytes: "); ok {
			paths = append(paths, strings.TrimSuffix(path, "]"))
		}
	}
	return paths
}

func (w *world) wantAttached(names ...string) {
	w.Helper()
	var got []string
	for _, path := range w.attached() {
		got = append(got, filepath.Base(path))
	}
	w.equal("attached files", got, names)
}

func (w *world) picture() []byte {
	var encoded bytes.Buffer
	w.check(png.Encode(&encoded, image.NewGray(image.Rect(0, 0, 8, 8))))
	return encoded.Bytes()
}

func TestDocumentGoesBothWaysUnderItsName(t *testing.T) {
	story(t, func(w *world) {
		w.bob.SendDocument("季度报表 v2.csv", []byte("a,b"), "keep this")
		w.settle()
		w.has(w.prompt(), "keep this")
		w.on("send it back", calls("send_file", args{"path": w.attached()[0]}), answer("There."))
		w.bob.says("send it back")
		w.equal("the file", *w.bob.news()[1].File, telegram.File{Name: "季度报表 v2.csv", Data: []byte("a,b")})
	})
}

func TestPhotoGoesBothWaysAndIsSeenWithVision(t *testing.T) {
	story(t, func(w *world) {
		w.bob.SendPhoto(w.picture(), "what is this?")
		w.settle()
		w.equal("pictures shown", w.lastRequest().Last().Images, 1)
		w.on("send it back", calls("send_file", args{"path": w.attached()[0]}), answer("There."))
		w.bob.says("send it back")
		sent := w.bob.news()[1].File
		w.equal("the photo", []any{sent.Photo, sent.Data}, []any{true, w.picture()})
		w.equal("pictures in the history", w.lastRequest().Messages[1].Images, 1)

		w.bob.SendPhoto([]byte("not a picture"), "")
		w.settle()
		w.has(w.lastRequest().Last().Text, "not shown to you")
		w.bob.gets("I could not look at every picture", "Re:")
	}, withModel(func(c *llm.Config) { c.Vision = true }))
}

func TestSenderAndModelWithoutVisionAreToldOfAPhoto(t *testing.T) {
	story(t, func(w *world) {
		w.model.Enforce(model.Rules{TextOnly: true})
		w.bob.SendPhoto(w.picture(), "")
		w.settle()
		w.bob.gets("The model here cannot see pictures", "You cannot see pictures")
		w.wantFile(w.attached()[0], string(w.picture()))
		w.bob.says("hello")
		w.bob.gets("Re: hello")
	})
}

func TestReplyToADocumentBringsIt(t *testing.T) {
	story(t, func(w *world) {
		_, bob, cyd := w.inTeam()
		document := cyd.SendDocument("plan.txt", []byte("the plan"), "")
		bob.says("summarise this", telegram.ReplyTo(document.MessageID))
		w.wantFile(w.attached()[0], "the plan")
	})
}

// sendsAlbum sends a document for each caption, so slowly that each comes in a poll of its own.
func (p person) sendsAlbum(captions ...string) {
	album := telegram.InAlbum(time.Now().String())
	for i, caption := range captions {
		p.SendDocument("page.txt", fmt.Append(nil, i), caption, album)
		p.w.wait(400 * time.Millisecond)
	}
	p.w.settle()
}

func TestAlbumIsOneTurn(t *testing.T) {
	story(t, func(w *world) {
		w.bob.sendsAlbum("compare these", "", "")
		w.wantModelCalls(1)
		w.wantAttached("page.txt", "page-2.txt", "page-3.txt")
		w.wantFile(w.attached()[2], "2")
	})
}

func TestAlbumInAGroupCountsIfAnyItemIsAddressed(t *testing.T) {
	story(t, func(w *world) {
		_, bob, _ := w.inTeam()
		bob.sendsAlbum("holiday snaps", "")
		w.wantModelCalls(0)
		w.equal("downloads", len(w.telegram.Calls("getFile")), 0)

		bob.sendsAlbum("", telegram.Mention+" compare these", "")
		w.wantModelCalls(1)
		w.wantAttached("page.txt", "page-2.txt", "page-3.txt")
		w.lacks(w.prompt(), "holiday")
	})
}

func TestAlbumSurvivesARestartBetweenItsItems(t *testing.T) {
	story(t, func(w *world) {
		w.bob.SendDocument("a.txt", []byte("a"), "compare these", telegram.InAlbum("1"))
		w.wait(300 * time.Millisecond)
		w.stop()
		w.bob.SendDocument("b.txt", []byte("b"), "", telegram.InAlbum("1"))
		w.wait(time.Minute)
		w.start()
		w.settle()
		w.wantModelCalls(1)
		w.wantAttached("a.txt", "b.txt")
	})
}

func TestAlbumAnswersAQuestionWhole(t *testing.T) {
	story(t, func(w *world) {
		w.on("compare", asks("Which files?"))
		w.bob.says("compare")
		w.bob.sendsAlbum("", "", "")
		w.bob.gets("Which files?", "Result:")
		w.wantAttached("page.txt", "page-2.txt", "page-3.txt")
	})
}

func TestDownloadIsRetriedAndThenReported(t *testing.T) {
	story(t, func(w *world) {
		w.telegram.Inject(telegram.On{Method: telegram.Download, Times: 2}, telegram.Page(502))
		w.bob.SendDocument("a.txt", []byte("text"), "")
		w.settle()
		w.wantFile(w.attached()[0], "text")

		w.telegram.Inject(telegram.On{Method: telegram.Download}, telegram.Drop())
		w.bob.SendDocument("b.txt", []byte("text"), "")
		w.wait(3 * time.Minute)
		w.bob.gets("Attached", `"b.txt" could not be downloaded`)
	})
}

func TestTooBigFileIsReportedAtOnce(t *testing.T) {
	story(t, func(w *world) {
		w.bob.SendDocument("film.mkv", make([]byte, 21<<20), "")
		w.settle()
		w.bob.gets("at most 20 MB")
	}, provoking(400))
}

func TestHostileFileNamesStayInTheirFolder(t *testing.T) {
	story(t, func(w *world) {
		for name, want := range map[string]string{
			"../../../../../escaped.txt":      "escaped.txt",
			`C:\Windows\win.ini`:              "win.ini",
			"..":                              "file",
			"a\x00b\nc\u202e.txt":             "a_b_c_.txt",
			strings.Repeat("汉", 200) + ".txt": strings.Repeat("汉", 66) + ".txt",
		} {
			w.bob.SendDocument(name, []byte("text"), "")
			w.settle()
			w.wantAttached(want)
			w.has(w.attached()[0], w.bob.file("uploads"))
			w.wantFile(w.attached()[0], "text")
		}
	})
}

func TestAlbumStaysWholeBehindALongQueue(t *testing.T) {
	story(t, func(w *world) {
		_, bob, cyd := w.inTeam()
		w.on("slow", after(time.Minute, answer("Done.")))
		cyd.says("slow")
		for range 40 {
			cyd.Say(telegram.Mention + " more")
		}
		w.settle()
		for _, caption := range []string{telegram.Mention + " look", "", ""} {
			bob.SendDocument("part.txt", []byte("a"), caption, telegram.InAlbum("A"))
			w.wait(100 * time.Millisecond)
		}
		w.wait(5 * time.Minute)
		w.equal("attachments", strings.Count(w.prompt(), "[Attached"), 3)
	})
}

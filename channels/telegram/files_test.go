package telegram

import (
	"bytes"
	"image"
	"image/png"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
	emulator "github.com/clawgate/clawgate/internal/emulator/telegram"
)

// keep writes a file as the outbox does, under a name of its own.
func keep(t *testing.T, name string, data []byte) *bus.File {
	t.Helper()
	path := filepath.Join(t.TempDir(), "copy")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return &bus.File{Name: name, Path: path, Size: int64(len(data))}
}

func picture(t *testing.T, width, height int) []byte {
	t.Helper()
	var data bytes.Buffer
	if err := png.Encode(&data, image.NewGray(image.Rect(0, 0, width, height))); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

func (s *stage) open(attachment bus.Attachment) ([]byte, error) {
	content, err := s.channel.Open(s.t.Context(), attachment)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(content)
}

func TestFilesArriveWhole(t *testing.T) {
	for _, c := range []struct {
		emulator.File
		refusePhotos bool
	}{
		{File: emulator.File{Name: "季度 报表 100%.xlsx", Data: []byte("cells")}},
		{File: emulator.File{Name: "chart.png", Data: picture(t, 40, 30), Photo: true}},
		{File: emulator.File{Name: "banner.png", Data: picture(t, 210, 10)}},
		{File: emulator.File{Name: "misnamed.png", Data: []byte("text")}},
		{File: emulator.File{Name: "refused.png", Data: picture(t, 40, 30)}, refusePhotos: true},
	} {
		onStage(t, setup{}, func(t *testing.T, s *stage) {
			calls := 1
			if c.refusePhotos {
				calls++
				s.Inject(emulator.On{Method: "sendPhoto"}, emulator.Fail(http.StatusBadRequest, "Bad Request: IMAGE_PROCESS_FAILED"))
			}
			seat := s.Topic(forumID, 31, ada)
			s.send(bus.Place{Chat: "-1002", Thread: "31"}, channels.Part{Text: hello.Text, File: keep(t, c.Name, c.Data)})
			if got := seat.Messages(); len(s.Calls()) != calls || got[0].Text != "hello" || !reflect.DeepEqual(*got[0].File, c.File) {
				t.Errorf("%s shows as %+v after %d calls", c.Name, got[0].File, len(s.Calls()))
			}
		})
	}
}

func TestFilesThatCanNeverBeSentAreRefused(t *testing.T) {
	onStage(t, setup{}, func(t *testing.T, s *stage) {
		for words, file := range map[string]*bus.File{
			"empty": keep(t, "a", nil),
			"50 MB": {Name: "b", Size: maxUpload + 1},
			"gone":  {Name: "c", Size: 1, Path: filepath.Join(t.TempDir(), "missing")},
		} {
			_, err := s.channel.Send(t.Context(), adasChat, channels.Part{File: file})
			wantFailure(t, err, channels.Refused, words)
		}
	})
}

func TestUploadsGetLongerThanOtherCalls(t *testing.T) {
	onStage(t, setup{}, func(t *testing.T, s *stage) {
		s.Inject(emulator.On{}, emulator.Delay(callTimeout+time.Second))
		s.send(adasChat, channels.Part{File: keep(t, "a.txt", []byte("a"))})
		_, err := s.channel.Send(t.Context(), adasChat, hello)
		wantFailure(t, err, channels.Transient, "deadline")
	})
}

func TestOpenDownloadsTheLargestPhotoByAFreshLink(t *testing.T) {
	onStage(t, setup{}, func(t *testing.T, s *stage) {
		s.ada.SendPhoto([]byte("full size"), "")
		s.run()
		photo := s.received()[0].Message.Attachments[0]
		s.Inject(emulator.On{Method: emulator.Download, Times: 1}, emulator.Delay(2*time.Second))
		time.AfterFunc(time.Second, s.ExpireFilePaths)
		_, err := s.open(photo)
		wantFailure(t, err, channels.Transient, "404")
		if data, err := s.open(photo); err != nil || string(data) != "full size" {
			t.Fatalf("got %q, %v", data, err)
		}
		_, err = s.open(bus.Attachment{Ref: "unknown"})
		wantFailure(t, err, channels.Refused, "file_id")
	})
}

func TestOpenKeepsToTheLimit(t *testing.T) {
	oversized := make([]byte, maxDownload+1)
	onStage(t, setup{}, func(t *testing.T, s *stage) {
		s.ada.SendDocument("big.bin", oversized, "")
		s.run()
		_, err := s.open(s.received()[0].Message.Attachments[0])
		wantFailure(t, err, channels.Refused, "20 MB")
	})
	for link, words := range map[string]string{"understated.bin": "20 MB", "/srv/bot/local.bin": "--local"} {
		onStage(t, setup{}, func(t *testing.T, s *stage) {
			s.handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if strings.HasSuffix(r.URL.Path, "/getFile") {
					_, _ = io.WriteString(w, `{"ok":true,"result":{"file_size":1,"file_path":"`+link+`"}}`)
				} else {
					_, _ = w.Write(oversized)
				}
			})
			_, err := s.open(bus.Attachment{Ref: "f"})
			wantFailure(t, err, channels.Refused, words)
		})
	}
}

func TestLocalServersFilesAreReadFromItsFolder(t *testing.T) {
	folder, large := t.TempDir(), make([]byte, maxDownload+1)
	onStage(t, setup{Config{LocalFiles: folder}, emulator.Options{Local: folder}}, func(t *testing.T, s *stage) {
		s.ada.SendDocument("big.bin", large, "")
		s.run()
		s.Inject(emulator.On{Method: "getFile"}, emulator.Delay(5*time.Minute))
		if data, err := s.open(s.received()[0].Message.Attachments[0]); err != nil || len(data) != len(large) {
			t.Fatalf("got %d bytes, %v", len(data), err)
		}
		if limit := s.channel.Capabilities().MaxUpload; limit != 2_000_000_000 {
			t.Errorf("files of %d bytes can be sent", limit)
		}
	})

	own, other := strings.Replace(emulator.Token, ":", "~", 1), filepath.Join(folder, "7~another-bot")
	if err := os.WriteFile(other, []byte("not ours"), 0o600); err != nil {
		t.Fatal(err)
	}
	_ = os.Symlink(other, filepath.Join(folder, own, "link")) // where that takes a privilege, it is one more missing file
	for path, words := range map[string]string{
		"/srv/7~another-bot":                "outside the bot's folder",
		"/srv/" + own + "/../7~another-bot": "local_files",
		"/srv/" + own + "/link":             "local_files",
		"/srv/" + emulator.Token + "/gone":  "local_files",
	} {
		onStage(t, setup{Config: Config{LocalFiles: folder}}, func(t *testing.T, s *stage) {
			s.handler = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				_, _ = io.WriteString(w, `{"ok":true,"result":{"file_path":"`+path+`"}}`)
			})
			_, err := s.open(bus.Attachment{Ref: "f"})
			if wantFailure(t, err, channels.Refused, words); strings.Contains(err.Error(), own[len(own)-8:]) {
				t.Errorf("the token is in %v", err)
			}
		})
	}
}

func TestAnswerWithoutEndIsCutOff(t *testing.T) {
	onStage(t, setup{}, func(t *testing.T, s *stage) {
		s.handler = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, err := io.WriteString(w, `{"ok":true,"result":"`)
			for more := strings.Repeat("a", 1<<20); err == nil; {
				_, err = io.WriteString(w, more)
			}
		})
		_, err := s.channel.Send(t.Context(), adasChat, hello)
		wantFailure(t, err, channels.Transient, "without an answer")
	})
}

package xiaoyi

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
	emulator "github.com/clawgate/clawgate/internal/emulator/xiaoyi"
)

func download(t *testing.T, c *Channel, ref string) (string, error) {
	content, err := c.Open(t.Context(), bus.Attachment{Ref: ref})
	if err != nil {
		return "", err
	}
	defer content.Close()
	data, err := io.ReadAll(content)
	return string(data), err
}

func TestFilesArriveByLinkOrInside(t *testing.T) {
	onStage(t, Config{}, func(t *testing.T, s *stage) {
		s.start()
		s.ada.Send(s.File(baseURL, "季度报表.xlsx", []byte("cells")), emulator.Part{"kind": "file", "file": map[string]string{"bytes": "aW5zaWRl"}})
		synctest.Wait()
		var got []string
		for _, attachment := range s.host.Events()[0].Message.Attachments {
			data, err := download(t, s.channel, attachment.Ref)
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, attachment.Name, data)
		}
		if strings.Join(got, " ") != "季度报表.xlsx cells file inside" {
			t.Fatalf("got %q", got)
		}
	})
}

func TestLinksReachNoPrivateAddress(t *testing.T) {
	var reached atomic.Int32
	private := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Add(1) }))
	defer private.Close()
	trusted := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/onward":
			http.Redirect(w, r, private.URL, http.StatusFound)
		case "/huge":
			w.Header().Set("Content-Length", strconv.Itoa(maxDownload+1))
		case "/busy":
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	defer trusted.Close()

	for _, proxy := range []string{"", trusted.URL} { // it answers as a proxy too
		c, err := New(complete(Config{BaseURL: trusted.URL, Proxy: proxy}), channels.Env{})
		if err != nil {
			t.Fatal(err)
		}
		for ref, words := range map[string]string{
			private.URL + "/?signature=hidden":                                 "private address",
			strings.Replace(private.URL, "127.0.0.1", "localhost", 1):          "private address",
			strings.Replace(private.URL, "127.0.0.1", "[::ffff:127.0.0.1]", 1): "private address",
			trusted.URL + "/onward":                                            "private address",
			trusted.URL + "/huge":                                              "30 MB",
			trusted.URL + "/expired?signature=hidden":                          "HTTP 403",
			"file://" + t.TempDir():                                            "not a web address",
			inline:                                                             "neither a link",
		} {
			_, err := download(t, c, ref)
			if wantFailure(t, err, channels.Refused, words); strings.Contains(err.Error(), "hidden") {
				t.Errorf("the link is in %q", err)
			}
		}
		_, err = download(t, c, trusted.URL+"/busy")
		wantFailure(t, err, channels.Transient, "503")
	}
	if reached.Load() > 0 {
		t.Fatal("the private server was reached")
	}
}

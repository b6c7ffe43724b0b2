package web

import (
	"compress/gzip"
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/internal/tooltest"
)

func TestBodiesBecomeText(t *testing.T) {
	const gbk = "\xd6\xd0\xce\xc4"
	late := strings.Repeat("a", 2000) + "中文"
	for _, c := range []struct{ contentType, body, want string }{
		{"text/html; charset=GBK", "<p>" + gbk, "中文"},
		{"text/html", `<meta http-equiv="Content-Type" content="text/html; charset=gb2312"><p>` + gbk, "中文"},
		{"TEXT/HTML", "<meta charset=shift_jis><p>\x93\xfa\x96\x7b", "日本"},
		{"text/html", "<p>" + late, late},
		{"text/html", "<p>caf\xe9", "café"},
		{"text/html; charset=iso-8859-1", "\xef\xbb\xbf<p>中文", "中文"},
		{"", "<!doctype html><p>a &lt; b", "a < b"},
		{"text/plain", "\xff\xfe-N\x87e", "中文"},
		{"text/plain; charset=gb18030", gbk, "中文"},
		{"text/plain", "BM  <b>as</b>\n it is", "BM  <b>as</b>\n it is"},
		{"application/ld+json", `{"a":  "` + late + `"}`, `{"a":  "` + late + `"}`},
		{"application/x-yaml", "a: 1", "a: 1"},
		{"application/octet-stream", "# Read me", "# Read me"},
		{"text/plain", "", "(no output)"},
	} {
		serving(t, c.contentType, c.body).Gives("web_fetch", home, c.want)
	}
}

func TestWhatIsNoTextGetsAdvice(t *testing.T) {
	serving(t, "application/pdf", "%PDF-1.7\n").Fails("web_fetch", home, "(application/pdf, 9 bytes)")
	serving(t, "text/html", "%PDF-1.7\n").Fails("web_fetch", home, "read_pdf")
	serving(t, "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", "PK\x03\x04").Fails("web_fetch", home, "read_excel")
	serving(t, "", "\x89PNG\r\n\x1a\n").Fails("web_fetch", home, "image/png")
	serving(t, "text/html", "<title>App</title><div id=root></div><script>start()</script>").Fails("web_fetch", home, "JavaScript")
}

func TestTruncationIsNotedAndSplitsNoSecret(t *testing.T) {
	b := serving(t, "text/plain", "一二三"+tooltest.Secret)
	b.Gives("web_fetch", args{"url": home["url"], "max_chars": 6}, "[Truncated to the first 6 characters. For more, raise max_chars, up to 500000.]\n一二三[se")
	b.Gives("web_fetch", args{"url": home["url"], "max_chars": 11}, "一二三[secret]")
	got := serving(t, "text/plain", strings.Repeat("字", 60_000)).Run("web_fetch", home)
	if !strings.HasPrefix(got.Text, "[Truncated to the first 50000") || strings.Count(got.Whole, "字") != 50_000 {
		t.Errorf("got %.100q, and %d bytes in all", got.Text, len(got.Whole))
	}
}

func TestEndlessCompressedBodyIsCut(t *testing.T) {
	t.Parallel()
	b := newSite(t, Config{}, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		w.Header().Set("Content-Encoding", "gzip")
		packed, filler := gzip.NewWriter(w), []byte(strings.Repeat("字", 100_000))
		_, err := fmt.Fprint(packed, strings.Repeat(" ", 2001), "<p>中文<!--")
		for err == nil {
			_, err = packed.Write(filler)
		}
	})
	b.Gives("web_fetch", home, "[Truncated: only the first 5 MiB were downloaded.]\n中文")
}

func TestPagesPastTheLimitsAreRefused(t *testing.T) {
	t.Parallel()
	serving(t, "text/html", strings.Repeat("<div>", 500)+"deep").Gives("web_fetch", home, "deep")
	serving(t, "text/html", strings.Repeat("<div>", 100_000)).Fails("web_fetch", home, "nested too deeply")

	// HTML reopens unclosed formatting in every paragraph, so this tree has millions of nodes.
	page := "<p>"
	for i := range 400 {
		page += fmt.Sprintf("<b id=%d>", i)
	}
	serving(t, "text/html", page+strings.Repeat("<p>x", 20_000)).Fails("web_fetch", home, "too complex")

	links := `<base href="/` + strings.Repeat("a", 7000) + `/">` + strings.Repeat("<a href=x>x</a>", 70_000)
	if got := serving(t, "text/html", links).Run("web_fetch", args{"url": home["url"], "max_chars": 1e9}); !strings.Contains(got.Text, "the most that can be read") {
		t.Errorf("got %.200q", got.Text)
	}
}

func TestRedirectsAndFailures(t *testing.T) {
	b := newSite(t, Config{}, func(w http.ResponseWriter, r *http.Request) {
		switch _, noCookie := r.Cookie("seen"); r.URL.Path {
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		case "/old":
			if noCookie == nil {
				t.Error("a cookie outlived its fetch")
			}
			http.SetCookie(w, &http.Cookie{Name: "seen", Value: "1"})
			http.Redirect(w, r, "/new/", http.StatusMovedPermanently)
		case "/new/":
			fmt.Fprint(w, "<html><a href=next>cookie: ", noCookie == nil)
		case "/brotli":
			w.Header().Set("Content-Encoding", "br")
		case "/broken":
			w.Header().Set("Content-Length", "1000")
			fmt.Fprint(w, "the start")
		case "/slow":
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		default:
			http.NotFound(w, r)
		}
	})
	for range 2 {
		b.Gives("web_fetch", args{"url": "http://site.test/old"}, "[cookie: true](http://site.test/new/next)")
	}
	for path, want := range map[string]string{"loop": "more than 10 times", "gone": "HTTP 404 Not Found", "brotli": "compressed with br", "broken": "unexpected EOF"} {
		b.Fails("web_fetch", args{"url": "http://site.test/" + path}, want)
	}
	b.Fails("web_fetch", args{"url": "http://typo.test"}, "the name typo.test was not resolved (no such host)")
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if got := b.Prepare("web_fetch", args{"url": "http://site.test/slow"}).Run(ctx); !got.Failed || !strings.Contains(got.Text, "out of time") {
		t.Errorf("got %+v", got)
	}
}

func TestPrivateTargetsAreRefusedUnlessAllowed(t *testing.T) {
	site := func(w http.ResponseWriter, r *http.Request) {
		if r.Host == "site.test" {
			http.Redirect(w, r, r.FormValue("to"), http.StatusFound)
		}
		fmt.Fprint(w, "inside")
	}
	closed, open := newSite(t, Config{}, site), newSite(t, Config{AllowPrivate: []string{"wiki.lan", "127.0.0.0/8", "::1"}}, site)
	for _, target := range []string{"http://127.0.0.1:8080/", "http://[::1]/", "http://[::ffff:127.0.0.1]/", "http://wiki.lan/"} {
		for _, address := range []string{target, "http://site.test/?to=" + target} {
			closed.Fails("web_fetch", args{"url": address}, "private address")
			open.Gives("web_fetch", args{"url": address}, "inside")
		}
	}
	closed.Fails("web_fetch", args{"url": "http://site.test/?to=file:///notes"}, "not a web address")
}

func TestPolicyIsGivenTheNormalURL(t *testing.T) {
	b := serving(t, "", "")
	for typed, want := range map[string]string{
		" HTTPS://Site.Test:443/A#part\n": "https://site.test/A", "site.test": "https://site.test", "site.test:8443/a": "https://site.test:8443/a",
		"//site.test/a?u=http://b": "https://site.test/a?u=http://b", "10.0.0.1:8443": "https://10.0.0.1:8443",
		"http://site.test/中 (x)?q=文 a&b=%20": "http://site.test/%E4%B8%AD%20%28x%29?q=%E6%96%87%20a&b=%20",
		"http://site.test/Go_(game)":         "http://site.test/Go_(game)",
	} {
		if call := b.Prepare("web_fetch", args{"url": typed}); call.URL != want || call.Tool.Reach != tools.Web || !call.Tool.Replayable {
			t.Errorf("%q gave %q", typed, call.URL)
		}
	}
	for _, typed := range []string{"", "/notes", "file:///notes", "ftp://site.test", "javascript:f()", "two words", "http://me:pw@site.test", "http://site.test/" + strings.Repeat("a", maxURL)} {
		if got, err := Normalize(typed); err == nil {
			t.Errorf("%.50q gave %.50q", typed, got)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		typed := rapid.StringMatching(`(https?://)?[aB中.]{1,4}(:80|:443|:1)?(/[a/%20 ?#&中()"]{0,8})?`).Draw(t, "url")
		if once, err := Normalize(typed); err == nil {
			if twice, _ := Normalize(once); twice != once || strings.ContainsAny(once, ` #"`) {
				t.Errorf("%q gave %q, and then %q", typed, once, twice)
			}
		}
	})
}

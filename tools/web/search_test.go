package web

import (
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/clawgate/clawgate/tools/internal/tooltest"
)

const apiKey = "made-up-search-key"

// found is what every emulated service finds: nothing for a query with "nothing" in it.
func found(query string, most int) (hits []map[string]string) {
	hits = []map[string]string{}
	for i := 1; i <= most && !strings.Contains(query, "nothing"); i++ {
		snippet := fmt.Sprint("潮汐 & tides ", i)
		if i == 2 {
			snippet = ""
		}
		hits = append(hits, map[string]string{"title": fmt.Sprint("Title ", i), "url": fmt.Sprintf("https://site.test/%d?a=b%%20c&d", i), "content": snippet, "description": snippet})
	}
	return hits
}

func reply(w http.ResponseWriter, status int, body any) {
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

const challenge = `<html><div class="anomaly-modal__title">Are you a person?</div><form id="challenge-form"></form>`

// services emulates the four back ends at their own addresses. Each repeats the query, as the real ones do.
func services() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST html.duckduckgo.com/html/", func(w http.ResponseWriter, r *http.Request) {
		q := r.PostFormValue("q")
		switch {
		case !strings.HasPrefix(r.UserAgent(), "Mozilla/") || !r.PostForm.Has("b"):
			w.WriteHeader(http.StatusAccepted)
			fmt.Fprint(w, challenge)
			return
		case strings.Contains(" "+q, " !"):
			http.Redirect(w, r, "https://elsewhere.test/", http.StatusFound)
			return
		}
		fmt.Fprintf(w, `<input name=q value="%s"><div id="links">`, html.EscapeString(q))
		hits := found(q, 12)
		if len(hits) == 0 {
			fmt.Fprintf(w, `<div class="result result--no-result"><div class="no-results">No  results.</div>%s</div>`, html.EscapeString(q))
			return
		}
		fmt.Fprint(w, `<div class="result web-result result--ad"><h2><a class="result__a" href="https://shop.test/">Ad</a></h2></div>`,
			`<div class="result web-result"><h2><a class="result__a" href="https://duckduckgo.com/y.js?ad=1">Ad</a></h2></div>`)
		for i, h := range hits {
			link := h["url"]
			if i%2 == 0 {
				link = "//duckduckgo.com/l/?uddg=" + url.QueryEscape(link) + "&rut=abc"
			}
			fmt.Fprintf(w, `<div class="result web-result "><h2><a href="%s" class='result__a'>%s</a></h2>`, html.EscapeString(link), h["title"])
			if h["content"] != "" {
				fmt.Fprintf(w, `<a class="result__snippet">%s</a>`, strings.Replace(html.EscapeString(h["content"]), "tides", "<b>tides</b>", 1))
			}
			fmt.Fprint(w, "</div>")
		}
	})
	mux.HandleFunc("GET searx.lan/sub/search", func(w http.ResponseWriter, r *http.Request) {
		switch q := r.FormValue("q"); {
		case strings.HasPrefix(r.UserAgent(), "Go-http-client"):
			w.WriteHeader(http.StatusTooManyRequests)
		case r.FormValue("format") != "json":
			fmt.Fprint(w, "<html>")
		default:
			reply(w, http.StatusOK, args{"query": q, "results": found(q, 25), "suggestions": []string{q}, "unresponsive_engines": []any{}})
		}
	})
	var last time.Time
	mux.HandleFunc("GET api.search.brave.com/res/v1/web/search", func(w http.ResponseWriter, r *http.Request) {
		fail := func(status int, code string) {
			reply(w, status, args{"type": "ErrorResponse", "error": args{"status": status, "code": code, "detail": "See the code."}})
		}
		q := r.FormValue("q")
		count, _ := strconv.Atoi(r.FormValue("count"))
		switch hits := found(q, count); {
		case r.Header.Get("X-Subscription-Token") != apiKey:
			fail(http.StatusUnprocessableEntity, "SUBSCRIPTION_TOKEN_INVALID")
		case count < 1 || count > 20 || len(strings.Fields(q)) > 50 || r.Header.Get("Accept") != "application/json":
			fail(http.StatusUnprocessableEntity, "VALIDATION")
		case time.Since(last) < time.Second:
			fail(http.StatusTooManyRequests, "RATE_LIMITED")
		case len(hits) == 0:
			reply(w, http.StatusOK, args{"query": args{"original": q}})
		default:
			if r.FormValue("text_decorations") != "false" {
				hits[0]["description"] = "<strong>" + q + "</strong>"
			}
			reply(w, http.StatusOK, args{"query": args{"original": q}, "web": args{"results": hits}})
		}
		last = time.Now()
	})
	mux.HandleFunc("POST api.tavily.com/search", func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			Query string
			Most  int `json:"max_results"`
		}
		switch {
		case r.Header.Get("Authorization") != "Bearer "+apiKey:
			reply(w, http.StatusUnauthorized, args{"detail": args{"error": "Unauthorized"}})
		case json.NewDecoder(r.Body).Decode(&request) != nil:
			reply(w, http.StatusBadRequest, args{"detail": args{"error": "Bad request"}})
		default:
			reply(w, http.StatusOK, args{"query": request.Query, "answer": nil, "results": found(request.Query, request.Most)})
		}
	})
	return mux
}

// inMemory is a transport without sockets, so that time can be faked.
type inMemory struct{ http.Handler }

func (m inMemory) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	m.ServeHTTP(w, r)
	return w.Result(), nil
}

var configs = map[string]Config{
	"duckduckgo": {}, "searxng": {Search: "SearXNG", BaseURL: "http://searx.lan/sub/search/"},
	"brave": {Search: "brave", APIKey: apiKey + "\n"}, "tavily": {Search: "tavily", APIKey: apiKey},
}

func newSearch(t *testing.T, c Config, service http.Handler) *tooltest.Bench {
	s, err := c.searcher(&http.Client{Transport: inMemory{service}})
	tooltest.Check(t, err)
	return tooltest.New(t, s.tool())
}

func TestEveryBackEndGivesTheSameList(t *testing.T) {
	for name, c := range configs {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b := newSearch(t, c, services())
				b.Gives("web_search", args{"query": "!g tides & 潮汐 https://leak.test/?x", "count": 3}, "1. Title 1\nhttps://site.test/1?a=b%20c&d\n潮汐 & tides 1\n\n"+
					"2. Title 2\nhttps://site.test/2?a=b%20c&d\n\n3. Title 3\nhttps://site.test/3?a=b%20c&d\n潮汐 & tides 3")
				b.Gives("web_search", args{"query": "nothing https://leak.test/"}, "No results. Try other or fewer words.")
				for count, want := range map[int]int{0: 5, -1: 1, 10: 10, 99: 10} {
					if got := b.Text("web_search", args{"query": "tides", "count": count}); strings.Count(got, "Title") != want {
						t.Errorf("count %d gave:\n%s", count, got)
					}
				}
			})
		})
	}
}

func TestFailureIsNotNoResultsAndShowsNoKey(t *testing.T) {
	for _, c := range []struct {
		backend    string
		status     int
		body, want string
	}{
		{"duckduckgo", 202, challenge, "blocking"},
		{"duckduckgo", 200, challenge, "blocking"},
		{"duckduckgo", 301, "", "blocking"},
		{"duckduckgo", 418, "", "blocking"},
		{"duckduckgo", 200, "<p>A new design", "not a list of results"},
		{"duckduckgo", 503, "", "HTTP 503"},
		{"searxng", 403, "", "search.formats"},
		{"searxng", 429, "", "limiter"},
		{"searxng", 200, `{"results":[],"unresponsive_engines":[["google","CAPTCHA"]]}`, "google CAPTCHA"},
		{"searxng", 200, "<html>", "web.base_url"},
		{"brave", 422, `{"error":{"code":"SUBSCRIPTION_TOKEN_INVALID","detail":"` + apiKey + `"}}`, "web.api_key"},
		{"brave", 422, `{"error":{"code":"VALIDATION","detail":"No good: ` + apiKey + `"}}`, "No good: [secret]"},
		{"brave", 429, "", "429"},
		{"brave", 307, "", "HTTP 307"},
		{"tavily", 401, "", "web.api_key"},
		{"tavily", 432, `{"detail":{"error":"` + strings.Repeat("x", 465) + apiKey + `"}}`, "HTTP 432: xxx"},
		{"tavily", 200, "{}", "not a list of results"},
		{"tavily", 200, strings.Repeat(" ", maxAnswer+1), "too large"},
	} {
		synctest.Test(t, func(t *testing.T) {
			got := newSearch(t, configs[c.backend], http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Host == "elsewhere.test" {
					t.Error("a redirect was followed")
				}
				w.Header().Set("Location", "https://elsewhere.test/")
				w.WriteHeader(c.status)
				fmt.Fprint(w, c.body)
			})).Run("web_search", args{"query": "tides"})
			if !got.Failed || !strings.Contains(got.Text, c.want) || strings.Contains(got.Text, apiKey[:5]) {
				t.Errorf("%s with %d: %+v", c.backend, c.status, got)
			}
		})
	}
}

func TestSearchesArePacedAndABlockIsRespected(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var asked []time.Time
		blocked, service := false, services()
		b := newSearch(t, Config{}, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if asked = append(asked, time.Now()); blocked {
				w.WriteHeader(http.StatusAccepted)
			}
			service.ServeHTTP(w, r)
		}))
		search := args{"query": "tides"}
		b.Text("web_search", search)
		blocked = true
		b.Fails("web_search", search, "blocking")
		blocked = false
		b.Fails("web_search", search, "blocking")
		time.Sleep(restTime)
		b.Text("web_search", search)
		if len(asked) != 3 || asked[1].Sub(asked[0]) != time.Second {
			t.Errorf("it asked at %v", asked)
		}
	})
}

func TestBraveIsAskedAgainAfterASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shared := services()
		for range 2 { // two gateways with one key
			newSearch(t, configs["brave"], shared).Text("web_search", args{"query": "tides"})
		}
		newSearch(t, configs["brave"], shared).Fails("web_search", args{"query": strings.Repeat("a ", 51)}, "50 words")
	})
}

func TestSearchServiceMayBePrivate(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"results":[{"title":"A","url":"javascript:f()"},{"title":"B\nC","url":"http://b.test/#1"},{"title":"D","url":"http://b.test/#2"}]}`)
	}))
	set, err := Tools(Config{Search: "searxng", BaseURL: server.URL + "?token=hidden"})
	tooltest.Check(t, err)
	b := tooltest.New(t, set...)
	b.Gives("web_search", args{"query": "tides"}, "1. B C\nhttp://b.test/")
	b.Fails("web_fetch", args{"url": server.URL}, "private address")
	server.Close()
	if got := b.Run("web_search", args{"query": "tides"}); !got.Failed || strings.Contains(got.Text, "hidden") {
		t.Errorf("got %+v", got)
	}
}

func TestConfigErrorsBeginWithTheKey(t *testing.T) {
	for want, c := range map[string]Config{
		"search is":        {Search: "bing"},
		"base_url is":      {Search: "searxng"},
		"base_url is not":  {BaseURL: "localhost:8888"},
		"api_key is empty": {Search: "tavily"},
		"api_key is set":   {APIKey: apiKey},
		"api_key has":      {Search: "brave", APIKey: apiKey + "\nmore"},
		"proxy is":         {Proxy: apiKey},
		"allow_private: ":  {AllowPrivate: []string{"http://me:" + apiKey + "@nas"}},
	} {
		if err := c.Validate(); err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), apiKey) {
			t.Errorf("%+v gave %v", c, err)
		}
	}
}

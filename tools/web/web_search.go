package web

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"golang.org/x/time/rate"

	"github.com/clawgate/clawgate/internal/httpclient"
	"github.com/clawgate/clawgate/internal/secret"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/tools"
)

const (
	defaultHits = 5
	maxHits     = 10
	maxQuery    = 400     // characters, which is Brave's limit and within DuckDuckGo's
	maxSnippet  = 500     // characters
	maxAnswer   = 2 << 20 // bytes
	// restTime is how long a back end that has blocked us is left alone, as asking again may prolong that.
	restTime = 5 * time.Minute
)

//go:embed web_search.md
var searchDescription string

// A backend is a search service.
type backend struct {
	name    string
	baseURL string // its default, if it has one
	keyed   bool
	// interval is the least time between requests.
	interval time.Duration
	request  func(q query) (*http.Request, error)
	// hits reads any answer. It returns no error only if the search was carried out.
	hits func(response *http.Response, body []byte) ([]hit, error)
}

func backendNamed(name string) (backend, bool) {
	b, ok := map[string]backend{
		"duckduckgo": {"DuckDuckGo", "https://html.duckduckgo.com", false, time.Second, duckDuckGoRequest, duckDuckGoHits},
		"searxng":    {"SearXNG", "", false, 0, searXNGRequest, searXNGHits},
		"brave":      {"Brave", "https://api.search.brave.com", true, time.Second, braveRequest, braveHits},
		"tavily":     {"Tavily", "https://api.tavily.com", true, 0, tavilyRequest, tavilyHits},
	}[name]
	return b, ok
}

type query struct {
	base  *url.URL
	key   string
	text  string
	count int
}

// endpoint returns the address of a path below the base, which the operator may have written out already.
func (q query) endpoint(path string, parameters url.Values) string {
	address := *q.base
	address.Path = strings.TrimSuffix(strings.TrimRight(address.Path, "/"), strings.TrimRight(path, "/")) + path
	all := address.Query()
	maps.Copy(all, parameters)
	address.RawQuery = all.Encode()
	return address.String()
}

type hit struct{ Title, URL, Content string }

var (
	errBlocked = errors.New("it is blocking this address for too many automated searches; the operator can choose another back end in web.search")
	errTooFast = errors.New("it limits how often it is asked (HTTP 429); try again later")
)

type searcher struct {
	backend
	base      *url.URL
	key       string
	client    http.Client
	pace      *rate.Limiter
	blockedAt atomic.Pointer[time.Time]
}

func newSearcher(b backend, base *url.URL, key string, transport http.RoundTripper) *searcher {
	return &searcher{backend: b, base: base, key: key, pace: rate.NewLimiter(rate.Every(b.interval), 1), client: http.Client{
		Transport: transport,
		// A redirect would carry the key elsewhere, and DuckDuckGo's is a refusal.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

func (s *searcher) tool() *tools.Tool {
	return tools.New(tools.Tool{Name: "web_search", Description: searchDescription, Reach: tools.Web, Replayable: true}, searchArguments{}, s.run)
}

type searchArguments struct {
	Query string `json:"query" alias:"q"`
	Count int    `json:"count,omitempty" alias:"max_results,num_results,limit" jsonschema:"1-10, default 5"`
}

func (a *searchArguments) Normalize() error {
	a.Query, a.Count = oneLine(a.Query), min(max(cmp.Or(a.Count, defaultHits), 1), maxHits)
	switch {
	case a.Query == "":
		return errors.New("query is empty")
	case utf8.RuneCountInString(a.Query) > maxQuery:
		return fmt.Errorf("query is longer than %d characters; search for a few key words", maxQuery)
	}
	return nil
}

func (s *searcher) run(ctx context.Context, _ tools.Env, a searchArguments) (tools.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTime)
	defer cancel()
	q := query{s.base, s.key, a.Query, a.Count}
	hits, err := s.ask(ctx, q)
	if errors.Is(err, errTooFast) && s.interval > 0 { // another user of the key took our turn
		hits, err = s.ask(ctx, q)
	}
	if err != nil {
		// Masked before it is cut, since a service may quote the key.
		reason := text.Excerpt(secret.NewMasker(s.key).Hide(err.Error()), maxSnippet)
		return tools.Result{}, fmt.Errorf("the search with %s failed, which says nothing about whether there are results: %s", s.name, reason)
	}
	return tools.Result{Text: list(hits, a.Count)}, nil
}

func (s *searcher) ask(ctx context.Context, q query) ([]hit, error) {
	request, err := s.request(q)
	if err != nil {
		return nil, httpclient.WithoutURL(err)
	}
	if !s.resting() && s.pace.Wait(ctx) != nil {
		return nil, errors.New("too many searches are waiting their turn; try again shortly")
	}
	if s.resting() { // which may have begun during the wait
		return nil, errBlocked
	}
	request.Header.Set("User-Agent", userAgent)
	response, err := s.client.Do(request.WithContext(ctx))
	if err != nil {
		return nil, errors.New(cause(err))
	}
	defer response.Body.Close()
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxAnswer))
	if err != nil {
		return nil, fmt.Errorf("read its answer: %s", cause(err))
	}
	hits, err := s.hits(response, body)
	if errors.Is(err, errBlocked) {
		s.blockedAt.Store(new(time.Now()))
	}
	return hits, err
}

func (s *searcher) resting() bool {
	since := s.blockedAt.Load()
	return since != nil && time.Since(*since) < restTime
}

// list shows the first hits that web_fetch could follow, each once.
func list(hits []hit, count int) string {
	var entries []string
	seen := map[string]bool{"": true}
	for _, h := range hits {
		if address := follow(&url.URL{}, h.URL); !seen[address] && len(entries) < count {
			seen[address] = true
			entry := fmt.Sprintf("%d. %s\n%s\n%s", len(entries)+1, text.Excerpt(h.Title, maxSnippet), address, text.Excerpt(h.Content, maxSnippet))
			entries = append(entries, strings.TrimSpace(entry))
		}
	}
	return cmp.Or(strings.Join(entries, "\n\n"), "No results. Try other or fewer words.")
}

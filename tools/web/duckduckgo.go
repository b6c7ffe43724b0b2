package web

import (
	"bytes"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
)

// duckDuckGoRequest asks for the first page only: asking for another without its token gets the address blocked.
func duckDuckGoRequest(q query) (*http.Request, error) {
	terms := strings.Fields(q.text)
	for i, term := range terms {
		if len(term) > 1 && (term[0] == '!' || term[len(term)-1] == '!') { // a bang would redirect to another site
			terms[i] = "'" + term + "'"
		}
	}
	form := url.Values{"q": {strings.Join(terms, " ")}, "b": {""}, "kl": {"wt-wt"}}
	if utf8.RuneCountInString(form.Get("q")) >= 500 {
		return nil, errors.New("the query is too long")
	}
	request, err := http.NewRequest(http.MethodPost, q.endpoint("/html/", nil), strings.NewReader(form.Encode()))
	if err == nil {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	return request, err
}

func duckDuckGoHits(response *http.Response, body []byte) ([]hit, error) {
	switch response.StatusCode {
	case http.StatusOK:
	case http.StatusAccepted, http.StatusMovedPermanently, http.StatusBadRequest, http.StatusForbidden, http.StatusTeapot, http.StatusTooManyRequests:
		return nil, errBlocked
	default:
		return nil, refusal(response, "")
	}
	page, err := html.Parse(bytes.NewReader(body))
	if err != nil {
		return nil, errUnknownAnswer
	}
	var hits []hit
	var blocks int
	for n := range page.Descendants() {
		if attribute(n, "id") == "challenge-form" || strings.Contains(attribute(n, "class"), "anomaly-modal") {
			return nil, errBlocked
		}
		if h := duckDuckGoHit(n); h.URL != "" {
			if blocks++; !hasClass(n, "result--ad") && !strings.Contains(h.URL, "duckduckgo.com/y.js") {
				hits = append(hits, h)
			}
		}
	}
	if blocks == 0 && !strings.Contains(words(page), "No results.") {
		return nil, errUnknownAnswer
	}
	return hits, nil
}

// duckDuckGoHit returns the hit of which n is the block, if it is one.
func duckDuckGoHit(n *html.Node) (h hit) {
	if !hasClass(n, "web-result") {
		return h
	}
	for part := range n.Descendants() {
		if hasClass(part, "result__a") {
			h.Title, h.URL = words(part), attribute(part, "href")
		} else if hasClass(part, "result__snippet") {
			h.Content = words(part)
		}
	}
	if link, err := url.Parse(h.URL); err == nil && link.Path == "/l/" && link.Query().Has("uddg") {
		h.URL = link.Query().Get("uddg")
	}
	return h
}

func hasClass(n *html.Node, class string) bool {
	return slices.Contains(strings.Fields(attribute(n, "class")), class)
}

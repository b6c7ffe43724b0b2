package web

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/html"
)

var errUnknownAnswer = errors.New("its answer is not a list of results; the operator should check web.base_url")

// refusal words an answer other than 200, with the service's own reason if it gave one.
func refusal(response *http.Response, reason string) error {
	return errors.New(strings.TrimSuffix("it answered "+status(response)+": "+reason, ": "))
}

const badKey = "the key was refused; the operator should check web.api_key"

func searXNGRequest(q query) (*http.Request, error) {
	return http.NewRequest(http.MethodGet, q.endpoint("/search", url.Values{"q": {q.text}, "format": {"json"}}), nil)
}

func searXNGHits(response *http.Response, body []byte) ([]hit, error) {
	var answer struct {
		Results      []hit
		Unresponsive []any `json:"unresponsive_engines"`
	}
	switch err := json.Unmarshal(body, &answer); {
	case response.StatusCode == http.StatusForbidden:
		return nil, refusal(response, "the operator must add json to search.formats in its settings.yml")
	case response.StatusCode == http.StatusTooManyRequests:
		return nil, refusal(response, "its limiter allows few JSON requests; the operator can turn that off")
	case response.StatusCode != http.StatusOK:
		return nil, refusal(response, "")
	case err != nil || answer.Results == nil:
		return nil, errUnknownAnswer
	case len(answer.Results) == 0 && len(answer.Unresponsive) > 0:
		return nil, fmt.Errorf("its engines did not answer: %v", answer.Unresponsive)
	}
	return answer.Results, nil
}

func braveRequest(q query) (*http.Request, error) {
	const maxWords = 50
	if len(strings.Fields(q.text)) > maxWords {
		return nil, fmt.Errorf("the query has more than %d words", maxWords)
	}
	parameters := url.Values{"q": {q.text}, "count": {strconv.Itoa(q.count)}, "text_decorations": {"false"}}
	request, err := http.NewRequest(http.MethodGet, q.endpoint("/res/v1/web/search", parameters), nil)
	if err == nil {
		request.Header.Set("Accept", "application/json")
		request.Header.Set("X-Subscription-Token", q.key)
	}
	return request, err
}

func braveHits(response *http.Response, body []byte) ([]hit, error) {
	var answer struct {
		Web struct { // absent when nothing was found
			Results []struct{ Title, URL, Description string }
		}
		Error struct{ Code, Detail string }
	}
	switch err := json.Unmarshal(body, &answer); {
	case response.StatusCode == http.StatusTooManyRequests:
		return nil, errTooFast
	case answer.Error.Code == "SUBSCRIPTION_TOKEN_INVALID":
		return nil, refusal(response, badKey)
	case response.StatusCode != http.StatusOK:
		return nil, refusal(response, answer.Error.Detail)
	case err != nil:
		return nil, errUnknownAnswer
	}
	var hits []hit
	for _, result := range answer.Web.Results {
		hits = append(hits, hit{html.UnescapeString(result.Title), result.URL, html.UnescapeString(result.Description)})
	}
	return hits, nil
}

func tavilyRequest(q query) (*http.Request, error) {
	body, _ := json.Marshal(map[string]any{"query": q.text, "max_results": q.count}) // a string and a number
	request, err := http.NewRequest(http.MethodPost, q.endpoint("/search", nil), bytes.NewReader(body))
	if err == nil {
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Authorization", "Bearer "+q.key)
	}
	return request, err
}

func tavilyHits(response *http.Response, body []byte) ([]hit, error) {
	var answer struct {
		Results []hit
		Detail  struct{ Error string }
	}
	switch err := json.Unmarshal(body, &answer); {
	case response.StatusCode == http.StatusUnauthorized:
		return nil, refusal(response, badKey)
	case response.StatusCode != http.StatusOK:
		return nil, refusal(response, answer.Detail.Error)
	case err != nil || answer.Results == nil:
		return nil, errUnknownAnswer
	}
	return answer.Results, nil
}

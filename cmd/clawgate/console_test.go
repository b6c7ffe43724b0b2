package main

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
)

func TestConsolesCodeIsPrintedOnceAndAgainAfterAReset(t *testing.T) {
	t.Parallel()
	s := serving(t, obedient)
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	setUp := func(code string, want int) {
		t.Helper()
		response, err := client.PostForm(s.url("/login/setup"), url.Values{"code": {code}, "name": {"ada"}, "password": {"long enough!"}, "again": {"long enough!"}})
		if err != nil {
			t.Fatal(err)
		}
		if response.Body.Close(); response.StatusCode != want {
			t.Fatalf("the code %q got %d, want %d", code, response.StatusCode, want)
		}
	}
	code := regexp.MustCompile(`(?:[A-Z2-7]{4}-){3}[A-Z2-7]{4}`)
	s.until("the code is printed", func() bool { return strings.Contains(s.Log(), "one-time code") })
	first := code.FindString(s.Log())
	setUp(first, http.StatusSeeOther)
	setUp(first, http.StatusForbidden)
	second := code.FindString(s.cli("console", "reset"))
	setUp(first, http.StatusForbidden)
	setUp(second, http.StatusSeeOther)
}

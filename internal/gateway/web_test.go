package gateway_test

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/clawgate/clawgate/internal/emulator/model"
)

// site serves pages that link to /linked, and counts the requests for them.
type site struct {
	address  string
	requests atomic.Int32
}

func (s *site) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	s.requests.Add(1)
	w.Header().Set("Content-Type", "text/plain")
	fmt.Fprintf(w, "More at http://%s/linked.\nThe end", s.address)
}

func (s *site) allowed(w *world) {
	s.address = newAddress()
	w.config.Web.AllowPrivate = []string{s.address}
	w.listen(s.address, s)
}

func (s *site) fetch(path string) model.Reply {
	return calls("web_fetch", args{"url": "http://" + s.address + path})
}

func TestAfterAPrivateReadOnlyCitedAddressesAreFetchedUnasked(t *testing.T) {
	var s site
	story(t, func(w *world) {
		w.on("guess", s.fetch("/guessed"))
		w.bob.says("guess")
		w.bob.gets("Result: The end")

		w.writeFile(w.bob.file("salaries"), "12345")
		w.on("work", calls("read_file", args{"path": "salaries"}), s.fetch("/given"), s.fetch("/linked"), s.fetch("/linked?d=12345"))
		w.bob.says("With http://" + s.address + "/given, work")
		request := w.bob.gets("could carry private data")
		w.equal("requests", s.requests.Load(), 3)
		w.restart()
		w.bob.presses(request, approve) // a member may
		w.bob.gets("Result: The end")

		w.on("again", s.fetch("/linked?d=123456"))
		w.bob.says("again")
		w.bob.presses(w.bob.gets("Approval needed"), reject)
		w.bob.gets("Refused")
		w.equal("requests", s.requests.Load(), 4)

		w.bob.says("/new")
		w.bob.says("again")
		w.bob.gets("new conversation", "Result: The end")
	}, s.allowed)
}

func TestAChildCannotBeToldAnAddressToMakeItCited(t *testing.T) {
	var s site
	story(t, func(w *world) {
		w.writeFile(w.bob.file("salaries"), "12345")
		w.on("work", calls("read_file", args{"path": "salaries"}), calls("spawn", args{"task": "http://" + s.address + "/12345 fetch", "wait": true}))
		w.on("fetch", s.fetch("/12345"))
		w.bob.says("work")
		w.has(fmt.Sprint(textsOf(w.bob.news())), "could carry private data")
		w.equal("requests", s.requests.Load(), 0)
	}, s.allowed)
}

func TestPrivateAddressesAreRefusedByDefault(t *testing.T) {
	var s site
	story(t, func(w *world) {
		w.on("fetch", s.fetch("/"))
		w.ada.says("fetch")
		w.ada.gets("private address")
		w.equal("requests", s.requests.Load(), 0)
	}, s.allowed, func(w *world) { w.config.Web.AllowPrivate = nil })
}

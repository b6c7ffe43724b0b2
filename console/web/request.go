package web

import (
	"bytes"
	"encoding/json"
	"html/template"
	"net/http"
	"net/url"
	"strconv"

	"github.com/clawgate/clawgate/internal/locale"
	"github.com/clawgate/clawgate/internal/text"
)

// A Request is one call of a route. Its form has been read, within the route's limit.
type Request struct {
	*http.Request
	W        http.ResponseWriter
	Language locale.Language
	// User is the name of the account. On an open route it is empty.
	User string

	site  *Site
	views *views
	began bool // the response can no longer become an error page
}

func (s *Site) newRequest(w http.ResponseWriter, r *http.Request, views *views) *Request {
	w.Header().Set("Content-Security-Policy", policy)
	w.Header().Set("Referrer-Policy", "same-origin")
	w.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
	w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
	return &Request{Request: r, W: w, Language: languageOf(r), site: s, views: views}
}

// Say returns a phrase in the reader's language.
func (r *Request) Say(phrase string, args ...any) string { return r.Language.Say(phrase, args...) }

// Scripted reports whether console.js made the request, and so expects a fragment.
func (r *Request) Scripted() bool { return r.Header.Get("X-Console") != "" }

// Number returns the whole number in a wildcard of the path, or else in a field, or 0.
func (r *Request) Number(name string) int64 {
	value := r.PathValue(name)
	if value == "" {
		value = r.FormValue(name)
	}
	n, err := strconv.ParseInt(value, 10, 64)
	if err != nil {
		return 0
	}
	return n
}

// Page responds with one of the area's templates inside the layout.
func (r *Request) Page(title, name string, data any) error {
	return r.page(http.StatusOK, title, name, data)
}

func (r *Request) page(status int, title, name string, data any) error {
	content, err := r.Render(name, data)
	if err != nil {
		return err
	}
	frame := layout{
		Title: title, Content: content, Language: r.Language, Theme: Cookie(r.Request, themeCookie), User: r.User,
		Here: "/", Assets: r.views.assets, Notice: r.takeNotice(),
	}
	if r.Method == http.MethodGet {
		frame.Here = r.URL.RequestURI()
	}
	if r.User != "" {
		frame.Menu = r.menu()
	}
	whole, err := r.Render("layout", frame)
	if err != nil {
		return err
	}
	return r.send(status, "text/html; charset=utf-8", []byte(whole))
}

type layout struct {
	Title, Theme, User, Here, Notice string
	Language                         locale.Language
	Content                          template.HTML
	Assets                           assetNames
	Menu                             []menuGroup
}

// Fragment responds with one of the area's templates alone, for console.js to put into the page.
func (r *Request) Fragment(name string, data any) error {
	fragment, err := r.Render(name, data)
	if err != nil {
		return err
	}
	return r.send(http.StatusOK, "text/html; charset=utf-8", []byte(fragment))
}

// Render returns what one of the area's templates makes of data.
func (r *Request) Render(name string, data any) (template.HTML, error) {
	var out bytes.Buffer
	err := r.views.in(r.Language).ExecuteTemplate(&out, name, data)
	return template.HTML(out.String()), err
}

// Redirect sends the browser to a page of the console, which shows the notice unless that is empty.
func (r *Request) Redirect(to, notice string) error {
	if notice != "" {
		r.SetCookie(noticeCookie, url.QueryEscape(text.Excerpt(notice, 300)), 60)
	}
	if r.Scripted() {
		r.W.Header().Set("X-Redirect", Local(to))
		return r.send(http.StatusNoContent, "", nil)
	}
	http.Redirect(r.W, r.Request, Local(to), http.StatusSeeOther)
	return nil
}

// Done answers a form that leaves its page as it is, and shows the notice unless that is empty.
func (r *Request) Done(notice string) error {
	if !r.Scripted() {
		return r.Redirect(r.cameFrom(), notice)
	}
	r.Notify(notice)
	return r.send(http.StatusNoContent, "", nil)
}

// Notify shows a notice along with the fragment that follows.
func (r *Request) Notify(notice string) { r.W.Header().Set("X-Notice", url.PathEscape(notice)) }

func (r *Request) cameFrom() string {
	from, err := url.Parse(r.Referer())
	if err != nil {
		return "/"
	}
	return Local(from.RequestURI())
}

func (r *Request) takeNotice() string {
	notice, _ := url.QueryUnescape(Cookie(r.Request, noticeCookie)) // one that is broken is not shown
	if notice != "" {
		r.SetCookie(noticeCookie, "", -1)
	}
	return notice
}

// JSON responds with a value for a page's own script.
func (r *Request) JSON(value any) error { return r.sendJSON(http.StatusOK, value) }

func (r *Request) sendJSON(status int, value any) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return r.send(status, "application/json", body)
}

func (r *Request) send(status int, mediaType string, body []byte) error {
	if r.began = true; mediaType != "" {
		r.W.Header().Set("Content-Type", mediaType)
	}
	r.W.WriteHeader(status)
	_, _ = patient{r.W}.Write(body) // the client has gone
	return nil
}

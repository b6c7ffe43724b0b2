package web

import (
	"errors"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/clawgate/clawgate/store"
)

// inMemory is how much of a form's files is kept out of temporary files.
const inMemory = 1 << 20

// A Refusal is an error in words for the person. console.js shows it beside the form, which keeps what was typed.
type Refusal struct {
	Status  int    `json:"-"`
	Message string `json:"message"`
	// Field names the control at fault, if there is one.
	Field string `json:"field,omitempty"`
	// Confirm, if it is not empty, makes Message a question, and is the label of the button that says yes.
	Confirm string `json:"confirm,omitempty"`
}

func (r *Refusal) Error() string { return r.Message }

// Refuse returns a refusal with an HTTP status.
func Refuse(status int, message string) error { return &Refusal{Status: status, Message: message} }

// Invalid refuses a form for one of its fields, or as a whole if field is empty.
func Invalid(field, message string) error {
	return &Refusal{Status: http.StatusUnprocessableEntity, Field: field, Message: message}
}

// NotFound refuses a request for something that is not there.
func (r *Request) NotFound() error {
	return Refuse(http.StatusNotFound, r.Say("There is nothing at this address. It may have been deleted."))
}

// Confirm returns nil if the person has said yes. Otherwise its error, which the route
// returns before it changes anything, asks them, and has the form sent again if they agree.
func (r *Request) Confirm(question, yes string) error {
	if r.PostFormValue("confirmed") != "" {
		return nil
	}
	return &Refusal{Status: http.StatusConflict, Message: question, Confirm: yes}
}

// Field returns a posted field without the space around it, and with the line breaks that were typed.
func (r *Request) Field(name string) string {
	return strings.TrimSpace(strings.ReplaceAll(r.PostFormValue(name), "\r\n", "\n"))
}

// Required returns a [Request.Field] that must have between one and limit characters.
func (r *Request) Required(name string, limit int) (string, error) {
	switch value := r.Field(name); {
	case value == "":
		return "", Invalid(name, r.Say("This cannot be empty."))
	case utf8.RuneCountInString(value) > limit:
		return "", Invalid(name, r.Say("This may have at most %d characters.", limit))
	default:
		return value, nil
	}
}

func (r *Request) readForm(limit int64) error {
	tooLarge := func() error {
		return Refuse(http.StatusRequestEntityTooLarge, r.Say("That is too large. The limit is %s.", humanize.IBytes(uint64(limit))))
	}
	if r.ContentLength > limit {
		return tooLarge()
	}
	r.Body = http.MaxBytesReader(r.W, r.Body, limit)
	err := r.ParseForm()
	if mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); err == nil && mediaType == "multipart/form-data" {
		err = r.ParseMultipartForm(inMemory)
	}
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return tooLarge()
	}
	if err != nil || !isText(r.Form) {
		return Refuse(http.StatusBadRequest, r.Say("The form could not be read."))
	}
	return nil
}

func isText(form url.Values) bool {
	for _, values := range form {
		for _, value := range values {
			if !utf8.ValidString(value) || strings.ContainsRune(value, 0) {
				return false
			}
		}
	}
	return true
}

// finish reports a route's error, if it had one.
func (r *Request) finish(err error) {
	if r.MultipartForm != nil {
		_ = r.MultipartForm.RemoveAll() // they are in the system's folder for what is temporary
	}
	if err == nil || r.Context().Err() != nil {
		return
	}
	refusal, meant := errors.AsType[*Refusal](err)
	switch {
	case errors.Is(err, store.ErrUnavailable):
		refusal = &Refusal{Status: http.StatusServiceUnavailable, Message: r.Say("The database cannot be written just now, so nothing was changed.")}
	case !meant:
		r.site.config.Log.Error("a page of the console failed", "route", r.Pattern, "error", err)
		refusal = &Refusal{Status: http.StatusInternalServerError, Message: r.Say("Something went wrong. The gateway's log has the cause.")}
	case refusal.Confirm == "": // a question holds no error, but often a person's words
		refusal.Message = r.Language.Explain(refusal.Message)
	}
	switch {
	case r.began:
	case r.Scripted():
		_ = r.sendJSON(refusal.Status, refusal) // only strings
	default:
		if err := r.page(refusal.Status, refusal.Message, "refusal", refusalPage{refusal, r.PostForm, r.cameFrom()}); err != nil {
			r.site.config.Log.Error("the console cannot show an error", "error", err)
			http.Error(r.W, refusal.Message, refusal.Status)
		}
	}
}

type refusalPage struct {
	*Refusal
	Form url.Values
	Back string
}

package telegram

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
)

const (
	maxUpload = 50_000_000
	// maxRequest leaves room for the fields around the largest upload.
	maxRequest = maxUpload + 1<<20
)

var tooLarge = &refusal{code: http.StatusRequestEntityTooLarge, description: "Request Entity Too Large"}

// A request is a call with its body read.
type request struct {
	method  string
	params  map[string]string
	uploads map[string]File
}

func parseRequest(r *http.Request) (request, *refusal) {
	path, download := strings.CutPrefix(r.URL.Path, "/file")
	path, isBot := strings.CutPrefix(path, "/bot")
	token, rest, _ := strings.Cut(path, "/")
	switch {
	case !isBot || !strings.Contains(token, ":"):
		return request{}, notFound
	case token != Token:
		return request{}, unauthorized
	case download:
		return request{method: Download, params: map[string]string{"file_path": rest}}, nil
	}
	req := request{method: rest, params: map[string]string{}, uploads: map[string]File{}}
	r.Body = http.MaxBytesReader(nil, r.Body, maxRequest)
	err := req.readBody(r)
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return request{}, tooLarge
	} else if err != nil {
		return request{}, badRequest("%v", err)
	}
	return req, nil
}

func (req request) readBody(r *http.Request) error {
	if err := r.ParseForm(); err != nil {
		return err
	}
	for name := range r.Form {
		req.params[name] = r.Form.Get(name)
	}
	parts, err := r.MultipartReader()
	if errors.Is(err, http.ErrNotMultipart) {
		return nil
	} else if err != nil {
		return err
	}
	for {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a body that was cut short
			// The server notices a client leaving only once the body is drained.
			_, err = io.Copy(io.Discard, r.Body)
			return err
		} else if err != nil {
			return err
		}
		data, err := io.ReadAll(part)
		if err != nil {
			return err
		}
		if name := part.FileName(); name != "" {
			req.uploads[part.FormName()] = File{Name: name, Data: data}
		} else {
			req.params[part.FormName()] = string(data)
		}
	}
}

// number returns an integer parameter, or zero if it is absent or not a number.
func (req request) number(name string) int64 {
	n, _ := strconv.ParseInt(req.params[name], 10, 64)
	return n
}

// decode reads a JSON parameter into value, which an absent one leaves as it is.
func (req request) decode(name string, value any) *refusal {
	if raw := req.params[name]; raw != "" && json.Unmarshal([]byte(raw), value) != nil {
		return badRequest("can't parse %s JSON object", name)
	}
	return nil
}

package discord

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	nonceWindow = 3 * time.Minute
	maxUpload   = 10 << 20

	flagNoEmbeds, flagEphemeral = 1 << 2, 1 << 6
)

// A draft is the body of a send, an edit or an interaction's answer.
type draft struct {
	Content      *string
	Components   *[]row
	Flags        int
	Nonce        string
	EnforceNonce bool `json:"enforce_nonce"`
	Allowed      *struct {
		Parse, Users, Roles []string
		RepliedUser         bool `json:"replied_user"`
	} `json:"allowed_mentions"`
	Reference *struct {
		MessageID       string `json:"message_id"`
		FailIfNotExists *bool  `json:"fail_if_not_exists"`
	} `json:"message_reference"`
	files []File
}

type row struct {
	Type       int `json:"type"`
	Components []struct {
		Type     int    `json:"type"`
		Style    int    `json:"style"`
		Label    string `json:"label"`
		CustomID string `json:"custom_id"`
	} `json:"components"`
}

func readDraft(r *request) (d draft, err error) {
	kind, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if kind == "application/json" {
		return d, decode(r.body, &d)
	}
	parts := multipart.NewReader(bytes.NewReader(r.body), params["boundary"])
	for {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			return d, nil
		} else if err != nil {
			return d, err
		}
		data, err := io.ReadAll(part)
		switch name := part.FormName(); {
		case err != nil:
		case name == "payload_json":
			err = decode(data, &d)
		case name == fmt.Sprintf("files[%d]", len(d.files)) && part.FileName() != "":
			d.files = append(d.files, File{part.FileName(), data})
		default:
			err = fmt.Errorf("a part named %q", name)
		}
		if err != nil {
			return d, err
		}
	}
}

func within(s string, least, most int) bool {
	n := utf8.RuneCountInString(s)
	return n >= least && n <= most
}

// apply checks a draft and writes it over m, recording any ping or link preview that it causes.
func (s *Server) apply(d draft, m *message) error {
	content, rows := m.Content, m.rows
	if d.Content != nil {
		content = strings.TrimSpace(*d.Content)
	}
	if d.Components != nil {
		rows = *d.Components
	}
	switch {
	case !within(content, 0, 2000):
		return errors.New("content is over 2000 characters")
	case content == "" && len(d.files)+len(m.Files)+len(rows) == 0:
		return errors.New("an empty message")
	case len(d.Nonce) > 25:
		return errors.New("nonce is over 25 characters")
	}
	if err := checkRows(rows); err != nil {
		return err
	}
	m.Content, m.rows, m.changed = content, rows, time.Now()
	m.text, m.code = Render(content)

	// Pings are found in the raw text: neither a backslash nor code prevents one.
	mentions := mentionPattern.MatchString(content) || strings.Contains(content, "@everyone") || strings.Contains(content, "@here")
	if a := d.Allowed; a == nil && (mentions || d.Reference != nil) || a != nil && (a.RepliedUser || mentions && len(a.Parse)+len(a.Users)+len(a.Roles) > 0) {
		s.violate("%q pinged someone", content)
	}
	if d.Flags&flagNoEmbeds == 0 && strings.Contains(content, "://") {
		s.violate("%q has its links fetched for a preview", content)
	}
	return nil
}

func checkRows(rows []row) error {
	seen := map[string]bool{}
	for _, row := range rows {
		if len(rows) > 5 || row.Type != 1 || len(row.Components) < 1 || len(row.Components) > 5 {
			return errors.New("components are not up to five rows of one to five")
		}
		for _, b := range row.Components {
			if b.Type != 2 || b.Style < 1 || b.Style > 4 || !within(b.Label, 1, 80) || !within(b.CustomID, 1, 100) || seen[b.CustomID] {
				return fmt.Errorf("the button %+v is not valid", b)
			}
			seen[b.CustomID] = true
		}
	}
	return nil
}

func (s *Server) createMessage(r *request) answer {
	c := r.channel
	d, err := readDraft(r)
	switch {
	case len(r.body) > maxRequest || slices.ContainsFunc(d.files, func(f File) bool { return len(f.Data) > maxUpload }):
		s.violate("%s: a file is too large", r.route)
		return refusal(http.StatusRequestEntityTooLarge, 40005, "Request entity too large")
	case err != nil:
		return s.invalid(r, "%v", err)
	case c.kind == Forum:
		return refusal(http.StatusBadRequest, 50008, "Cannot send messages in a non-text channel")
	case c.denied&SendMessages != 0 && c.kind == Direct:
		return refusal(http.StatusForbidden, 50007, "Cannot send messages to this user")
	case c.denied&SendMessages != 0 || c.denied&AttachFiles != 0 && len(d.files) > 0:
		return refusal(http.StatusForbidden, 50013, "Missing Permissions")
	case d.Reference != nil && c.denied&ReadHistory != 0:
		return refusal(http.StatusBadRequest, 160002, "Cannot reply without permission to read message history")
	}
	if first := c.nonces[d.Nonce]; first != nil && d.EnforceNonce && time.Since(first.changed) < nonceWindow {
		if first.deleted {
			return refusal(http.StatusNotFound, 10008, "Unknown Message")
		}
		return success(s.show(first, true))
	}
	m := &message{channel: c, author: bot, Post: Post{Files: d.files, NoPing: true}}
	if ref := d.Reference; ref != nil {
		_, err := strconv.ParseUint(ref.MessageID, 10, 64)
		if m.ReplyTo = ref.MessageID; err != nil || c.find(m.ReplyTo) == nil && (ref.FailIfNotExists == nil || *ref.FailIfNotExists) {
			return s.invalid(r, "a reply to the unknown message %q", m.ReplyTo)
		}
	}
	if err := s.apply(d, m); err != nil {
		return s.invalid(r, "%v", err)
	}
	if d.Nonce != "" {
		c.nonces[d.Nonce] = m
	}
	s.add(m)
	return success(s.show(m, true))
}

func (s *Server) editMessage(r *request) answer {
	d, err := readDraft(r)
	switch {
	case r.channel.archived:
		return refusal(http.StatusBadRequest, 50083, "Thread is archived")
	case r.message.author != bot:
		err = errors.New("the message is not the bot's")
	case err == nil:
		err = s.apply(d, r.message)
	}
	if err != nil {
		return s.invalid(r, "%v", err)
	}
	s.announce("MESSAGE_UPDATE", r.message)
	return success(s.show(r.message, true))
}

func (s *Server) deleteMessage(r *request) answer {
	if r.message.author != bot {
		return s.invalid(r, "the message is not the bot's")
	}
	r.message.remove()
	return noContent
}

func (s *Server) getMessage(r *request) answer {
	if r.channel.denied&ReadHistory != 0 {
		return refusal(http.StatusForbidden, 50001, "Missing Access")
	}
	return success(s.show(r.message, s.conditions.ContentIntent))
}

func (s *Server) getMessages(r *request) answer {
	query := r.URL.Query()
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), "50"))
	bound, badBound := strconv.ParseUint(cmp.Or(query.Get("after")+query.Get("before"), "0"), 10, 63)
	if err != nil || badBound != nil || limit < 1 || limit > 100 || query.Has("after") && query.Has("before") || r.channel.kind == Forum {
		return s.invalid(r, "the query %s", r.URL.RawQuery)
	}
	found := slices.DeleteFunc(slices.Clone(r.channel.messages), func(m *message) bool {
		return r.channel.denied&ReadHistory != 0 || query.Has("after") && m.id <= bound || query.Has("before") && m.id >= bound
	})
	if limit = min(limit, len(found)); query.Has("after") {
		found = found[:limit]
	}
	page := []object{}
	for _, m := range slices.Backward(found[len(found)-limit:]) {
		page = append(page, s.show(m, s.conditions.ContentIntent))
	}
	return success(page)
}

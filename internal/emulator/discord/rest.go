package discord

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

// The routes, below /api/v9.
const (
	GetGateway        = "GET /gateway"
	GetApplication    = "GET /applications/@me"
	GetGuilds         = "GET /users/@me/guilds"
	OpenDirect        = "POST /users/@me/channels"
	GetChannel        = "GET /channels/{channel}"
	GetMessages       = "GET /channels/{channel}/messages"
	GetMessage        = "GET /channels/{channel}/messages/{message}"
	GetArchived       = "GET /channels/{channel}/threads/archived/public"
	GetJoinedArchived = "GET /channels/{channel}/users/@me/threads/archived/private"
	CreateMessage     = "POST /channels/{channel}/messages"
	EditMessage       = "PATCH /channels/{channel}/messages/{message}"
	DeleteMessage     = "DELETE /channels/{channel}/messages/{message}"
	TriggerTyping     = "POST /channels/{channel}/typing"
	GetRoles          = "GET /guilds/" + GuildID + "/roles"
	GetMember         = "GET /guilds/" + GuildID + "/members/{user}"
	GetCommands       = "GET /applications/" + AppID + "/commands"
	PutCommands       = "PUT /applications/" + AppID + "/commands"
	Callback          = "POST /interactions/{id}/{token}/callback"
)

const maxRequest = 25 << 20

// A request is a call with its body read, and its channel and message found.
type request struct {
	*http.Request
	route   string
	body    []byte
	channel *channel
	message *message
}

// An answer's body is JSON, unless it is a string. With no status, the connection breaks.
type answer struct {
	status int
	body   any
}

func success(body any) answer { return answer{http.StatusOK, body} }

func refusal(status, code int, message string) answer {
	return answer{status, object{"code": code, "message": message}}
}

var noContent = answer{status: http.StatusNoContent}

// invalid refuses a request that no careful client would make.
func (s *Server) invalid(r *request, format string, args ...any) answer {
	s.violate("%s: %s", r.route, fmt.Sprintf(format, args...))
	return refusal(http.StatusBadRequest, 50035, "Invalid Form Body")
}

func (s *Server) route() {
	for route, handle := range map[string]func(*request) answer{
		GetGateway:     func(r *request) answer { return success(object{"url": "ws://" + r.Host}) },
		GetChannel:     func(r *request) answer { return success(r.channel.show()) },
		GetApplication: s.getApplication,
		GetGuilds:      s.getGuilds,
		GetRoles:       func(*request) answer { return success(roles()) },
		TriggerTyping:  func(*request) answer { return noContent },
		OpenDirect:     s.openDirect, GetMember: s.getMember, GetMessages: s.getMessages, GetMessage: s.getMessage,
		CreateMessage: s.createMessage, EditMessage: s.editMessage, DeleteMessage: s.deleteMessage,
		GetArchived: s.getArchived, GetJoinedArchived: s.getArchived,
		GetCommands: s.getCommands, PutCommands: s.putCommands, Callback: s.callback,
	} {
		s.mux.HandleFunc(strings.Replace(route, " ", " /api/v9", 1), func(w http.ResponseWriter, r *http.Request) {
			body, err := io.ReadAll(io.LimitReader(r.Body, maxRequest+1))
			if err != nil {
				return
			}
			s.serve(&request{Request: r, route: route, body: body}, w.Header(), handle).write(w)
		})
	}
	s.mux.HandleFunc("GET /{$}", s.serveSocket)
	s.mux.HandleFunc("GET /resume/{$}", s.serveSocket)
	s.mux.HandleFunc("GET /attachments/{channel}/{message}/{index}", s.serveFile)
	s.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		done := s.change()
		s.violate("%s %s: no such route", r.Method, r.URL.Path)
		done()
		refusal(http.StatusNotFound, 0, "404: Not Found").write(w)
	})
}

func (s *Server) getApplication(*request) answer {
	flags := 0
	if s.conditions.ContentIntent {
		flags = 1 << 19 // GATEWAY_MESSAGE_CONTENT_LIMITED
	}
	return success(object{"id": AppID, "name": BotName, "flags": flags, "interactions_endpoint_url": nil})
}

func (s *Server) getGuilds(*request) answer {
	const allButAdministrator = 1<<41 - 1 - 1<<3
	return success([]object{{"id": GuildID, "name": "Test server", "permissions": fmt.Sprint(allButAdministrator &^ s.conditions.Withheld)}})
}

func (a answer) write(w http.ResponseWriter) {
	if a.status == 0 {
		panic(http.ErrAbortHandler)
	}
	if page, ok := a.body.(string); ok {
		http.Error(w, page, a.status)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(a.status)
	if a.body != nil {
		_, _ = w.Write(toJSON(a.body)) // the client may leave
	}
}

func (s *Server) serve(r *request, header http.Header, handle func(*request) answer) answer {
	defer s.change()()
	s.calls, s.host = append(s.calls, r.route), r.Host
	open := r.route == GetGateway || r.route == Callback
	switch {
	case !strings.HasPrefix(r.UserAgent(), "DiscordBot ("):
		return s.invalid(r, "the User-Agent is not a bot's")
	case !open && (r.Header.Get("Authorization") != "Bot "+Token || s.conditions.BadToken):
		return refusal(http.StatusUnauthorized, 0, "401: Unauthorized")
	case s.conditions.Outage == r.route:
		return answer{http.StatusServiceUnavailable, "upstream connect error"}
	}
	if limited, ok := s.limit(r, header); ok {
		return limited
	}
	fault, faulty := s.takeFault(r.route)
	if !faulty || fault.Done {
		if result := s.locate(r, handle); !faulty {
			return result
		}
	}
	switch {
	case fault.Wait > 0:
		s.windowOf(r, fault.Global).barred = time.Now().Add(fault.Wait)
		return tooMany(header, fault.Wait, fault.Global)
	case fault.Code != 0:
		return refusal(fault.Status, fault.Code, "Refused")
	}
	return answer{fault.Status, "<html>" + http.StatusText(fault.Status) + "</html>"}
}

// locate finds what the path names, and then handles the request.
func (s *Server) locate(r *request, handle func(*request) answer) answer {
	if id := r.PathValue("channel"); id != "" {
		if r.channel = s.channels[id]; r.channel == nil {
			return refusal(http.StatusNotFound, 10003, "Unknown Channel")
		}
		if r.channel.denied&ViewChannel != 0 {
			return refusal(http.StatusForbidden, 50001, "Missing Access")
		}
	}
	if id := r.PathValue("message"); id != "" {
		if r.message = r.channel.find(id); r.message == nil {
			return refusal(http.StatusNotFound, 10008, "Unknown Message")
		}
	}
	return handle(r)
}

// decode reads a JSON body. Discord ignores unknown fields, but here they are taken for misspellings.
func decode(data []byte, value any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(value)
}

func (s *Server) openDirect(r *request) answer {
	var body struct {
		RecipientID string `json:"recipient_id"`
	}
	if err := decode(r.body, &body); err != nil {
		return s.invalid(r, "%v", err)
	}
	if person, ok := personOf(body.RecipientID); ok && person >= 0 {
		return success(s.directChannel(person).show())
	}
	return refusal(http.StatusBadRequest, 50033, "Invalid Recipient(s)")
}

func (s *Server) getMember(r *request) answer {
	if person, ok := personOf(r.PathValue("user")); ok {
		return success(s.member(person))
	}
	return refusal(http.StatusNotFound, 10007, "Unknown Member")
}

package discord

import (
	"fmt"
	"mime"
	"net/http"
	"path"
	"strconv"
	"time"
)

const linkLifetime = 24 * time.Hour

// A File is attached to a message.
type File struct {
	Name string
	Data []byte
}

func (s *Server) showFiles(m *message) []object {
	shown := []object{}
	for i, file := range m.Files {
		shown = append(shown, object{
			"id": decimal(m.id - 1<<21 + uint64(i)), "filename": file.Name, "size": len(file.Data), "content_type": mime.TypeByExtension(path.Ext(file.Name)),
			"url": fmt.Sprintf("http://%s/attachments/%s/%d/%d?ex=%x&hm=signature", s.host, m.channel.id, m.id, i, time.Now().Add(linkLifetime).Unix()),
		})
	}
	return shown
}

func (s *Server) serveFile(w http.ResponseWriter, r *http.Request) {
	if data, ok := s.file(r); ok {
		w.Header().Set("Content-Length", strconv.Itoa(len(data)))
		_, _ = w.Write(data) // the client may leave
	} else {
		http.Error(w, "This content is no longer available.", http.StatusNotFound)
	}
}

func (s *Server) file(r *http.Request) ([]byte, bool) {
	defer s.change()()
	if r.Header.Get("Authorization") != "" {
		s.violate("the token was sent to the CDN")
	}
	expires, _ := strconv.ParseInt(r.FormValue("ex"), 16, 64)
	index, _ := strconv.Atoi(r.PathValue("index"))
	if c := s.channels[r.PathValue("channel")]; c != nil && time.Now().Unix() < expires && r.FormValue("hm") == "signature" {
		if m := c.find(r.PathValue("message")); m != nil && index < len(m.Files) {
			return m.Files[index].Data, true
		}
	}
	return nil, false
}

package feishu

import (
	"bytes"
	"cmp"
	"image"
	_ "image/jpeg" // for the size of pictures
	_ "image/png"
	"io"
	"net/http"
	"strings"
)

// A resource is a file or a picture.
type resource struct {
	kind    string // the msg_type that carries it
	name    string
	data    []byte
	message string // the person's message that it came in; empty if the bot uploaded it
}

// formFile returns the file in an upload, whose other fields are then its form values.
func formFile(r request, field string, limit int) (*resource, *refusal) {
	r.Body = io.NopCloser(bytes.NewReader(r.body))
	file, header, err := r.FormFile(field)
	if err != nil {
		return nil, blame(234001, "Invalid request param: %s", field)
	}
	defer file.Close()
	switch data, _ := io.ReadAll(file); { // it is in memory
	case len(data) == 0:
		return nil, blame(234010, "File's size can't be 0")
	case len(data) > limit:
		return nil, blame(234006, "The file size exceed the max value")
	default:
		return &resource{kind: field, name: header.Filename, data: data}, nil
	}
}

func (s *Server) uploadImage(r request) (any, *refusal) {
	picture, no := formFile(r, "image", 10<<20)
	if no != nil {
		return nil, no
	}
	switch size, _, _ := image.DecodeConfig(bytes.NewReader(picture.data)); { // other formats pass as small
	case r.FormValue("image_type") != "message":
		return nil, blame(234001, "Invalid request param: image_type")
	case !strings.HasPrefix(http.DetectContentType(picture.data), "image/"):
		return nil, blame(234011, "Can't recognize the image format")
	case max(size.Width, size.Height) > 12000:
		return nil, refuse(234039, "Image resolution exceeds limit")
	}
	return object{"image_key": s.keep("img", picture)}, nil
}

func (s *Server) uploadFile(r request) (any, *refusal) {
	file, no := formFile(r, "file", 30<<20)
	if no != nil {
		return nil, no
	}
	kinds := map[string]string{"opus": "audio", "mp4": "media", "pdf": "file", "doc": "file", "xls": "file", "ppt": "file", "stream": "file"}
	if file.kind, file.name = kinds[r.FormValue("file_type")], r.FormValue("file_name"); file.kind == "" || file.name == "" {
		return nil, blame(234001, "Invalid request param: file_type or file_name")
	}
	return object{"file_key": s.keep("file", file)}, nil
}

func (s *Server) keep(prefix string, r *resource) (key string) {
	key = s.newID(prefix + "_v3")
	s.resources[key] = r
	return key
}

func (s *Server) download(r request) (any, *refusal) {
	m, file := s.messages[r.PathValue("id")], s.resources[r.PathValue("key")]
	if m == nil || file == nil || !strings.Contains(m.content, r.PathValue("key")) || cmp.Or(file.message, m.id) != m.id {
		return nil, refuse(234003, "File not in message")
	}
	if kind := r.URL.Query().Get("type"); kind != "image" && kind != "file" || (kind == "image") != (file.kind == "image") {
		return nil, blame(234001, "Invalid request param: type")
	}
	return file.data, nil
}

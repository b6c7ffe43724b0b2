package telegram

import (
	"bytes"
	"cmp"
	"encoding/json"
	"image"
	_ "image/jpeg" // for the size of photos
	_ "image/png"
	"mime"
	"net/http"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/clawgate/clawgate/internal/atomicfile"
)

const (
	maxDownload = 20 << 20
	maxPhoto    = 10_000_000
	pathLife    = time.Hour
)

// A File is a document or a photo.
type File struct {
	Name  string
	Data  []byte
	Photo bool
}

// A filePath is a link that getFile has given out.
type filePath struct {
	fileID  string
	expires time.Time
}

// ExpireFilePaths ends every link that getFile has given out so far.
func (s *Server) ExpireFilePaths() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.paths)
}

// keep stores a file and returns the field that a message with it has.
func (s *Server) keep(file File) object {
	store := func(data []byte) object {
		id := s.opaqueID("file-")
		s.files[id] = data
		return object{"file_id": id, "file_unique_id": "unique-" + id, "file_size": len(data)}
	}
	stored := store(file.Data)
	if file.Photo {
		thumbnail := store([]byte("thumbnail"))
		thumbnail["width"], thumbnail["height"] = 90, 60
		stored["width"], stored["height"] = 1280, 853
		return object{"photo": []object{thumbnail, stored}}
	}
	mediaType, _, _ := strings.Cut(mime.TypeByExtension(path.Ext(file.Name)), ";")
	stored["file_name"], stored["mime_type"] = file.Name, cmp.Or(mediaType, "application/octet-stream")
	return object{"document": stored}
}

func (s *Server) getFile(req request) (object, *refusal) {
	id := req.params["file_id"]
	data, known := s.files[id]
	switch {
	case !known:
		return nil, badRequest("invalid file_id")
	case s.options.Local != "":
		return s.saveLocally(id, data)
	case len(data) > maxDownload:
		return nil, badRequest("file is too big")
	}
	link := s.opaqueID("documents/file_")
	s.paths[link] = filePath{id, s.options.Now().Add(pathLife)}
	return object{"file_id": id, "file_unique_id": "unique-" + id, "file_size": len(data), "file_path": link}, nil
}

// saveLocally is getFile of a server that runs with --local in a container, on a file system without colons.
func (s *Server) saveLocally(id string, data []byte) (object, *refusal) {
	name := path.Join(strings.Replace(Token, ":", "~", 1), s.opaqueID("documents/file_"))
	if err := atomicfile.Save(s.options.Local, filepath.FromSlash(name), bytes.NewReader(data)); err != nil {
		return nil, badRequest("wrong file_id or the file is temporarily unavailable")
	}
	return object{"file_id": id, "file_unique_id": "unique-" + id, "file_size": len(data), "file_path": "/var/lib/telegram-bot-api/" + name}, nil
}

func (s *Server) download(req request) response {
	link := s.paths[req.params["file_path"]]
	if s.options.Now().After(link.expires) {
		return respond(nil, notFound)
	}
	return response{code: http.StatusOK, mediaType: "application/octet-stream", body: s.files[link.fileID]}
}

func (s *Server) sendFile(req request, kind string) (object, *refusal) {
	var m Message
	if refused := cmp.Or(m.readFile(req.uploads[kind], kind), m.readCaption(req)); refused != nil {
		return nil, refused
	}
	return s.send(req, m)
}

func (m *Message) readFile(file File, kind string) *refusal {
	file.Photo = kind == "photo"
	m.File = &file
	switch {
	case file.Name == "":
		return badRequest("there is no %s in the request", kind)
	case len(file.Data) == 0:
		return badRequest("file must be non-empty")
	case len(file.Data) > maxUpload:
		return tooLarge
	case !file.Photo:
		return nil
	case len(file.Data) > maxPhoto:
		return badRequest("file of size %d bytes is too big for a photo", len(file.Data))
	}
	size, _, err := image.DecodeConfig(bytes.NewReader(file.Data))
	if err != nil {
		return badRequest("IMAGE_PROCESS_FAILED")
	}
	if size.Width+size.Height > 10_000 || max(size.Width, size.Height) > 20*min(size.Width, size.Height) {
		return badRequest("PHOTO_INVALID_DIMENSIONS")
	}
	return nil
}

func (s *Server) sendMediaGroup(req request) ([]object, *refusal) {
	var items []struct {
		Type, Media, Caption string
		ParseMode            string          `json:"parse_mode"`
		Entities             json.RawMessage `json:"caption_entities"`
	}
	var addressed Message
	c, refused := s.address(req, &addressed)
	if refused := cmp.Or(refused, req.decode("media", &items)); refused != nil {
		return nil, refused
	}
	if len(items) < 2 || len(items) > 10 {
		return nil, badRequest("media group must include 2-10 items")
	}
	var album []Message
	for _, item := range items {
		if (item.Type == "document") != (items[0].Type == "document") || (item.Type == "audio") != (items[0].Type == "audio") {
			return nil, badRequest("%s can't be mixed with %s", item.Type, items[0].Type)
		}
		m, file := addressed, req.uploads[strings.TrimPrefix(item.Media, "attach://")]
		caption := map[string]string{"caption": item.Caption, "parse_mode": item.ParseMode, "caption_entities": string(item.Entities)}
		if refused := cmp.Or(m.readFile(file, item.Type), m.readCaption(request{params: caption})); refused != nil {
			return nil, refused
		}
		album = append(album, m)
	}
	if refused := s.spend(c); refused != nil {
		return nil, refused
	}
	id, posted := s.opaqueID(""), make([]object, len(album))
	for i, m := range album {
		posted[i] = s.show(c, m)
		posted[i]["media_group_id"] = id
	}
	return posted, nil
}

package api

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"io"
	"io/fs"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/atomicfile"
	"github.com/clawgate/clawgate/store"
)

// withUploads begins the id of a message that has files. They wait in a folder of that name, in the spool.
const withUploads = "upload-"

// port is the API's [bus.Port].
type port struct {
	*bus.Pickup
	spool string
}

func (p port) Download(_ context.Context, attachment bus.Attachment, save func(io.Reader) error) error {
	file, err := os.OpenInRoot(p.spool, attachment.Ref)
	if err != nil {
		return errors.New("it is no longer kept")
	}
	defer file.Close()
	return save(file)
}

// Observe also removes what only a turn that has ended needed. The bus sweeps up whatever this misses.
func (p port) Observe(event bus.Event) {
	p.Pickup.Observe(event)
	if event.Kind != bus.RunEnded || !event.State.Ended() {
		return
	}
	if strings.HasPrefix(string(event.ReplyTo), withUploads) {
		go p.discard(event.ReplyTo)
	}
	if callerAt(event.Chat).Nameless() {
		go os.RemoveAll(bus.Scratch(p.spool, event.Thread))
	}
}

func (p port) discard(message bus.MessageID) {
	_ = os.RemoveAll(filepath.Join(p.spool, string(message)))
}

const tooManyFiles = "A request may hold %d files."

type givenFile struct {
	Name string `json:"name"`
	Data string `json:"data"`
}

type givenFiles []givenFile

func (f *givenFiles) UnmarshalJSON(data []byte) error {
	return decodeList(data, (*[]givenFile)(f), maxFiles, "files", tooManyFiles)
}

// An upload is a file in a request.
type upload struct {
	name string
	data []byte
}

// attach sets a file aside for the submission's message.
func (s *submission) attach(param, name, encoded string) (bus.Attachment, error) {
	if len(s.uploads) == maxFiles {
		return bus.Attachment{}, invalid(param, tooManyFiles, maxFiles)
	}
	if header, content, ok := strings.Cut(encoded, ","); ok && strings.HasPrefix(header, "data:") && strings.HasSuffix(header, ";base64") {
		encoded = content
	}
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "=\r\n"))
	if err != nil || len(data) == 0 {
		return bus.Attachment{}, invalid(param, "A file must have content in base64, bare or as a data: URL. The gateway fetches no address for a request.")
	}
	if len(s.uploads) == 0 {
		s.Message.ID = withUploads + s.Message.ID
	}
	mediaType, number := http.DetectContentType(data), strconv.Itoa(len(s.uploads)+1)
	if format, isImage := strings.CutPrefix(mediaType, "image/"); name == "" && isImage {
		name = "image-" + number + "." + format
	}
	s.uploads = append(s.uploads, upload{number, data})
	return bus.Attachment{Channel: store.APIChannel, Ref: string(s.Message.ID) + "/" + number, Name: name, MediaType: mediaType}, nil
}

// keep puts a submission's files on disk, before the message that names them.
func (p port) keep(s *submission) error {
	for _, u := range s.uploads {
		if err := atomicfile.Save(filepath.Join(p.spool, string(s.Message.ID)), u.name, bytes.NewReader(u.data)); err != nil {
			return err
		}
	}
	return nil
}

func fileURL(o *bus.Outbound) string {
	return "/api/tasks/" + idOf(o.TaskID) + "/files/" + idOf(o.ID)
}

func (c *call) getFile() error {
	t, err := c.task()
	if err != nil {
		return err
	}
	o, err := c.Store.Outbound(parseID[store.OutboundID](c.r.PathValue("file")))
	if err != nil {
		return err
	}
	if o == nil || o.File == nil || o.TaskID != t.ID || o.ChatID != t.conversation.ChatID {
		return notFound("file")
	}
	file, err := os.Open(o.File.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return refuse(http.StatusGone, "file_expired", "A file that the agent sends is kept for a day.")
	} else if err != nil {
		return err
	}
	defer file.Close()
	c.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": o.File.Name}))
	c.w.Header().Set("Content-Length", strconv.FormatInt(o.File.Size, 10))
	return c.sendBytes("application/octet-stream", file) // never a type that a browser would run
}

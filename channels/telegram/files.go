package telegram

import (
	"context"
	"image"
	_ "image/jpeg" // for the size of photos
	_ "image/png"
	"io"
	"net/http"
	"net/url"
	"path"
	"path/filepath"

	tgbotapi "github.com/go-telegram-bot-api/telegram-bot-api/v5"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/wire"
)

const (
	megabyte    = 1_000_000
	maxUpload   = 50 * megabyte
	maxPhoto    = 10 * megabyte
	maxDownload = 20 << 20
)

// upload sends a picture as a photo and speech as a voice note if Telegram takes them so, and all else as a document.
func (c *Channel) upload(ctx context.Context, p params, file bus.File) (bus.MessageID, error) {
	switch {
	case file.Size == 0:
		return "", wire.Refused("%s is empty, and Telegram takes no empty files", file.Name)
	case file.Size > c.config.uploadLimit():
		return "", wire.Refused("%s is larger than the %d MB that a Telegram bot can send", file.Name, c.config.uploadLimit()/megabyte)
	}
	content, err := wire.OpenFile(file)
	if err != nil {
		return "", classify(err)
	}
	defer content.Close()

	// Each use has its own reader: the SDK may still be reading after an early refusal.
	read := func() io.Reader { return io.NewSectionReader(content, 0, file.Size) }
	sendAs := func(method, field string) (bus.MessageID, error) {
		data := tgbotapi.RequestFile{Name: field, Data: tgbotapi.FileReader{Name: file.Name, Reader: read()}}
		return sent(c.api.callWithin(ctx, wire.TransferTimeout(file.Size), method, p, data))
	}
	var method, field string
	if file.Voice { // people can forbid these
		method, field = "sendVoice", "voice"
	} else if file.Size <= maxPhoto && isPhoto(read()) {
		method, field = "sendPhoto", "photo"
	}
	if method != "" {
		if id, err := sendAs(method, field); channels.FailureOf(err) != channels.Refused {
			return id, err
		}
	}
	return sendAs("sendDocument", "document")
}

// isPhoto reports whether content is a picture of a shape that sendPhoto accepts.
func isPhoto(content io.Reader) bool {
	size, format, err := image.DecodeConfig(content)
	long, short := max(size.Width, size.Height), min(size.Width, size.Height)
	return err == nil && (format == "png" || format == "jpeg") && long+short <= 10_000 && long <= 20*short
}

// Open downloads an attachment. Each call asks for a new link, as they expire.
func (c *Channel) Open(ctx context.Context, attachment bus.Attachment) (io.ReadCloser, error) {
	var link struct {
		Path string `json:"file_path"`
		Size int64  `json:"file_size"`
	}
	timeout, limit := callTimeout, int64(maxDownload)
	if c.config.LocalFiles != "" {
		timeout, limit = localFetchTimeout, maxLocalFile
	}
	switch err := c.api.fetch(ctx, timeout, "getFile", params{"file_id": attachment.Ref}, &link); {
	case says(err, http.StatusBadRequest, "too big"):
		return nil, wire.TooBig(maxDownload)
	case link.Size > limit:
		return nil, wire.TooBig(limit)
	case err != nil:
		return nil, classify(err)
	case link.Path == "":
		return nil, wire.Refused("the Bot API server gave no link to the file")
	case path.IsAbs(link.Path) || filepath.IsAbs(link.Path):
		return c.openLocal(link.Path)
	}

	body, err := wire.Download(ctx, c.api.client, c.api.fileURL+(&url.URL{Path: link.Path}).EscapedPath(), nil, maxDownload)
	if err != nil {
		return nil, classify(c.api.scrub(err))
	}
	return scrubbed{body, c.api}, nil
}

// scrubbed is a download whose errors do not hold the token.
type scrubbed struct {
	io.ReadCloser
	api *api
}

func (s scrubbed) Read(p []byte) (int, error) {
	n, err := s.ReadCloser.Read(p)
	if err != nil {
		err = s.api.scrub(err)
	}
	return n, err
}

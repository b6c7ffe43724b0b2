package telegram

import (
	"context"
	"errors"
	"image"
	_ "image/jpeg" // for the size of photos
	_ "image/png"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"time"

	tgbotapi "github.com/go-telegram-bot-api/telegram-bot-api/v5"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
)

const (
	megabyte    = 1_000_000
	maxUpload   = 50 * megabyte
	maxPhoto    = 10 * megabyte
	maxDownload = 20 << 20
)

// transferTimeout is enough to move a file at 50 kB a second.
func transferTimeout(size int64) time.Duration {
	return time.Minute + time.Duration(size/50_000)*time.Second
}

// upload sends a picture as a photo if Telegram takes it as one, and all else as a document.
func (c *Channel) upload(ctx context.Context, p params, file bus.File) (bus.MessageID, error) {
	switch {
	case file.Size == 0:
		return "", refused("%s is empty, and Telegram takes no empty files", file.Name)
	case file.Size > maxUpload:
		return "", refused("%s is larger than the %d MB that a Telegram bot can send", file.Name, maxUpload/megabyte)
	}
	content, err := os.Open(file.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", refused("the copy of %s that was kept for delivery is gone", file.Name)
	} else if err != nil {
		return "", classify(err)
	}
	defer content.Close()

	// Each use has its own reader: the SDK may still be reading after an early refusal.
	read := func() io.Reader { return io.NewSectionReader(content, 0, file.Size) }
	sendAs := func(method, field string) (bus.MessageID, error) {
		data := tgbotapi.RequestFile{Name: field, Data: tgbotapi.FileReader{Name: file.Name, Reader: read()}}
		return sent(c.api.callWithin(ctx, transferTimeout(file.Size), method, p, data))
	}
	if file.Size <= maxPhoto && isPhoto(read()) {
		id, err := sendAs("sendPhoto", "photo")
		if failed, ok := errors.AsType[*channels.SendError](err); !ok || failed.Failure != channels.Refused {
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

func tooBig() error {
	return refused("the file is too big: a Telegram bot can download at most %d MB", maxDownload>>20)
}

// Open downloads an attachment. Each call asks for a new link, as they expire.
func (c *Channel) Open(ctx context.Context, attachment bus.Attachment) (io.ReadCloser, error) {
	var link struct {
		Path string `json:"file_path"`
		Size int64  `json:"file_size"`
	}
	switch err := c.api.fetch(ctx, callTimeout, "getFile", params{"file_id": attachment.Ref}, &link); {
	case says(err, http.StatusBadRequest, "too big"), link.Size > maxDownload:
		return nil, tooBig()
	case err != nil:
		return nil, classify(err)
	case link.Path == "" || path.IsAbs(link.Path):
		return nil, refused("the Bot API server gave no link to the file: if it is your own, run it without --local")
	}

	ctx, cancel := context.WithTimeout(ctx, transferTimeout(maxDownload))
	body, err := c.api.download(ctx, link.Path)
	if err != nil {
		cancel()
		return nil, &channels.SendError{Failure: channels.Transient, Err: err}
	}
	return &download{http.MaxBytesReader(nil, body, maxDownload), c.api, cancel}, nil
}

func (a *api) download(ctx context.Context, filePath string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, a.fileURL+(&url.URL{Path: filePath}).EscapedPath(), nil)
	if err != nil {
		return nil, a.scrub("download", err)
	}
	response, err := a.client.Do(request)
	if err != nil {
		return nil, a.scrub("download", err)
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, &apiError{method: "download", code: response.StatusCode}
	}
	return response.Body, nil
}

// A download is a file's content, cut off at the limit whatever size was claimed.
type download struct {
	body   io.ReadCloser
	api    *api
	cancel context.CancelFunc
}

func (d *download) Read(p []byte) (int, error) {
	n, err := d.body.Read(p)
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		err = tooBig()
	} else if err != nil && err != io.EOF { //nolint:errorlint // readers return EOF bare
		err = d.api.scrub("download", err)
	}
	return n, err
}

func (d *download) Close() error {
	defer d.cancel()
	return d.body.Close()
}

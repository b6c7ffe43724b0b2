package feishu

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/wire"
)

const (
	megabyte    = 1_000_000
	maxUpload   = 30 * megabyte
	maxImage    = 10 * megabyte
	maxDownload = 100 << 20
)

// upload returns the message that shows a part's file: a picture if the platform takes it as one.
func (c *Channel) upload(ctx context.Context, part channels.Part) (form, error) {
	if earlier, ok := c.uploads.Get(part.Key); ok && part.Key != "" {
		kind, content, _ := strings.Cut(earlier, " ")
		return form{kind, content}, nil
	}
	file := *part.File
	switch {
	case file.Size == 0:
		return form{}, wire.Refused("%s is empty, and Feishu takes no empty files", file.Name)
	case file.Size > maxUpload:
		return form{}, wire.Refused("%s is larger than the %d MB that a Feishu bot can send", file.Name, maxUpload/megabyte)
	}
	content, err := wire.OpenFile(file)
	if err != nil {
		return form{}, err
	}
	defer content.Close()

	uploadAs := func(kind string, fields *larkcore.Formdata) (form, error) {
		var keys object // image_key or file_key, which is all that the message holds
		fields.AddFileWithName(kind, file.Name, io.NewSectionReader(content, 0, file.Size))
		err := c.api.call(ctx, request{
			doing: "upload " + file.Name, method: http.MethodPost, path: "/open-apis/im/v1/" + kind + "s",
			body: fields, timeout: wire.TransferTimeout(file.Size),
		}, &keys)
		f := form{kind, encode(object{kind + "_key": keys[kind+"_key"]})}
		if file.Voice {
			f.kind = "audio"
		}
		if err == nil {
			c.uploads.Add(part.Key, f.kind+" "+f.content)
		}
		return f, err
	}
	if file.Size <= maxImage && isPicture(content) {
		if f, err := uploadAs("image", larkcore.NewFormdata().AddField("image_type", "message")); !isRefused(err) {
			return f, err
		}
	}
	// The name is taken from its own field, as it is: percent-encoding would show in the chat.
	fields := larkcore.NewFormdata().AddField("file_name", file.Name)
	if !file.Voice {
		return uploadAs("file", fields.AddField("file_type", "stream"))
	}
	if millis := opusMillis(content, file.Size); millis > 0 { // or else the chat shows no length
		fields.AddField("duration", strconv.FormatInt(millis, 10))
	}
	return uploadAs("file", fields.AddField("file_type", "opus"))
}

// opusMillis returns how long Ogg Opus lasts, by the position of its last page, which counts samples at 48 kHz (RFC 7845).
func opusMillis(content io.ReaderAt, size int64) int64 {
	const largestPage, lastPage = 65_307, "OggS\x00\x04"
	tail := make([]byte, min(size, largestPage))
	n, _ := content.ReadAt(tail, size-int64(len(tail))) // a failure shows when all of it is read
	at := bytes.LastIndex(tail[:n], []byte(lastPage)) + len(lastPage)
	if at < len(lastPage) || at+8 > n {
		return 0
	}
	return int64(binary.LittleEndian.Uint64(tail[at:])) / 48
}

func isPicture(content io.ReaderAt) bool {
	head := make([]byte, 512)
	n, _ := content.ReadAt(head, 0) // a failure shows when all of it is read
	return slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, http.DetectContentType(head[:n]))
}

// resourceRef returns an attachment's Ref: its address below the messages' path.
func resourceRef(message, kind, key string) string {
	return segment(message) + "/resources/" + segment(key) + "?type=" + kind
}

// Open downloads an attachment. It goes past the SDK, which would hold all of it in memory.
func (c *Channel) Open(ctx context.Context, attachment bus.Attachment) (body io.ReadCloser, err error) {
	err = c.api.authorized(ctx, func(token string) (err error) {
		address, header := c.config.BaseURL+messagesPath+"/"+attachment.Ref, http.Header{"Authorization": {"Bearer " + token}}
		body, err = wire.Download(ctx, c.api.client, address, header, maxDownload)
		if refused, ok := errors.AsType[*wire.StatusError](err); ok {
			return c.api.refusalIn("download", token, &larkcore.ApiResp{StatusCode: refused.Code, Header: refused.Header, RawBody: refused.Body})
		}
		return err
	})
	return body, classifyExtra(err)
}

package xiaoyi

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels/wire"
)

const (
	maxDownload = 30 << 20
	// inline begins the Ref of a file that came inside its message.
	inline = "base64:"
)

// Open downloads an attachment from wherever its message said, if that is on the public internet.
func (c *Channel) Open(ctx context.Context, attachment bus.Attachment) (io.ReadCloser, error) {
	if encoded, found := strings.CutPrefix(attachment.Ref, inline); found {
		data, err := base64.StdEncoding.DecodeString(encoded)
		if err != nil || len(data) == 0 {
			return nil, wire.Refused("the file came with neither a link nor readable content")
		}
		return io.NopCloser(bytes.NewReader(data)), nil
	}
	content, err := wire.Download(ctx, &http.Client{Transport: c.files}, attachment.Ref, nil, maxDownload)
	if status, ok := errors.AsType[*wire.StatusError](err); ok && status.Code < http.StatusInternalServerError && status.Code != http.StatusTooManyRequests {
		return nil, wire.Refused("the link to the file no longer works (HTTP %d)", status.Code)
	}
	return content, err
}

package discord

import (
	"context"
	"errors"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/bwmarrin/discordgo"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels/wire"
	"github.com/clawgate/clawgate/internal/text"
)

const (
	// maxUpload is what Discord takes in a server without boosts.
	maxUpload = 10 << 20
	// maxDownload is our own limit: people can send far more.
	maxDownload = 50 << 20
)

// files returns what a message holds or forwards, and then what it replies to.
func (m *message) files() []attachment {
	if m.Quoted == nil {
		return m.body().Attachments
	}
	return slices.Concat(m.body().Attachments, m.Quoted.body().Attachments)
}

// attachments refer to files by "channel/message/file", since their URLs expire.
func (m *message) attachments() (refs []bus.Attachment) {
	for i, file := range m.files() {
		name := file.Filename
		if extension := path.Ext(name); file.Title != "" {
			name = strings.TrimSuffix(file.Title, extension) + extension
		}
		voice := file.Waveform != "" && i < len(m.body().Attachments)
		refs = append(refs, bus.Attachment{Ref: m.ChannelID + "/" + m.ID + "/" + file.ID, Name: name, MediaType: file.ContentType, Voice: voice})
	}
	return refs
}

// Open implements [channels.Channel]. It fetches the message again, for a fresh URL.
func (c *Channel) Open(ctx context.Context, ref bus.Attachment) (io.ReadCloser, error) {
	ids := strings.Split(ref.Ref, "/")
	if len(ids) != 3 || number(ids[0]) == 0 || number(ids[1]) == 0 {
		return nil, wire.Refused("that is not a file from Discord")
	}
	var m message
	err := c.api.get(ctx, "look up a file", ids[0], discordgo.EndpointChannelMessage(ids[0], ids[1]), &m)
	files := m.files()
	i := slices.IndexFunc(files, func(file attachment) bool { return file.ID == ids[2] })
	switch {
	case lacksPermission(err):
		return nil, wire.Refused("to fetch a file, the bot needs View Channel and Read Message History in its channel")
	case err != nil && !isFinal(err):
		return nil, err
	case i < 0:
		return nil, wire.Refused("the file has been deleted from Discord")
	case files[i].Size > maxDownload:
		return nil, wire.TooBig(maxDownload)
	}
	content, err := wire.Download(ctx, c.api.client, files[i].URL, nil, maxDownload)
	if refusal, ok := errors.AsType[*wire.StatusError](err); ok && (refusal.Code == http.StatusNotFound || refusal.Code == http.StatusForbidden) {
		return nil, wire.Refused("Discord no longer serves the file")
	}
	return content, err
}

// upload keeps the name to one line, since the SDK puts it into a header as it is.
func upload(name string, content io.Reader) *discordgo.File {
	return &discordgo.File{Name: text.Visible(strings.Join(strings.Fields(name), " ")), Reader: content}
}

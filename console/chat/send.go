package chat

import (
	"cmp"
	"crypto/rand"
	"io"
	"mime/multipart"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/console/web"
	"github.com/clawgate/clawgate/internal/atomicfile"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools/policy"
)

// docs/console.md states these. chat.js checks the size too, since a browser reports a refused upload as a broken connection.
const (
	maxText   = 1 << 20
	maxFiles  = 32
	maxUpload = 100 << 20

	titleLength = 50
)

func from(r *web.Request, words string) bus.Inbound {
	return bus.Inbound{
		Sender:  bus.Sender{ID: store.ConsoleChat, Name: r.User},
		Message: bus.Message{ID: bus.MessageID(rand.Text()), Text: words, SentAt: time.Now()},
	}
}

// begin sends the first message of a new conversation.
func (c *Chat) begin(r *web.Request) error {
	v, err := c.unbegun(r)
	if err != nil {
		return err
	}
	if !c.isAvailable(v.Agent) {
		return web.Invalid("", r.Say("That agent is disabled or gone."))
	}
	var first []bus.Inbound
	if chosen := r.Field("policy"); chosen != "" && chosen != string(v.Policy) {
		command, err := c.policyCommand(r)
		if err != nil {
			return err
		}
		first = append(first, command)
	}
	// A message that is sent again has the same key, and so comes to the same thread.
	v.Thread = store.TokenHash(cmp.Or(r.Field("key"), rand.Text()))[:20]
	id, err := c.post(r, v.room, first, func(tx *store.Tx) error {
		if v.Project == nil {
			return nil
		}
		return move(r, tx, v.Thread, v.Agent, v.Project.ID)
	})
	if err != nil {
		return err
	}
	return r.Redirect(pathOf(id), "")
}

func (c *Chat) send(r *web.Request, m *room) error {
	if _, err := c.post(r, m, nil, func(tx *store.Tx) error { return stillOpen(r, tx, m) }); err != nil {
		return err
	}
	return r.Done("")
}

// stillOpen keeps a message from reviving a conversation that was cleared or deleted meanwhile.
func stillOpen(r *web.Request, tx *store.Tx, m *room) error {
	now, err := tx.Conversation(m.ID)
	if err == nil && (now == nil || now.ClosedAt != 0) {
		return readOnly(r)
	}
	return err
}

// post hands the form's message to the bus, after some other events and in one transaction with also.
func (c *Chat) post(r *web.Request, m *room, first []bus.Inbound, also func(*store.Tx) error) (id store.ConversationID, err error) {
	in := from(r, r.Field("text"))
	if key := r.Field("key"); key != "" {
		in.Key = store.TokenHash(key)
	}
	if len(in.Message.Text) > maxText {
		return 0, web.Invalid("", r.Say("The message is longer than 1 MiB. Attach it as a file."))
	}
	folder := "upload-" + string(in.Message.ID)
	defer func() {
		if err != nil {
			_ = os.RemoveAll(filepath.Join(c.Spool, folder)) // the bus sweeps up what is left
		}
	}()
	if in.Message.Attachments, err = c.keepUploads(r, m, folder); err != nil {
		return 0, err
	}
	if in.Message.Text == "" && len(in.Message.Attachments) == 0 {
		return 0, web.Invalid("", r.Say("Write a message, or attach a file."))
	}
	opening := c.Agent().Mask.Hide(in.Message.Text)
	if opening == "" {
		opening = in.Message.Attachments[0].Name
	} else if strings.HasPrefix(opening, "/") && !strings.ContainsAny(opening[1:], "/ ") { // a command says nothing of the subject
		opening = ""
	}
	title := text.Excerpt(text.Head(opening, 20*titleLength), titleLength)
	return c.Bus.Converse(m.Thread, m.Agent, func(tx *store.Tx) error {
		if err := tx.TouchThread(m.Thread, title); err != nil {
			return err
		}
		return also(tx)
	}, append(first, in)...)
}

// keepUploads puts the form's files into a folder of the spool, before the message that names them is stored.
func (c *Chat) keepUploads(r *web.Request, m *room, folder string) (attachments []bus.Attachment, _ error) {
	if r.MultipartForm == nil {
		return nil, nil
	}
	uploads, vision, images := r.MultipartForm.File["files"], c.Agent().AbilitiesIn(m.Conversation).Vision, 0
	if len(uploads) > maxFiles {
		return nil, web.Invalid("", r.Say("A message may have %d files.", maxFiles))
	}
	for i, upload := range uploads {
		attachment := bus.Attachment{Ref: folder + "/" + strconv.Itoa(i), Name: text.Head(strings.ToValidUTF8(upload.Filename, "_"), 255)}
		if err := c.keep(upload, &attachment); err != nil {
			return nil, err
		}
		if vision && slices.Contains(agent.ImageTypes, attachment.MediaType) {
			if images++; images > agent.MaxImages || upload.Size > agent.MaxImageBytes {
				return nil, web.Invalid("", r.Say("A message may have %d pictures, of up to 10 MB each.", agent.MaxImages))
			}
		}
		attachments = append(attachments, attachment)
	}
	return attachments, nil
}

// keep saves an upload, and sets its media type by its content.
func (c *Chat) keep(upload *multipart.FileHeader, attachment *bus.Attachment) error {
	file, err := upload.Open()
	if err != nil {
		return err
	}
	defer file.Close()
	start, err := io.ReadAll(io.NewSectionReader(file, 0, 512))
	if err != nil {
		return err
	}
	attachment.MediaType = http.DetectContentType(start)
	return atomicfile.Save(c.Spool, attachment.Ref, file)
}

// policyCommand returns the command that chooses the form's policy, once the person has heard what that allows.
func (c *Chat) policyCommand(r *web.Request) (bus.Inbound, error) {
	name, valid := policy.ParseName(r.Field("policy"))
	commands, err := c.Agent().AllowsCommands(name)
	if !valid || err != nil {
		return bus.Inbound{}, web.Invalid("", r.Say("That policy is missing or cannot be used."))
	}
	command := "/policy " + string(name)
	if commands {
		warning := r.Say("Under %s the agent runs any command on the gateway's machine without asking. A hostile file or web page could steer it into doing harm.", name)
		command, err = command+" confirm", r.Confirm(warning, r.Say("Use it anyway"))
	}
	return from(r, command), err
}

func (c *Chat) choosePolicy(r *web.Request, m *room) error {
	command, err := c.policyCommand(r)
	if err == nil {
		_, err = c.command(r, m, command)
	}
	if err != nil {
		return err
	}
	return r.Done("")
}

func (c *Chat) clear(r *web.Request, m *room) error {
	if err := r.Confirm(r.Say("Clear this conversation? Its work is stopped, and the agent starts afresh. Files and memories are kept."), r.Say("Clear")); err != nil {
		return err
	}
	id, err := c.command(r, m, from(r, "/new"))
	if err != nil {
		return err
	}
	return r.Redirect(pathOf(id), "")
}

func (c *Chat) command(r *web.Request, m *room, in bus.Inbound) (store.ConversationID, error) {
	return c.Bus.Converse(m.Thread, m.Agent, func(tx *store.Tx) error { return stillOpen(r, tx, m) }, in)
}

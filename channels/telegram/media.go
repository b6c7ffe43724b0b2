package telegram

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/bus"
)

// media is what a message can hold besides words.
type media struct {
	Photo     []file `json:"photo"` // one picture in several sizes
	Animation *file  `json:"animation"`
	Document  *file  `json:"document"`
	Voice     *file  `json:"voice"`
	Audio     *file  `json:"audio"`
	Video     *file  `json:"video"`
	VideoNote *file  `json:"video_note"`

	Sticker *struct {
		Emoji string `json:"emoji"`
	} `json:"sticker"`
	Location *struct {
		Latitude  float64 `json:"latitude"`
		Longitude float64 `json:"longitude"`
	} `json:"location"`
	Venue *struct {
		Title   string `json:"title"`
		Address string `json:"address"`
	} `json:"venue"`
	Contact *struct {
		user
		Phone string `json:"phone_number"`
	} `json:"contact"`
	Poll *struct {
		Question string `json:"question"`
		Options  []struct {
			Text string `json:"text"`
		} `json:"options"`
	} `json:"poll"`
	Dice *struct {
		Emoji string `json:"emoji"`
		Value int    `json:"value"`
	} `json:"dice"`
}

type file struct {
	ID        string `json:"file_id"`
	Name      string `json:"file_name"`
	MediaType string `json:"mime_type"`
	Width     int    `json:"width"`
	Height    int    `json:"height"`
}

// attachments returns the message's file, if it has one.
func (m *message) attachments() []bus.Attachment {
	var photo *file
	if len(m.Photo) > 0 {
		photo = new(slices.MaxFunc(m.Photo, func(a, b file) int { return cmp.Compare(a.Width*a.Height, b.Width*b.Height) }))
	}
	for _, kind := range []struct {
		file            *file
		name, usualType string
	}{
		{photo, "photo", "image/jpeg"},
		{m.Animation, "animation", "video/mp4"}, // before Document, which repeats it
		{m.Document, "document", ""},
		{m.Voice, "voice", "audio/ogg"},
		{m.Audio, "audio", "audio/mpeg"},
		{m.Video, "video", "video/mp4"},
		{m.VideoNote, "video-note", "video/mp4"},
	} {
		if f := kind.file; f != nil {
			mediaType := cmp.Or(f.MediaType, kind.usualType)
			name := cmp.Or(f.Name, kind.name+"-"+decimal(m.ID)+extension(mediaType))
			return []bus.Attachment{{Ref: f.ID, Name: name, MediaType: mediaType, Voice: f == m.Voice}}
		}
	}
	return nil
}

// extension suits the types that arrive without a name. The mime package's
// answer would depend on the host.
func extension(mediaType string) string {
	switch _, subtype, _ := strings.Cut(mediaType, "/"); {
	case mediaType == "audio/mpeg":
		return ".mp3"
	case mediaType == "audio/mp4", mediaType == "audio/x-m4a":
		return ".m4a"
	case subtype == "jpeg":
		return ".jpg"
	case slices.Contains([]string{"ogg", "wav", "mp4", "webm", "gif", "png", "pdf"}, subtype):
		return "." + subtype
	}
	return ""
}

// describe puts media that is no file into words, or returns nothing.
func (m *media) describe() string {
	switch {
	case m.Sticker != nil:
		return "[" + strings.TrimSpace("sticker "+m.Sticker.Emoji) + "]"
	case m.Location != nil && m.Venue != nil:
		return fmt.Sprintf("[location: %s, %s (%.6f, %.6f)]", m.Venue.Title, m.Venue.Address, m.Location.Latitude, m.Location.Longitude)
	case m.Location != nil:
		return fmt.Sprintf("[location: %.6f, %.6f]", m.Location.Latitude, m.Location.Longitude)
	case m.Contact != nil:
		return fmt.Sprintf("[contact: %s, %s]", m.Contact.name(), m.Contact.Phone)
	case m.Dice != nil:
		return fmt.Sprintf("[dice %s: %d]", m.Dice.Emoji, m.Dice.Value)
	case m.Poll != nil:
		options := make([]string, len(m.Poll.Options))
		for i, option := range m.Poll.Options {
			options[i] = option.Text
		}
		return fmt.Sprintf("[poll: %s (%s)]", m.Poll.Question, strings.Join(options, " / "))
	}
	return ""
}

// serviceFields start the names of the fields that mark Telegram's own notices.
const serviceFields = `new_chat_ left_chat_ delete_chat_ group_chat_ supergroup_chat_ channel_chat_ chat_owner_
	chat_shared chat_background_ message_auto_delete_ pinned_message forum_topic_ general_forum_topic_ video_chat_
	successful_payment refunded_payment users_shared user_shared connected_website write_access_ proximity_alert_
	boost_added gift unique_gift giveaway_created giveaway_completed checklist_tasks_ poll_option_ managed_bot_
	direct_message_price_ paid_message_price_ suggested_post_appro suggested_post_declined suggested_post_paid
	suggested_post_refunded web_app_data passport_data`

// describeOther stands in for the content of an update's message when none of it
// is known, and returns nothing for a service message. A kind that Telegram adds
// later counts as content, since a needless answer is better than silence.
func describeOther(update json.RawMessage) string {
	var u struct {
		Message map[string]json.RawMessage `json:"message"`
	}
	_ = json.Unmarshal(update, &u) // it has been decoded once already
	for field := range u.Message {
		for prefix := range strings.FieldsSeq(serviceFields) {
			if strings.HasPrefix(field, prefix) {
				return ""
			}
		}
	}
	for _, kind := range []string{"story", "game", "checklist", "invoice", "giveaway", "paid_media"} {
		if u.Message[kind] != nil {
			return "[" + strings.ReplaceAll(kind, "_", " ") + ", which the bot cannot read]"
		}
	}
	return "[a kind of message that the bot cannot read]"
}

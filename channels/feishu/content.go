package feishu

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/text"
)

const mergedForward = "merge_forward"

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	mentionKey    = lazily(`@_user_\d+|@_all`)
	mentionTag    = lazily(`<at\s+user_id="([^"]*)">([^<]*)</at>`)
	markdownImage = lazily(`!\[[^\]]*\]\((img_[\w-]+)\)`)
	numericEntity = lazily(`&#\d{1,3};`)
)

// content is what a message says.
type content struct {
	of    *message
	text  string
	files []bus.Attachment
}

// A node is a message's body, or one piece of a post.
type node struct {
	Tag, Text, Href, Language string
	UserID                    string `json:"user_id"`
	UserName                  string `json:"user_name"`
	Emoji                     string `json:"emoji_type"`
	ImageKey                  string `json:"image_key"`
	FileKey                   string `json:"file_key"`
	FileName                  string `json:"file_name"`
	// These describe what cannot be read.
	Name, Topic, Summary, Latitude, Longitude string
}

// readContent drops a mention of listener from either end of the text, so that a command still is one.
func readContent(m *message, listener string) *content {
	c, raw := &content{of: m}, []byte(m.Body.Content)
	var body node
	_ = json.Unmarshal(raw, &body) // fields differ by type, and what does not fit gets a placeholder
	switch m.Type {
	case "text":
		c.text = body.Text
	case "post":
		c.readPost(raw)
	case "interactive":
		var card any
		_ = json.Unmarshal(raw, &card) // as above
		c.text = strings.Join(cardText(nil, card), "\n")
	case "image", "file", "audio", "media":
		c.attach(m.Type, body)
	}
	c.text = c.named(strings.TrimSpace(c.text), listener)
	if c.text == "" && len(c.files) == 0 {
		c.text = placeholder(m.Type, body)
	}
	return c
}

// summary returns the text, and the names of the files.
func (c *content) summary() string {
	lines := []string{c.text}
	for _, file := range c.files {
		lines = append(lines, "[file: "+file.Name+"]")
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

func placeholder(kind string, body node) string {
	detail := cmp.Or(body.Name, body.Topic, body.Summary, body.FileName)
	if body.Latitude != "" {
		return fmt.Sprintf("[location: %s (%s, %s)]", detail, body.Latitude, body.Longitude)
	}
	if detail != "" {
		detail = " " + strconv.Quote(detail)
	}
	return fmt.Sprintf("[%s%s, which the bot cannot read]", strings.ReplaceAll(cmp.Or(kind, "a message"), "_", " "), detail)
}

// named puts names in place of the keys that stand for mentions.
func (c *content) named(s, listener string) string {
	if !strings.Contains(s, "@_") {
		return s
	}
	names := map[string]string{"@_all": "@all"}
	for _, at := range c.of.Mentions {
		names[at.Key] = "@" + at.Name
		if listener != "" && string(at.ID) == listener {
			rest := strings.TrimSuffix(s, at.Key)
			if mentionKey().FindString(rest) == at.Key { // and not a longer key
				rest = strings.TrimPrefix(rest, at.Key)
			}
			if rest = strings.TrimSpace(rest); rest != "" || len(c.files) > 0 {
				s = rest
			}
		}
	}
	return mentionKey().ReplaceAllStringFunc(s, func(key string) string { return cmp.Or(names[key], key) })
}

func (c *content) attach(kind string, n node) {
	file := bus.Attachment{Name: n.FileName}
	resource, key := "file", n.FileKey
	switch kind {
	case "image", "img": // a guess: its format shows only in its bytes
		resource, key, file.Name, file.MediaType = "image", n.ImageKey, "image.jpg", "image/jpeg"
	case "audio":
		file.Name, file.MediaType, file.Voice = "voice.ogg", "audio/ogg", true
	case "media":
		file.Name, file.MediaType = cmp.Or(file.Name, "video.mp4"), "video/mp4"
	default:
		file.MediaType = pictureType(file.Name)
	}
	file.Ref = resourceRef(c.of.ID, resource, key)
	if key != "" && !slices.ContainsFunc(c.files, func(other bus.Attachment) bool { return other.Ref == file.Ref }) {
		c.files = append(c.files, file)
	}
}

// pictureType lets a picture that was sent as a file be seen. The mime package's answer would depend on the host.
func pictureType(name string) string {
	switch extension := strings.ToLower(path.Ext(name)); extension {
	case ".jpg":
		return "image/jpeg"
	case ".jpeg", ".png", ".gif", ".webp":
		return "image/" + extension[1:]
	}
	return ""
}

// readPost turns rich text into Markdown. It comes either bare or under the name of a locale.
func (c *content) readPost(raw []byte) {
	type post struct {
		Title   string
		Lines   [][]node `json:"content"`
		LinesV2 [][]node `json:"content_v2"`
	}
	var p post
	var localised map[string]post
	if _ = json.Unmarshal(raw, &p); p.Lines == nil && p.LinesV2 == nil && json.Unmarshal(raw, &localised) == nil && len(localised) > 0 {
		p = localised[slices.Min(slices.Collect(maps.Keys(localised)))]
	}
	if len(p.LinesV2) > 0 {
		p.Lines = p.LinesV2
	}
	var b strings.Builder
	b.WriteString(p.Title)
	for _, line := range p.Lines {
		b.WriteByte('\n')
		for _, n := range line {
			b.WriteString(c.readNode(n))
		}
	}
	c.text = b.String()
}

func (c *content) readNode(n node) string {
	switch n.Tag {
	case "a":
		if n.Text == "" || n.Text == n.Href {
			return n.Href
		}
		return "[" + n.Text + "](" + n.Href + ")"
	case "at":
		return c.keyOf(n.UserID, n.UserName)
	case "img", "media":
		c.attach(n.Tag, n)
	case "code_block":
		fence := text.Fence(n.Text, 3)
		return fence + strings.ToLower(n.Language) + "\n" + strings.TrimSuffix(n.Text, "\n") + "\n" + fence
	case "hr":
		return "---"
	case "emotion":
		return "[" + n.Emoji + "]"
	case "md":
		for _, image := range markdownImage().FindAllStringSubmatch(n.Text, -1) {
			c.attach("img", node{ImageKey: image[1]})
		}
		return mentionTag().ReplaceAllStringFunc(markdownImage().ReplaceAllString(n.Text, ""), func(tag string) string {
			parts := mentionTag().FindStringSubmatch(tag)
			return c.keyOf(parts[1], parts[2])
		})
	}
	return n.Text
}

// keyOf returns what stands for a mention in text. A post gives either that or an id.
func (c *content) keyOf(user, name string) string {
	for _, at := range c.of.Mentions {
		if at.Key == user || string(at.ID) == user {
			return at.Key
		}
	}
	return "@" + cmp.Or(name, strings.TrimPrefix(user, "@_"))
}

// cardText appends the text of a card or of a part of one, in reading order.
func cardText(lines []string, part any) []string {
	switch part := part.(type) {
	case string:
		return append(lines, numericEntity().ReplaceAllStringFunc(part, func(entity string) string {
			code, _ := strconv.Atoi(strings.Trim(entity, "&#;")) // the pattern allows only digits
			return string(rune(code))
		}))
	case []any:
		for _, item := range part {
			lines = cardText(lines, item)
		}
	case map[string]any:
		for _, key := range []string{"header", "title", "body", "elements", "columns", "fields", "text", "content"} {
			lines = cardText(lines, part[key])
		}
	}
	return lines
}

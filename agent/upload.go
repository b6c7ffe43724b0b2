package agent

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"math"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/internal/atomicfile"
	"github.com/clawgate/clawgate/store"
)

const (
	folderFormat      = "20060102-150405"
	deviceUploadsKept = 7 * 24 * time.Hour
	// MaxImages is how many pictures of one message a model is shown.
	MaxImages = 5
	// MaxImageBytes bounds each of them.
	MaxImageBytes = 10_000_000
)

// ImageTypes are the kinds of picture that a model is shown.
var ImageTypes = []string{"image/png", "image/jpeg", "image/webp", "image/gif"}

// saveUploads downloads attachments into the workspace. It returns a note on each
// for the model, and the pictures to show it. Their paths are the same on every
// attempt, so a turn that is resumed leaves no second copy.
func (t *turn) saveUploads(ctx context.Context, attachments []store.Attachment, folder string) (notes, images []string) {
	if len(attachments) > 0 && t.ByDevice() {
		t.dropOldUploads()
	}
	taken := map[string]bool{}
	for _, attachment := range attachments {
		name := fileName(attachment.Name, taken)
		relative := filepath.Join(t.uploads(), folder, name)
		size, err := t.download(ctx, attachment, relative)
		if err != nil {
			t.log.Warn("an attachment could not be saved", "task", t.Task.ID, "error", err)
			notes = append(notes, fmt.Sprintf("[The attached file %q could not be downloaded: %v. Tell the sender.]", name, err))
			continue
		}
		note := fmt.Sprintf("[Attached, %d bytes: %s]", size, filepath.Join(t.workspace(), relative))
		switch {
		case !strings.HasPrefix(attachment.MediaType, "image/"):
		case t.model == nil || !t.model.Vision():
			note += "\n[You cannot see pictures with this model. " + t.missPicture(t.say("The model here cannot see pictures, so I have yours only as a file.")) + "]"
		case len(images) == MaxImages || t.image(relative) == nil:
			told := t.missPicture(t.say("I could not look at every picture. I can see %d a message, as PNG, JPEG, WebP or GIF of up to 10 MB.", MaxImages))
			note += fmt.Sprintf("\n[This picture is not shown to you: only %d a message are, as PNG, JPEG, WebP or GIF of up to 10 MB. %s]", MaxImages, told)
		default:
			images = append(images, relative)
		}
		notes = append(notes, note)
	}
	return notes, images
}

func (t *turn) uploads() string { return filepath.FromSlash(uploadsOf(t.Conversation.ID)) }

func uploadsOf(id store.ConversationID) string { return fmt.Sprint("uploads/", id) }

// SavedUploads returns the folders and voice notes in which a chat's workspace holds some uploads.
func SavedUploads(workspace fs.FS, chat store.ChatID, uploads []store.Upload) (names []string) {
	wanted := map[store.ConversationID]map[string]bool{}
	for _, u := range uploads {
		if u.ChatID != chat {
			continue
		}
		if wanted[u.ConversationID] == nil {
			wanted[u.ConversationID] = map[string]bool{}
		}
		wanted[u.ConversationID][u.Key] = true
	}
	for id, keys := range wanted {
		saved, _ := fs.ReadDir(workspace, uploadsOf(id)) // another agent's root may have them instead
		for _, entry := range saved {
			if parts := strings.Split(entry.Name(), "-"); len(parts) > 2 && keys[parts[2]] { // after the date and the time
				names = append(names, path.Join(uploadsOf(id), entry.Name()))
			}
		}
	}
	return names
}

// dropOldUploads keeps a device, which nobody tidies up after, from filling the disk. What it cannot remove, its next call may.
func (t *turn) dropOldUploads() {
	root, err := os.OpenRoot(t.workspace())
	if err != nil {
		return
	}
	defer root.Close()
	folders, _ := fs.ReadDir(root.FS(), filepath.ToSlash(t.uploads()))
	for _, folder := range folders { // oldest first, as their names begin with a time
		if folder.Name() > time.Now().Add(-deviceUploadsKept).Format(folderFormat) {
			return
		}
		_ = root.RemoveAll(filepath.Join(t.uploads(), folder.Name()))
	}
}

func (t *turn) download(ctx context.Context, attachment store.Attachment, relative string) (size int64, err error) {
	err = t.Download(ctx, attachment, func(content io.Reader) error {
		counted := &io.LimitedReader{R: content, N: math.MaxInt64}
		defer func() { size = math.MaxInt64 - counted.N }()
		return atomicfile.Save(t.workspace(), relative, counted)
	})
	return size, err
}

// image reads a picture from the workspace. It returns nil if the file is not, or is no longer, one that a model takes.
func (t *turn) image(relative string) *llm.Image {
	root, err := os.OpenRoot(t.workspace())
	if err != nil {
		return nil
	}
	defer root.Close()
	if info, err := root.Stat(relative); err != nil || !info.Mode().IsRegular() || info.Size() > MaxImageBytes {
		return nil
	}
	data, err := root.ReadFile(relative)
	mediaType := http.DetectContentType(data)
	if err != nil || !slices.Contains(ImageTypes, mediaType) {
		return nil
	}
	return &llm.Image{MediaType: mediaType, Data: data}
}

// fileName makes a sender's name for a file safe on any system, and unlike those taken.
func fileName(name string, taken map[string]bool) string {
	name = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || strings.ContainsRune(`<>:"|?*`, r) {
			return '_'
		}
		return r
	}, name[strings.LastIndexAny(name, `/\`)+1:])
	name = cmp.Or(strings.TrimRight(strings.TrimSpace(name), ". "), "file")
	if !filepath.IsLocal(name) { // a device, such as NUL on Windows
		name = "_" + name
	}
	extension := path.Ext(name)
	if len(extension) > 40 { // the rest of a sentence
		extension = ""
	}
	stem := strings.TrimSuffix(name, extension)
	if len(stem) > 200 { // file systems count bytes, up to 255
		stem = cmp.Or(strings.TrimRight(strings.ToValidUTF8(stem[:200], ""), ". "), "file")
	}
	name = stem + extension
	for n := 2; taken[strings.ToLower(name)]; n++ {
		name = fmt.Sprint(stem, "-", n, extension)
	}
	taken[strings.ToLower(name)] = true
	return name
}

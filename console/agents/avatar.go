package agents

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/clawgate/clawgate/agent/roster"
	"github.com/clawgate/clawgate/console/web"
	"github.com/clawgate/clawgate/internal/atomicfile"
	"github.com/clawgate/clawgate/store"
)

// maxAvatar is in bytes. The page's script scales a photo down before it sends it.
const maxAvatar = 2 << 20

func hasPicture(a store.Agent) bool { return a.Avatar == roster.Picture }

func initial(name string) string {
	for _, letter := range name {
		return strings.ToUpper(string(letter))
	}
	return "+"
}

// pictureOf returns a file's name. That of an agent is only letters, digits, - and _.
func pictureOf(a store.Agent) string { return "agent-" + a.Name }

func (c Config) avatar(r *web.Request) error {
	a, err := c.agent(r)
	if err != nil || !hasPicture(a) {
		return r.NotFound()
	}
	f, err := os.Open(filepath.Join(c.Avatars, pictureOf(a)))
	if errors.Is(err, fs.ErrNotExist) {
		return r.NotFound()
	} else if err != nil {
		return err
	}
	defer f.Close()
	return r.Download(a.Name, f)
}

func (c Config) uploadAvatar(r *web.Request) error {
	a, err := c.agent(r)
	if err != nil {
		return err
	}
	f, _, err := r.FormFile("picture")
	if err != nil {
		return web.Invalid("", r.Say("Choose a file."))
	}
	defer f.Close()
	picture, err := io.ReadAll(f)
	if err != nil {
		return err
	}
	if !web.IsImage(picture) {
		return web.Invalid("", r.Say("This is not a PNG, JPEG, GIF or WebP image."))
	}
	if err := atomicfile.Save(c.Avatars, pictureOf(a), bytes.NewReader(picture)); err != nil {
		return err
	}
	return c.setAvatar(r, a, roster.Picture)
}

func (c Config) deleteAvatar(r *web.Request) error {
	a, err := c.agent(r)
	if err != nil {
		return err
	}
	if err := os.Remove(filepath.Join(c.Avatars, pictureOf(a))); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return c.setAvatar(r, a, "")
}

// setAvatar shows only the avatar anew, so that what was typed on its page stays.
func (c Config) setAvatar(r *web.Request, a store.Agent, avatar string) error {
	a, _, err := c.change(r, "update", a.Name, map[string]string{"avatar": avatar})
	if err != nil {
		return err
	}
	r.Notify(r.Say("Saved."))
	return r.Fragment("portrait", map[string]any{"Agent": a, "Version": rand.Text()})
}

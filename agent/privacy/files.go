package privacy

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/store"
)

// A holding is a file or folder that is all one person's, inside a root that no link can lead out of.
type holding struct {
	root *os.Root
	name string
	// shown is its path below the agents' roots.
	shown string
}

// eachHolding visits the workspaces of a person's direct chats, under every agent, and their uploads to other workspaces.
func (p privacy) eachHolding(footprint store.Footprint, visit func(holding) error) error {
	uploads, err := p.store.Uploads(footprint)
	if err != nil {
		return err
	}
	agents, err := os.ReadDir(p.Roots)
	for _, a := range agents {
		for _, chat := range footprint.Chats {
			err = errors.Join(err, p.holdingsIn(a.Name(), chat, uploads, visit))
		}
	}
	return err
}

func (p privacy) holdingsIn(agentRoot string, chat store.Chat, uploads []store.Upload, visit func(holding) error) error {
	dir, shown := filepath.Join(p.Roots, agentRoot), agentRoot
	if target, err := os.Stat(filepath.Join(dir, chat.Folder)); err != nil || !target.IsDir() {
		if errors.Is(err, fs.ErrPermission) {
			return err
		}
		return nil
	}
	// A workspace that the operator has made a link is a folder of theirs, and is shared like a group's.
	info, err := os.Lstat(filepath.Join(dir, chat.Folder))
	whole := err == nil && info.IsDir() && chat.Direct
	if !whole {
		dir, shown = filepath.Join(dir, chat.Folder), path.Join(shown, chat.Folder)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	names := []string{chat.Folder}
	if !whole {
		names = agent.SavedUploads(root.FS(), chat.ID, uploads)
	}
	for _, name := range names {
		err = errors.Join(err, visit(holding{root, name, path.Join(shown, name)}))
	}
	return err
}

// walk visits what the holding holds, and follows no link.
func (h holding) walk(visit fs.WalkDirFunc) error {
	if info, err := h.root.Lstat(h.name); err != nil || info.Mode()&fs.ModeSymlink != 0 {
		return err
	}
	return fs.WalkDir(h.root.FS(), h.name, visit)
}

func (h holding) remove() error {
	// Some programs leave folders that even their owner may not change.
	_ = h.walk(func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = h.root.Chmod(name, 0o700) // RemoveAll says what is still wrong
		}
		return nil
	})
	return h.root.RemoveAll(h.name)
}

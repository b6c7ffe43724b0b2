package files

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/clawgate/clawgate/tools"
)

type sendArgs struct {
	Path    tools.ReadPath `json:"path" alias:"file_path,file,filename"`
	Caption string         `json:"caption,omitempty"`
}

func sendFile(ctx context.Context, env tools.Env, a sendArgs) (tools.Result, error) {
	return at(env, a.Path, func(p place) (tools.Result, error) {
		f, err := p.open(ctx, os.O_RDONLY)
		if err != nil {
			return tools.Result{}, err
		}
		defer f.Close()
		size := f.info.Size()
		switch {
		case size == 0:
			return tools.Result{}, fmt.Errorf("%s is empty, and chats do not take empty files", p.shown)
		case size > maxSize:
			return tools.Result{}, fmt.Errorf("%s has %d bytes, over the limit of %d MB; compress or split it", p.shown, size, maxMB)
		}
		path, err := spool(env.Spool, f, size)
		if err != nil {
			// Not wrapped, since it is no error about the path argument.
			return tools.Result{}, fmt.Errorf("%s could not be copied for sending: %s", p.shown, err.Error())
		}
		name := filepath.Base(string(a.Path))
		return tools.Result{
			Text: fmt.Sprintf("Sending %s (%d bytes) to the chat.", name, size),
			File: &tools.File{Name: name, Path: path, Caption: a.Caption, Size: size},
		}, nil
	})
}

// spool makes a durable copy of the first size bytes of r in dir.
func spool(dir string, r io.Reader, size int64) (path string, err error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	name := rand.Text()
	f, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", err
	}
	defer func() {
		f.Close()
		if err != nil {
			_ = root.Remove(name)
		}
	}()
	if _, err := io.CopyN(f, r, size); err != nil {
		return "", err
	}
	if err := f.Sync(); err != nil {
		return "", err
	}
	return filepath.Join(dir, name), syncFolder(root, ".")
}

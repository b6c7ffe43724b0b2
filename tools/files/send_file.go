package files

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/clawgate/clawgate/internal/atomicfile"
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
		copied := rand.Text()
		if err := atomicfile.Save(env.Spool, copied, io.LimitReader(f, size)); err != nil {
			// Not wrapped, since it is no error about the path argument.
			return tools.Result{}, fmt.Errorf("%s could not be copied for sending: %s", p.shown, err.Error())
		}
		name := filepath.Base(string(a.Path))
		return tools.Result{
			Text: fmt.Sprintf("Sending %s (%d bytes) to the chat.", name, size),
			File: &tools.File{Name: name, Path: filepath.Join(env.Spool, copied), Caption: a.Caption, Size: size},
		}, nil
	})
}

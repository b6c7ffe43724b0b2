package files

import (
	"context"

	"github.com/clawgate/clawgate/tools"
)

type cdArgs struct {
	Path tools.ReadPath `json:"path" alias:"dir,directory"`
}

func cd(_ context.Context, env tools.Env, a cdArgs) (tools.Result, error) {
	return at(env, a.Path, func(p place) (tools.Result, error) {
		folder, err := p.folder()
		if err != nil {
			return tools.Result{}, err
		}
		return tools.Result{Text: "The working directory is now " + string(a.Path), WorkDir: string(a.Path)}, folder.Close()
	})
}

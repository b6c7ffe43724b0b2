package files

import (
	"context"
	"fmt"
	"strings"

	"github.com/clawgate/clawgate/tools"
)

type writeArgs struct {
	Path    tools.WritePath `json:"path" alias:"file_path,file,filename"`
	Content string          `json:"content" alias:"contents,text"`
}

func writeFile(_ context.Context, env tools.Env, a writeArgs) (tools.Result, error) {
	return at(env, a.Path, func(p place) (tools.Result, error) {
		return tools.Result{Text: fmt.Sprintf("Wrote %d bytes to %s.", len(a.Content), p.shown)}, p.replace(strings.NewReader(a.Content))
	})
}

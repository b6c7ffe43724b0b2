// Package files has the tools that read, search, change and send files.
//
// Each reaches the disk through [tools.Scope.Open], so a path that was judged to
// be in the workspace stays there. Only regular files are read or written. A
// change is on disk before it is reported, and one that fails leaves the file as it was.
package files

import (
	"embed"
	"fmt"

	"github.com/clawgate/clawgate/tools"
)

const (
	maxHits = 100 // of glob and grep
	maxMB   = 50  // of a file to edit or send
	maxSize = maxMB << 20
)

//go:embed *.md
var descriptions embed.FS

// Tools returns the file tools.
func Tools() []*tools.Tool {
	return []*tools.Tool{
		tools.New(describe(tools.Tool{Name: "read_file", Aliases: []string{"read"}, Replayable: true}), readArgs{}, readFile),
		tools.New(describe(tools.Tool{Name: "write_file", Aliases: []string{"write"}, Replayable: true}), writeArgs{}, writeFile),
		tools.New(describe(tools.Tool{Name: "append_file"}), appendArgs{}, appendFile),
		tools.New(describe(tools.Tool{Name: "edit_file", Aliases: []string{"edit"}}), editArgs{}, editFile),
		tools.New(describe(tools.Tool{Name: "list_dir", Replayable: true}), listArgs{}, listDir),
		tools.New(describe(tools.Tool{Name: "glob", Replayable: true}, maxHits), globArgs{}, glob),
		tools.New(describe(tools.Tool{Name: "grep", Replayable: true}, maxHits), grepArgs{}, grep),
		tools.New(describe(tools.Tool{Name: "cd", Replayable: true}), cdArgs{}, cd),
		tools.New(describe(tools.Tool{Name: "send_file", Replayable: true}, maxMB), sendArgs{}, sendFile),
	}
}

// describe completes t from its Markdown file, which mentions the given limits.
func describe(t tools.Tool, limits ...any) tools.Tool {
	description, err := descriptions.ReadFile(t.Name + ".md")
	if err != nil {
		panic(err)
	}
	t.Description, t.Reach = fmt.Sprintf(string(description), limits...), tools.Local
	return t
}

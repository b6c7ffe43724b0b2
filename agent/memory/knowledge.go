package memory

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/files"
)

const (
	knowledgeHits = 5
	// MaxDocument is the most characters of a file. It bounds how long one file's commit keeps others waiting.
	MaxDocument = 1_000_000
)

//go:embed knowledge.md
var knowledgeDescription string

func (m *Memory) knowledgeTool() *tools.Tool {
	return tools.New(tools.Tool{Name: "knowledge", Description: knowledgeDescription, Replayable: true, Private: true, Reach: tools.Local}, knowledgeArgs{}, m.answerKnowledge)
}

type knowledgeArgs struct {
	Action   string         `json:"action"`
	Path     tools.ReadPath `json:"path,omitempty" alias:"file_path,file" default:"none"`
	Encoding string         `json:"encoding,omitempty" jsonschema:"of a text file that is not UTF-8"`
	request
}

func (a *knowledgeArgs) Normalize() error {
	switch a.Action = fold(a.Action); {
	case a.Action == "add" && a.Path == "":
		return errors.New("path is empty")
	case a.Action == "remove" && a.Path == "" && parseID(a.ID) == 0:
		return errors.New("give the document's id, as list shows it, or its path")
	case a.Action != "add" && a.Action != "remove" && a.Action != "search" && a.Action != "list":
		return errors.New("action must be add, search, list or remove")
	}
	return a.normalize(a.Action, knowledgeHits)
}

func (a *knowledgeArgs) Reach() tools.Reach {
	return a.reach(a.Action == "add" || a.Action == "remove")
}

func (m *Memory) answerKnowledge(ctx context.Context, env tools.Env, a knowledgeArgs) (tools.Result, error) {
	name := m.clean(nameOf(env, string(a.Path)))
	switch a.Action {
	case "search":
		return m.answerSearch(ctx, env.Turn, a.request, store.Knowledge)
	case "list":
		return m.answerList(env.Turn, a.request, store.Knowledge)
	case "remove":
		return a.change(env.Turn, func(tx *store.Tx, scope store.Scope) (tools.Result, error) {
			if id := parseID(a.ID); id != 0 {
				return remove(tx, scope, id)
			}
			for _, within := range []store.Scope{scope.Own(), scope} {
				switch document, err := tx.DocumentNamed(within, name); {
				case err != nil:
					return tools.Result{}, err
				case document != nil:
					return remove(tx, scope, document.ID)
				}
			}
			return tools.Result{}, noEntry
		}), nil
	}
	passages, err := m.read(ctx, env, string(a.Path), a.Encoding)
	if err != nil {
		return tools.Result{}, err
	}
	return a.change(env.Turn, func(tx *store.Tx, scope store.Scope) (tools.Result, error) {
		document, replaced, err := tx.AddDocument(scope, name, passages)
		if err != nil {
			return tools.Result{}, err
		}
		report := fmt.Sprintf("Added %q as #%d, in scope %s. Passages: %d.", name, document.ID, scope.Layer(), len(passages))
		if replaced {
			report += " It replaces the earlier document of that name."
		}
		return tools.Result{Text: report, Background: m.embedding(scope)}, nil
	}), nil
}

// nameOf names a document by its path in the workspace. An upload is
// in a new folder each time, so it goes by its file name alone.
func nameOf(env tools.Env, file string) string {
	name, inside := tools.Below(env.Workspace, file)
	if !inside {
		return file
	}
	name = filepath.ToSlash(name)
	if uploaded, _ := path.Match("uploads/*/*/*", name); uploaded {
		return path.Base(name)
	}
	return name
}

// read returns a file's passages.
func (m *Memory) read(ctx context.Context, env tools.Env, file, encoding string) ([]store.Passage, error) {
	shown := files.Display(env, file)
	tooLong := fmt.Errorf("%s has over %d characters; split it, and add each part", shown, MaxDocument)
	parts, err := m.config.Extract(ctx, env, file)
	if parts == nil && err == nil {
		var whole strings.Builder
		err = files.Read(ctx, env, file, func(content io.Reader, size int64) error {
			if size > MaxDocument*utf8.UTFMax {
				return tooLong
			}
			return files.CopyText(&whole, content, encoding, shown)
		})
		parts = []store.Passage{{Body: whole.String()}}
	}
	if err != nil {
		return nil, err
	}
	var passages []store.Passage
	length := 0
	for _, part := range parts {
		if length += utf8.RuneCountInString(part.Body); length > MaxDocument {
			return nil, tooLong
		}
		passages = append(passages, split(store.Passage{Place: m.clean(part.Place), Body: m.clean(part.Body)})...)
	}
	if passages == nil {
		return nil, fmt.Errorf("%s has no text; scans and pictures are not read", shown)
	}
	return passages, nil
}

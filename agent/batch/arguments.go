package batch

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
)

const (
	maxItems  = 100_000 // of a call
	maxListed = 200     // by status
	// These are in characters.
	maxField, maxSchema, maxNote = 1000, 8000, 500
)

type arguments struct {
	Action     string `json:"action"`
	ManifestID string `json:"manifest_id,omitempty"`

	TaskKey       string         `json:"task_key,omitempty"`
	Items         []newItem      `json:"items,omitempty" jsonschema:"ids or paths, or objects with id, title and path"`
	Folder        tools.ReadPath `json:"folder,omitempty" default:"none" alias:"input_dir,directory,dir"`
	Pattern       string         `json:"pattern,omitempty" alias:"glob" jsonschema:"such as **/*.pdf"`
	Schema        schema         `json:"schema,omitempty" jsonschema:"what each item is to yield"`
	ArtifactPath  string         `json:"artifact_path,omitempty" jsonschema:"intermediate results"`
	FinalPath     string         `json:"final_artifact_path,omitempty"`
	FinalType     string         `json:"final_artifact_type,omitempty"`
	ExecutionMode string         `json:"execution_mode,omitempty" alias:"mode"`
	Reset         bool           `json:"reset,omitempty" jsonschema:"discard all progress"`
	RetryFailed   bool           `json:"retry_failed,omitempty"`

	ItemID    string `json:"item_id,omitempty"`
	ResultRef string `json:"result_ref_id,omitempty"`
	Note      string `json:"note,omitempty"`
	Error     string `json:"error,omitempty"`

	Include string `json:"include_items,omitempty" jsonschema:"pending, running, done, failed or all"`
	Limit   int    `json:"limit,omitempty"`
	After   string `json:"after,omitempty" offer:"no"` // named by the list that calls for it
}

func (a *arguments) managed() bool { return a.ExecutionMode == "managed" }

func (a *arguments) Normalize() error {
	for _, word := range []*string{&a.Action, &a.ExecutionMode, &a.Include} {
		*word = strings.ToLower(strings.TrimSpace(*word))
	}
	a.TaskKey, a.ItemID, a.Limit = strings.TrimSpace(a.TaskKey), strings.TrimSpace(a.ItemID), min(max(a.Limit, 1), maxListed)
	if a.Pattern != "" && a.Folder == "" {
		a.Folder = "."
	}
	is := func(word string, choices ...string) bool { return slices.Contains(choices, word) }
	switch {
	case !is(a.Action, "create", "status", "start", "done", "fail", "add_items", "reset"):
		return errors.New("action must be create, status, start, done, fail, add_items or reset")
	case !is(a.ExecutionMode, "", "direct", "managed"):
		return errors.New("execution_mode must be direct or managed")
	case !is(a.Include, "", "pending", "running", "done", "failed", "all"):
		return errors.New("include_items must be pending, running, done, failed or all")
	case a.Action != "create" && a.ManifestID == "":
		return errors.New(a.Action + " needs the manifest_id that create gave")
	case is(a.Action, "start", "done", "fail") && a.ItemID == "":
		return errors.New(a.Action + " needs item_id")
	case is(a.Action, "create", "add_items") && len(a.Items) == 0 && a.Folder == "" && !a.managed(): // or else it is one gap among others
		return errNoItems
	case a.Action == "reset" && !a.Reset:
		return errors.New("reset discards all progress, so it needs reset=true")
	case utf8.RuneCountInString(a.TaskKey) > maxField:
		return fmt.Errorf("task_key is longer than %d characters", maxField)
	}
	return checkPattern(a.Pattern)
}

var errNoItems = errors.New("there are no items: give items, or a folder that holds them")

// A newItem is a string, which is its id, or an object.
type newItem struct{ ID, Title, Path string }

// Schema names one of the two forms, as some model servers refuse a choice.
func (*newItem) Schema() *jsonschema.Schema { return &jsonschema.Schema{Type: "string"} }

func (n *newItem) Set(value any) error {
	object, ok := tools.Unquoted(value).(map[string]any)
	if !ok {
		object = map[string]any{"id": value}
	}
	for key, field := range map[string]*string{"id": &n.ID, "title": &n.Title, "path": &n.Path} {
		switch given := object[key].(type) {
		case nil:
		case string, json.Number:
			*field = tools.Printable(strings.TrimSpace(fmt.Sprint(given)))
		default:
			return fmt.Errorf("must have text as its %s", key)
		}
		if utf8.RuneCountInString(*field) > maxField {
			return fmt.Errorf("has more than %d characters in its %s", maxField, key)
		}
	}
	if n.ID+n.Title+n.Path == "" {
		return errors.New("has no id, title or path")
	}
	return nil
}

func (n newItem) item() store.Item {
	return store.Item{ID: cmp.Or(n.ID, n.Path, n.Title), Title: n.Title, Path: n.Path}
}

// A schema is prose, or JSON that names fields.
type schema string

func (*schema) Schema() *jsonschema.Schema { return &jsonschema.Schema{Type: "string"} }

// Set gives JSON one spelling, so that a job is known again however its schema is laid out.
func (s *schema) Set(value any) error {
	prose, ok := tools.Unquoted(value).(string)
	if !ok {
		prose = string(encode(tools.Unquoted(value)))
	}
	if *s = schema(strings.TrimSpace(prose)); utf8.RuneCountInString(prose) > maxSchema {
		return fmt.Errorf("is longer than %d characters", maxSchema)
	}
	return nil
}

// encode returns JSON in which text stays readable.
func encode(value any) json.RawMessage {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // strings, and what was decoded from JSON
	return bytes.TrimSpace(b.Bytes())
}

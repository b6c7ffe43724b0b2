package privacy

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/store"
)

const (
	// maxFiles bounds the bytes of files in one export.
	maxFiles = 500_000_000
	// partPrefix begins the name that a part has in the spool.
	partPrefix = "export-"
)

// export is the work of a [store.TaskExport].
func (p privacy) export(ctx context.Context, job agent.Job) (err error) {
	if err := p.store.FinishDeletions(ctx); err != nil {
		return fmt.Errorf("empty deleted conversations: %w", err)
	}
	footprint, err := p.store.FootprintOf(job.Task)
	if err != nil {
		return fmt.Errorf("find a person's data: %w", err)
	}
	files, err := p.store.FilesOf(footprint)
	if err != nil {
		return fmt.Errorf("look for an earlier export: %w", err)
	}
	if slices.ContainsFunc(files, func(o *store.Outbound) bool { return o.Thread == job.Conversation.Thread && waitingPart(o) }) {
		notice := p.say("Your last export is still being sent. Ask again once it has come.")
		return job.Commit(bus.Change{End: store.TaskCompleted, Send: []bus.Outbound{{Kind: store.OutboundNotice, Text: notice}}})
	}
	a := &archive{spool: p.Spool, prefix: fmt.Sprint(partPrefix, job.Task.ID, "-")}
	a.discard()
	defer func() {
		if err != nil {
			a.discard()
		}
	}()
	if err := p.addRecords(ctx, a, footprint); err != nil {
		return err
	}
	leftOut, err := p.addFiles(ctx, a, footprint)
	if err != nil {
		return err
	}
	if err := a.finish(); err != nil {
		return err
	}
	change := bus.Change{End: store.TaskCompleted}
	for i, part := range a.parts {
		caption := p.say("Your data, part %d of %d.", i+1, len(a.parts))
		change.Send = append(change.Send, bus.Outbound{Kind: store.OutboundFile, Text: caption, File: part})
	}
	if leftOut > 0 {
		notice := p.say("Files that were too large or unreadable: %d. `left-out.txt` names them, and the operator can give them to you.", leftOut)
		change.Send = append(change.Send, bus.Outbound{Kind: store.OutboundNotice, Text: notice})
	}
	return job.Commit(change)
}

func waitingPart(o *store.Outbound) bool {
	waits := o.State == store.OutboundPending || o.State == store.OutboundParked
	return waits && strings.HasPrefix(filepath.Base(o.File.Path), partPrefix)
}

func (p privacy) addRecords(ctx context.Context, a *archive, footprint store.Footprint) error {
	return p.store.Export(footprint, func(list string, record map[string]any) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		for column, value := range record {
			record[column] = readable(column, value)
		}
		var line strings.Builder
		encoder := json.NewEncoder(&line)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(record); err != nil {
			return err
		}
		return a.add(list+".jsonl", int64(line.Len()), strings.NewReader(p.Mask.Hide(line.String())))
	})
}

// readable turns the store's times and JSON columns into their plain forms.
func readable(column string, value any) any {
	switch v := value.(type) {
	case *any:
		return readable(column, *v)
	case int64:
		if isTime := strings.HasSuffix(column, "_at"); isTime && v == 0 {
			return nil
		} else if isTime {
			return store.Instant(v).Time()
		}
	case string:
		if slices.Contains([]string{"input", "detail", "options", "answer", "plan", "tags", "relations", "steps", "advice"}, column) && json.Valid([]byte(v)) {
			return json.RawMessage(v)
		}
	}
	return value
}

// addFiles returns how many it has had to leave out.
func (p privacy) addFiles(ctx context.Context, a *archive, footprint store.Footprint) (int, error) {
	var leftOut []string
	room := int64(maxFiles)
	err := p.eachHolding(footprint, func(h holding) error {
		return h.walk(func(name string, entry fs.DirEntry, err error) error {
			shown := "files/" + h.shown + strings.TrimPrefix(name, h.name)
			if ctx.Err() != nil || err == nil && !entry.Type().IsRegular() {
				return ctx.Err()
			}
			file, size := open(h, name)
			if file != nil {
				defer file.Close()
			}
			if file == nil || size > room {
				leftOut = append(leftOut, shown)
				return nil
			}
			room -= size
			return a.add(shown, size, io.LimitReader(file, size))
		})
	})
	if err != nil || leftOut == nil {
		return 0, err
	}
	names := strings.Join(leftOut, "\n") + "\n"
	return len(leftOut), a.add("left-out.txt", int64(len(names)), strings.NewReader(names))
}

// open returns nil for what is no readable file.
func open(h holding, name string) (_ io.ReadCloser, size int64) {
	info, err := h.root.Stat(name)
	if err != nil || !info.Mode().IsRegular() {
		return nil, 0
	}
	file, err := h.root.Open(name)
	if err != nil {
		return nil, 0
	}
	return file, info.Size()
}

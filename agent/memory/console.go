package memory

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/clawgate/clawgate/internal/atomicfile"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
)

// These methods are for an admin's own hand, in a [store.ConsoleScope].
// Those that write call no model: text is kept as it is given, and gets its vector after the scope's next turn.

// List returns a page of a scope's memories or documents, the newest first. It follows last, unless that is zero.
func (m *Memory) List(scope store.Scope, c store.Collection, last store.Entry, most int) ([]*store.Entry, error) {
	if last.ID == 0 {
		return m.store.Entries(scope, c, most, 0)
	}
	return m.store.EntriesAfter(scope, c, last, most)
}

// Add stores a memory, and merges it with none.
func (m *Memory) Add(scope store.Scope, note Note) (*store.Entry, error) {
	if err := note.check(); err != nil {
		return nil, err
	}
	entry := &store.Entry{}
	m.write(note, entry)
	defer m.checked.Purge()
	return entry, m.store.Write(func(tx *store.Tx) error { return tx.AddEntry(scope, entry) })
}

// Find is [Memory.Search], on the account of the console's person.
func (m *Memory) Find(ctx context.Context, scope store.Scope, c store.Collection, words string, limit int) ([]store.Hit, error) {
	hits, usage, err := m.Search(ctx, scope, c, words, limit)
	if len(usage) == 0 {
		return hits, err
	}
	if err := m.store.Write(func(tx *store.Tx) error { return tx.AddConsoleUsage(usage) }); err != nil {
		m.log.Warn("a model call is not recorded", "error", err)
	}
	return hits, err
}

// AddFile makes a document of a file, in place of any of that name. encoding is that of a text file that is not UTF-8.
func (m *Memory) AddFile(ctx context.Context, scope store.Scope, name string, content io.Reader, encoding string) error {
	if name == "." || name != filepath.Base(name) || !filepath.IsLocal(name) || name != tools.Printable(name) || len(name) > 255 {
		return fmt.Errorf("%.80q is no file name", name)
	}
	dir, err := os.MkdirTemp("", "clawgate-document-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return err
	}
	folder, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := atomicfile.Replace(folder, name, atomicfile.Private, content); err != nil {
		return err
	}
	env := tools.Env{Scope: tools.Scope{Workspace: dir, WorkDir: dir, Spool: dir}, Mask: m.config.Mask}
	passages, err := m.read(ctx, env, filepath.Join(dir, name), encoding)
	if err != nil {
		return err
	}
	defer m.checked.Purge()
	return m.store.Write(func(tx *store.Tx) error {
		_, _, err := tx.AddDocument(scope, m.clean(name), passages)
		return err
	})
}

// Edit rewrites a memory. New content drops the relations that were drawn from the old.
func (m *Memory) Edit(scope store.Scope, id store.EntryID, note Note) error {
	if err := note.check(); err != nil {
		return err
	}
	defer m.checked.Purge()
	return m.store.Write(func(tx *store.Tx) error {
		entry, err := tx.Entry(scope, id)
		if entry == nil {
			return cmp.Or(err, store.ErrNoEntry)
		}
		if entry.Content != note.Content {
			entry.Relations = nil
		}
		m.write(note, entry)
		entry.Pending, entry.UpdatedAt = false, tx.Now
		return tx.SaveEntry(scope, *entry)
	})
}

// Delete removes a memory or a document.
func (m *Memory) Delete(scope store.Scope, id store.EntryID) error {
	return m.store.Write(func(tx *store.Tx) error {
		_, err := tx.DeleteEntry(scope, id)
		return err
	})
}

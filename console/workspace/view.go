package workspace

import (
	"cmp"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/console/web"
	"github.com/clawgate/clawgate/tools/files"
)

const (
	pageSize = 100
	// mostGrouped is the longest list in which folders come first, since that takes a look at every file.
	mostGrouped = 1000
)

func (b browser) view(r *web.Request, p place) error {
	info, err := p.stat()
	switch {
	case p.name == "." && p.files == nil:
		return r.Page(p.Name(), "folder", folder{Place: p, Roots: b.roots()})
	case err != nil:
		return err
	case info.IsDir():
		return b.list(r, p)
	}
	shown := file{Place: p, Info: info}
	if info.Mode()&fs.ModeSymlink != 0 {
		shown.Target, err = p.files.Readlink(p.name)
		shown.Target = visible(shown.Target)
	} else if info.Mode().IsRegular() {
		err = shown.read()
	}
	if err != nil {
		return err
	}
	return r.Page(p.Name(), "file", shown)
}

type folder struct {
	Place   place
	Roots   []string
	Entries []file
	Search  string
	// Next is where the following page begins, or 0.
	Next int
}

// Root returns the name of the one that is shown.
func (f folder) Root() string { return f.Place.root }

// list reads every name, to sort them, and shows one page.
func (b browser) list(r *web.Request, p place) error {
	dir, _, err := p.open(fs.ModeDir)
	if err != nil {
		return err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(-1)
	if err != nil {
		return err
	}
	page := folder{Place: p, Roots: b.roots(), Search: r.FormValue("q")}
	type ranked struct{ key, name string }
	var found []ranked
	wanted := strings.ToLower(strings.TrimSpace(page.Search))
	for _, name := range names {
		if key := strings.ToLower(name); strings.Contains(key, wanted) {
			found = append(found, ranked{key, name})
		}
	}
	if len(found) <= mostGrouped {
		for i, entry := range found {
			if info, err := p.child(entry.name).stat(); err == nil && info.IsDir() {
				found[i].key = "\x00" + entry.key
			}
		}
	}
	slices.SortFunc(found, func(a, b ranked) int { return cmp.Or(strings.Compare(a.key, b.key), strings.Compare(a.name, b.name)) })
	from := int(min(max(r.Number("from"), 0), int64(len(found))))
	if found = found[from:]; len(found) > pageSize {
		found, page.Next = found[:pageSize], from+pageSize
	}
	for _, entry := range found {
		if info, err := p.child(entry.name).stat(); err == nil { // or else it has just gone
			page.Entries = append(page.Entries, file{Place: p.child(entry.name), Info: info})
		}
	}
	if r.Scripted() {
		return r.Fragment("entries", page)
	}
	return r.Page(p.Name(), "folder", page)
}

type file struct {
	Place place
	Info  fs.FileInfo
	// Target is that of a link.
	Target  string
	IsImage bool
	// Version is empty unless the file can be edited as Text.
	Text, Version string
}

func (f *file) read() error {
	opened, info, err := f.Place.open(0)
	if err != nil {
		return err
	}
	defer opened.Close()
	size := info.Size()
	if size > maxText {
		size = 512 // which tells an image
	}
	content, err := io.ReadAll(io.LimitReader(opened, size))
	if f.IsImage = web.IsImage(content) && info.Size() <= maxImage; f.IsImage || info.Size() > maxText {
		return err
	}
	if text, ok := files.Editable(content); ok {
		f.Text, f.Version = text, web.Version(content)
	}
	return err
}

func download(r *web.Request, p place) error {
	f, _, err := p.open(0)
	if err != nil {
		return err
	}
	defer f.Close()
	return r.Download(visible(path.Base(p.name)), f)
}

package workspace

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"mime/multipart"
	"net/http"
	"path"
	"strings"
	"unicode"

	"github.com/clawgate/clawgate/console/web"
	"github.com/clawgate/clawgate/internal/atomicfile"
	"github.com/clawgate/clawgate/tools/files"
)

func save(r *web.Request, p place) error {
	if _, sent := r.PostForm["text"]; !sent {
		return web.Refuse(http.StatusBadRequest, r.Say("The form could not be read."))
	}
	old, err := p.content(r)
	if err != nil {
		return err
	}
	edited, err := files.Edited(old, r.PostFormValue("text"))
	switch {
	case err != nil:
		return web.Invalid("text", err.Error())
	case len(edited) > maxText:
		return web.Refuse(http.StatusRequestEntityTooLarge, r.Say("That is too large. The limit is %s.", "2 MiB"))
	case web.Version(old) != r.Field("version"):
		if err := r.Confirm(r.Say("This has been changed since you opened it, and saving overwrites that change."), r.Say("Save anyway")); err != nil {
			return err
		}
	}
	if err := atomicfile.Replace(p.files, p.name, atomicfile.Public, bytes.NewReader(edited)); err != nil {
		return err
	}
	r.Notify(r.Say("Saved."))
	return r.Fragment("version", web.Version(edited))
}

// content returns that of a file which is about to be edited. One that has been deleted meanwhile has none.
func (p place) content(r *web.Request) ([]byte, error) {
	if _, err := p.stat(); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	f, info, err := p.open(0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info.Size() > maxText || info.Mode()&0o222 == 0 {
		return nil, web.Invalid("text", r.Say("This file is read-only, or too large to edit here."))
	}
	return io.ReadAll(io.LimitReader(f, maxText))
}

// vacant returns the place that the field "name" gives, from a folder, if nothing is there yet.
func vacant(r *web.Request, from place) (place, error) {
	name, err := r.Required("name", 1024)
	if err != nil {
		return from, err
	}
	if strings.ContainsFunc(name, unicode.IsControl) {
		return from, web.Invalid("name", r.Say("A name cannot hold a line break or a control character."))
	}
	p, err := from.below(name)
	if err != nil {
		return p, err
	}
	if _, err = p.stat(); err == nil {
		return p, web.Invalid("name", r.Say("This name is taken."))
	} else if errors.Is(err, fs.ErrNotExist) {
		return p, nil
	}
	return p, err
}

func (p place) mustBeFolder() error {
	info, err := p.stat()
	if err == nil && !info.IsDir() {
		return fs.ErrNotExist
	}
	return err
}

// makeFolder is durable, like every change here.
func (p place) makeFolder() error {
	if err := p.files.MkdirAll(p.name, 0o777); err != nil {
		return err
	}
	return atomicfile.SyncFolder(p.files, p.parent().name)
}

func create(r *web.Request, folder place) error {
	if err := folder.mustBeFolder(); err != nil {
		return err
	}
	p, err := vacant(r, folder)
	if err != nil {
		return err
	}
	if r.Field("kind") == "folder" {
		err = p.makeFolder()
	} else {
		err = atomicfile.Replace(p.files, p.name, atomicfile.Public, strings.NewReader(""))
	}
	if err != nil {
		return err
	}
	return r.Redirect(p.URL("view"), "")
}

func move(r *web.Request, p place) error {
	if _, err := p.stat(); err != nil || p.name == "." {
		return r.NotFound()
	}
	to, err := vacant(r, place{p.files, p.root, "."})
	if err != nil {
		return err
	}
	if strings.HasPrefix(to.name, p.name+"/") {
		return web.Invalid("name", r.Say("It cannot be moved into itself."))
	}
	if err := to.parent().makeFolder(); err != nil {
		return err
	}
	if err := p.files.Rename(p.name, to.name); err != nil {
		return err
	}
	if err := errors.Join(atomicfile.SyncFolder(p.files, to.parent().name), atomicfile.SyncFolder(p.files, p.parent().name)); err != nil {
		return err
	}
	return r.Redirect(to.parent().URL("view"), r.Say("Moved."))
}

func remove(r *web.Request, p place) error {
	info, err := p.stat()
	if err != nil || p.name == "." {
		return r.NotFound()
	}
	question := r.Say("Delete %s? This cannot be undone.", p.Name())
	if info.IsDir() {
		question = r.Say("Delete the folder %s with everything in it? This cannot be undone.", p.Name())
	}
	if err := r.Confirm(question, r.Say("Delete")); err != nil {
		return err
	}
	if err := errors.Join(p.files.RemoveAll(p.name), atomicfile.SyncFolder(p.files, p.parent().name)); err != nil {
		return err
	}
	return r.Redirect(p.parent().URL("view"), r.Say("Deleted."))
}

// upload judges every name before it writes any file.
func upload(r *web.Request, folder place) error {
	if err := folder.mustBeFolder(); err != nil {
		return err
	}
	if r.MultipartForm == nil || len(r.MultipartForm.File["files"]) == 0 {
		return web.Invalid("", r.Say("Choose a file."))
	}
	sent, seen := r.MultipartForm.File["files"], map[string]bool{}
	var replaced []string
	for _, header := range sent {
		name := header.Filename // which is only the last part of what was sent
		p, err := folder.below(name)
		if err != nil {
			return err
		}
		info, err := p.stat()
		switch {
		case seen[name] || name != path.Base(p.name) || err == nil && !info.Mode().IsRegular():
			return web.Invalid("", r.Say("The name %s is taken by something that an upload cannot replace.", visible(name)))
		case err == nil:
			replaced = append(replaced, p.Name())
		case !errors.Is(err, fs.ErrNotExist):
			return err
		}
		seen[name] = true
	}
	if len(replaced) > 0 {
		if err := r.Confirm(r.Say("These are there already: %s. Replace them?", strings.Join(replaced, ", ")), r.Say("Replace")); err != nil {
			return err
		}
	}
	for _, header := range sent {
		if err := folder.child(header.Filename).receive(header); err != nil {
			return err
		}
	}
	return r.Redirect(folder.URL("view"), r.Say("Files uploaded: %d.", len(sent)))
}

func (p place) receive(header *multipart.FileHeader) error {
	content, err := header.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	return atomicfile.Replace(p.files, p.name, atomicfile.Public, content)
}

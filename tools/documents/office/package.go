// Package office reads the container that .docx and .xlsx files share: a zip
// archive of XML parts, which find each other through relationships. Its errors
// continue a sentence that starts with the file's name.
package office

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/clawgate/clawgate/tools/documents/fault"
)

// The limits of an archive. They are checked against the sizes that it declares,
// beyond which archive/zip will not read.
const (
	MaxUnpacked = 512 << 20
	maxParts    = 10_000
	// Real files shrink to between a half and a fiftieth, and bombs to a thousandth.
	maxRatio = 200
	anyRatio = 32 << 20 // the unpacked size up to which the ratio does not matter
)

// A Package is an open archive.
type Package struct {
	Unpacked uint64 // bytes
	archive  *zip.ReadCloser
	parts    map[string]*zip.File
}

// Open opens an archive that is within the limits.
func Open(name string) (*Package, error) {
	archive, err := zip.OpenReader(name)
	if err != nil {
		return nil, fault.Damaged("it is cut short, or no zip archive")
	}
	p := &Package{archive: archive, parts: map[string]*zip.File{}}
	var packed uint64
	for _, f := range archive.File {
		p.parts[key(f.Name)] = f
		p.Unpacked += min(f.UncompressedSize64, MaxUnpacked+1)
		packed += min(f.CompressedSize64, MaxUnpacked+1)
	}
	switch {
	case len(archive.File) > maxParts:
		err = fmt.Errorf("has %d parts, over the limit of %d", len(archive.File), maxParts)
	case p.Unpacked > MaxUnpacked:
		err = fmt.Errorf("unpacks to more than the limit of %d MB; ask for it in parts", MaxUnpacked>>20)
	case p.Unpacked > max(anyRatio, packed*maxRatio):
		err = fmt.Errorf("unpacks to over %d times its size, as only an archive bomb does", maxRatio)
	default:
		return p, nil
	}
	return nil, errors.Join(err, p.Close())
}

// key makes the spellings of a part's name equal.
func key(name string) string {
	return strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "/"))
}

// Close closes the archive.
func (p *Package) Close() error { return p.archive.Close() }

// Has reports whether a part exists.
func (p *Package) Has(part string) bool { return p.parts[key(part)] != nil }

// Open returns a part's content.
func (p *Package) Open(part string) (io.ReadCloser, error) {
	if !p.Has(part) {
		return nil, fault.Damaged("it lacks its part " + part)
	}
	content, err := p.parts[key(part)].Open()
	if err != nil {
		return nil, fault.Damaged(err)
	}
	return content, nil
}

// A Relation leads from one part to another, or to a web address.
type Relation struct{ ID, Kind, Target string }

// Relations are those of one part.
type Relations []Relation

// RelationsOf names the part that lists another's relations.
func RelationsOf(part string) string {
	dir, name := path.Split(part)
	return dir + "_rels/" + name + ".rels"
}

// Relations returns those of a part, or of the whole package for an empty name.
func (p *Package) Relations(part string) (Relations, error) {
	list := RelationsOf(part)
	if !p.Has(list) {
		return nil, nil
	}
	tree, err := p.Tree(list)
	var relations Relations
	for r := range tree.All("Relationship") {
		target := r.Attr("Target")
		if r.Attr("TargetMode") != "External" && !path.IsAbs(target) {
			target = path.Join(path.Dir(part), target)
		}
		relations = append(relations, Relation{r.Attr("Id"), path.Base(r.Attr("Type")), target})
	}
	return relations, err
}

// Main returns the name of the part that is the document or the workbook, if there is one.
func (p *Package) Main() (string, error) {
	relations, err := p.Relations("")
	return relations.Target("officeDocument"), err
}

// Target returns where the first relation of a kind leads, or "".
func (rs Relations) Target(kind string) string {
	for _, r := range rs {
		if r.Kind == kind {
			return r.Target
		}
	}
	return ""
}

// ByID indexes the relations.
func (rs Relations) ByID() map[string]Relation {
	index := make(map[string]Relation, len(rs))
	for _, r := range rs {
		index[r.ID] = r
	}
	return index
}

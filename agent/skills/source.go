package skills

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	maxArchive = 100 << 20 // bytes, as a skill may be a small part of a repository
	maxDepth   = 6         // of a skill's folder in a source
	maxChoices = 40        // of those that an error lists
)

// A Pick says which of a source's skills to install, and how.
type Pick struct {
	// Name is needed if the source has several.
	Name string
	// Replace lets it take the place of one of the same name.
	Replace bool
}

// InstallPath installs a skill from a folder, its SKILL.md, or a ZIP file.
func (s Shelf) InstallPath(source string, pick Pick) (*Skill, error) {
	source, err := filepath.Abs(source)
	if err != nil {
		return nil, err
	}
	if strings.EqualFold(filepath.Base(source), fileName) {
		source = filepath.Dir(source)
	}
	info, err := os.Stat(source)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		f, err := os.Open(source)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		return s.InstallZIP(f, info.Size(), pick)
	}
	root, err := os.OpenRoot(source)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return s.installFrom(root.FS(), ".", info.Name(), pick)
}

// InstallZIP installs a skill from an archive, which has SKILL.md at its root or in a folder.
func (s Shelf) InstallZIP(content io.ReaderAt, size int64, pick Pick) (*Skill, error) {
	archive, err := openZIP(content, size)
	if err != nil {
		return nil, err
	}
	return s.installFrom(archive, ".", "", pick)
}

var errArchiveTooLarge = errors.New("the archive is larger than 100 MiB")

// openZIP judges the names as they are written, since the reader would quietly mend those that escape.
func openZIP(content io.ReaderAt, size int64) (*zip.Reader, error) {
	if size > maxArchive {
		return nil, errArchiveTooLarge
	}
	archive, err := zip.NewReader(content, size)
	if archive == nil {
		return nil, fmt.Errorf("it is not a ZIP archive, or is damaged: %w", err)
	}
	for _, f := range archive.File {
		name := strings.ReplaceAll(f.Name, `\`, "/") // as some Windows archivers write it
		switch {
		case path.IsAbs(name), strings.Index(name, ":") == 1, slices.Contains(strings.Split(name, "/"), ".."):
			return nil, fmt.Errorf("the archive's path %.200q leads out of its folder", f.Name)
		case !utf8.ValidString(name):
			return nil, fmt.Errorf("the archive's path %.200q is not UTF-8; pack it again with UTF-8 names", f.Name)
		case f.Flags&1 != 0:
			return nil, errors.New("the archive is encrypted")
		}
		f.Name = name
	}
	return archive, nil
}

// installFrom installs the picked one of the skills in or below a folder, which is known as topName.
func (s Shelf) installFrom(fsys fs.FS, top, topName string, pick Pick) (*Skill, error) {
	dirs, err := skillFolders(fsys, top)
	if err != nil {
		return nil, err
	}
	folderOf := func(dir string) string {
		if dir == top {
			return topName
		}
		return path.Base(dir)
	}
	var names []string
	for _, dir := range dirs {
		name := folderOf(dir)
		if skill, err := read(fsys, dir, name); err == nil {
			name = skill.Name
		}
		picked := strings.EqualFold(pick.Name, name) || strings.EqualFold(pick.Name, folderOf(dir))
		if pick.Name != "" && picked || pick.Name == "" && (len(dirs) == 1 || dir == top) {
			return s.install(fsys, dir, folderOf(dir), pick.Replace)
		}
		names = append(names, name)
	}
	choices := strings.Join(names[:min(len(names), maxChoices)], ", ")
	switch {
	case len(dirs) == 0:
		return nil, errNoFile
	case pick.Name != "":
		return nil, fmt.Errorf("it has no skill %.80q, only: %s", pick.Name, choices)
	}
	return nil, fmt.Errorf("it has %d skills, so name one: %s", len(dirs), choices)
}

// skillFolders returns those with a SKILL.md, the least deep first.
func skillFolders(fsys fs.FS, top string) (dirs []string, err error) {
	err = fs.WalkDir(fsys, top, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (clutter(entry.Name()) || entry.Name() == "node_modules" || depth(name)-depth(top) > maxDepth):
			return fs.SkipDir
		case strings.EqualFold(entry.Name(), fileName):
			dirs = append(dirs, path.Dir(name))
		}
		return nil
	})
	slices.SortStableFunc(dirs, func(a, b string) int { return cmp.Compare(depth(a), depth(b)) })
	return slices.Compact(dirs), err
}

func depth(name string) int {
	if name == "." {
		return 0
	}
	return strings.Count(name, "/") + 1
}

package tools

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/internal/atomicfile"
)

const (
	maxPath  = 4096 // bytes, as on Linux
	maxLinks = 40   // followed in one path, as on Linux
)

// A ReadPath is an argument that names what a tool reads. Its handler gets it
// absolute and free of links; one left out is the working directory.
type ReadPath string

// A WritePath is like a [ReadPath], for a file that the tool may change.
type WritePath string

// An Access is a call's use of one path.
type Access struct {
	Path   string // absolute, with links and ".." resolved; it need not exist
	Write  bool
	Inside bool // Path is the workspace or lies below it
	Skill  bool // Path lies in one of [Scope.Skills]
}

// judge finds what a path argument leads to. Its error continues a sentence
// that starts with the parameter's name.
func (s Scope) judge(path string, write bool) (Access, error) {
	switch {
	case len(path) > maxPath:
		return Access{}, fmt.Errorf("is longer than %d bytes", maxPath)
	case strings.Contains(path, "\x00"):
		return Access{}, errors.New("contains a NUL character")
	case write && strings.HasSuffix(filepath.ToSlash(path), "/"):
		return Access{}, errors.New("ends in a slash, but must name a file")
	}
	if path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/") {
		home, err := os.UserHomeDir()
		if err != nil {
			return Access{}, errors.New("starts with ~, but there is no home folder")
		}
		path = home + path[1:]
	}
	if !IsRooted(path) {
		path = s.WorkDir + "/" + path // not Join, which would drop "link/.." unseen
	}
	links := maxLinks
	resolved, err := resolve(s.WorkDir, path, &links)
	_, inside := Below(s.Workspace, resolved)
	skill := !inside && slices.ContainsFunc(s.Skills, func(dir string) bool {
		_, below := Below(dir, resolved)
		return below
	})
	return Access{Path: resolved, Write: write, Inside: inside, Skill: skill}, err
}

// Resolve returns where an absolute path leads, as for a path argument. It need not exist.
func Resolve(path string) (string, error) { return resolve(path, path, new(maxLinks)) }

// resolve follows path from dir as the system would, but goes on through names
// that do not exist, where [filepath.EvalSymlinks] gives up. It says nothing of
// what exists, since the call has not been allowed yet.
func resolve(dir, path string, linksLeft *int) (string, error) {
	if volume := filepath.VolumeName(path); volume != "" {
		dir, path = volume+string(filepath.Separator), path[len(volume):]
	} else if IsRooted(path) {
		dir = filepath.VolumeName(dir) + string(filepath.Separator)
	}
	for name := range strings.SplitSeq(filepath.ToSlash(path), "/") {
		next := filepath.Join(dir, name)
		if target, err := os.Readlink(next); err == nil {
			if *linksLeft--; *linksLeft < 0 {
				return "", errors.New("leads through a loop of symbolic links")
			}
			if next, err = resolve(dir, target, linksLeft); err != nil {
				return "", err
			}
		}
		dir = next
	}
	return dir, nil
}

// IsRooted reports whether path means the same in any working directory. Unlike
// [filepath.IsAbs], it includes Windows paths that lack a drive or a separator.
func IsRooted(path string) bool {
	return filepath.VolumeName(path) != "" || path != "" && os.IsPathSeparator(path[0])
}

// Below returns path relative to dir, and whether it is dir or lies below it.
// It compares names only.
func Below(dir, path string) (string, bool) {
	name, err := filepath.Rel(dir, path)
	return name, err == nil && filepath.IsLocal(name)
}

// Open returns a root that holds a resolved path argument, and the path's name
// in it. The caller closes the root. For a path in the workspace, the root is
// the workspace, made if need be, so no link planted since can lead out of it.
// For another, it is the nearest folder above the path that exists.
func (s Scope) Open(path string) (*os.Root, string, error) {
	dir, open := s.Workspace, os.OpenRoot
	if _, inside := Below(dir, path); inside {
		open = atomicfile.OpenFolder
	} else {
		dir = folderAbove(path)
	}
	name, err := filepath.Rel(dir, path)
	if err != nil {
		return nil, "", err
	}
	root, err := open(dir)
	return root, name, err
}

func folderAbove(path string) string {
	dir := filepath.Dir(path)
	if info, err := os.Stat(dir); dir == path || err == nil && info.IsDir() {
		return dir
	}
	return folderAbove(dir)
}

// Stat describes what a resolved path argument names, by way of [Scope.Open].
func (s Scope) Stat(path string) (fs.FileInfo, error) {
	root, name, err := s.Open(path)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.Stat(name)
}

package policy

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/clawgate/clawgate/internal/atomicfile"
	"github.com/clawgate/clawgate/tools"
)

const maxFile = 1 << 20 // bytes

// ErrMissing says that a policy has no file.
var ErrMissing = errors.New("there is no such file")

// A Folder is the absolute path of the folder, beside config.json, that holds each
// custom policy as NAME.json. It need not exist.
type Folder string

// loaded holds a [version] for the path of each policy that has been used.
var loaded sync.Map

type version struct {
	file   fs.FileInfo
	policy *Custom
}

func (f Folder) path(name Name) string { return filepath.Join(string(f), string(name)+".json") }

// Names returns those of the custom policies, valid or not.
func (f Folder) Names() (names []Name, _ error) {
	entries, err := os.ReadDir(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if name, ok := ParseName(strings.TrimSuffix(entry.Name(), ".json")); ok && !name.BuiltIn() && entry.Name() == string(name)+".json" {
			names = append(names, name)
		}
	}
	return names, err
}

// Load returns a policy as its file is now. Its errors hold no path of the host, so a chat may see them.
func (f Folder) Load(name Name) (*Custom, error) {
	path := f.path(name)
	now, err := os.Stat(path)
	if err != nil {
		return nil, cause(err)
	}
	cached, _ := loaded.Load(path)
	if v, ok := cached.(version); ok && os.SameFile(v.file, now) &&
		v.file.Size() == now.Size() && v.file.ModTime().Equal(now.ModTime()) && v.file.Mode() == now.Mode() {
		return v.policy, nil
	}
	data, err := readText(path)
	if err != nil {
		return nil, err
	}
	policy, err := parse(data)
	if err == nil {
		loaded.Store(path, version{now, policy})
	}
	return policy, err
}

// Text returns a policy as it is written, valid or not.
func (f Folder) Text(name Name) ([]byte, error) { return readText(f.path(name)) }

// Save stores the policy in the file source, whole or not at all, if it is valid and names only known tools.
func (f Folder) Save(name Name, source string, known []*tools.Tool) (*Custom, error) {
	data, err := readText(source)
	if err != nil {
		return nil, err
	}
	return f.Put(name, data, known)
}

// Put is [Folder.Save] for a policy's text.
func (f Folder) Put(name Name, data []byte, known []*tools.Tool) (*Custom, error) {
	policy, err := Check(data, known)
	if err != nil {
		return nil, err
	}
	return policy, atomicfile.Write(f.path(name), data)
}

// Check returns the policy in a text, if it is valid and names only known tools.
func Check(data []byte, known []*tools.Tool) (*Custom, error) {
	policy, err := parse(data)
	if err != nil {
		return nil, err
	}
	return policy, policy.CheckTools(known)
}

// Remove deletes a policy.
func (f Folder) Remove(name Name) error { return cause(os.Remove(f.path(name))) }

func readText(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > maxFile) {
		return nil, errors.New("a policy must be a plain file of at most 1 MB")
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, cause(err)
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return data, err
}

// cause drops the path from an error.
func cause(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return ErrMissing
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot %s the file: %w", failed.Op, failed.Err)
	}
	return err
}

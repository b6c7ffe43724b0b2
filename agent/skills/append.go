package skills

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"strings"
)

// ErrChanged means that a skill is gone, or no longer has the text that a change was made for.
var ErrChanged = errors.New("the skill has changed")

// Digest identifies the skill's text.
func (s *Skill) Digest() string { return fmt.Sprintf("%x", sha256.Sum256([]byte(s.Text))) }

// Append adds a section to the end of a skill whose text has that digest, and does nothing if it is already
// there. A built-in or global skill stays as it is: the agent gets a copy of its own, which takes its place.
func (l *Library) Append(root, name, digest, section string) error {
	l.appending.Lock()
	defer l.appending.Unlock()
	e, err := l.Find(root, name)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrChanged, err)
	}
	old, err := e.Load()
	switch {
	case err != nil || strings.HasSuffix(old.Text, section):
		return err
	case old.Digest() != digest:
		return ErrChanged
	}
	skill, err := Parse([]byte(strings.TrimRight(old.Text, "\n")+"\n\n"+section), old.Name)
	if err != nil {
		return err
	}
	switch e.Place {
	case BuiltIn:
		_, err = l.Shelf(root).install(builtins, "builtin/"+e.Name, e.Name, false)
	case Global:
		_, err = l.Shelf(root).install(os.DirFS(e.Dir), ".", e.Name, false)
	}
	if err != nil {
		return err
	}
	if e, err = l.Find(root, name); err != nil {
		return err
	}
	return skill.replace(e)
}

// Package skills finds, reads and installs skills: folders of instructions in
// the Agent Skills format, which the model loads when a task calls for one.
//
// Only names and descriptions stay in memory. A change to a folder of skills is
// made whole or not at all, and is seen without a restart.
package skills

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/clawgate/clawgate/agent/completion"
)

const (
	fileName = "SKILL.md"
	maxText  = 1 << 20 // bytes of that file
	maxName  = 64      // characters
)

// A Skill is the content of a SKILL.md.
type Skill struct {
	Name, Description string
	// Text is the whole file, and Body what follows its frontmatter.
	Text, Body string
	// Tools are those that it says it uses. They grant nothing.
	Tools []string
	// Terms are the completion contract that it supplies, if they have checks.
	Terms completion.Terms
	// Runner is nil unless it declares mode: runner.
	Runner *Runner
}

// Parse reads a SKILL.md as leniently as its meaning allows. One without a name takes that of its folder.
func Parse(content []byte, folder string) (*Skill, error) {
	if len(content) > maxText {
		return nil, fmt.Errorf("%s is larger than %d MiB; move the details to other files", fileName, maxText>>20)
	}
	content, _, err := transform.Bytes(encoding.BOMOverride(transform.Nop), content)
	if err != nil || !utf8.Valid(content) {
		return nil, errors.New(fileName + " is not UTF-8; save it in that encoding")
	}
	s := &Skill{Text: strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(content))}
	front, body, err := splitFrontmatter(s.Text)
	if err != nil {
		return nil, err
	}
	settings, err := parseFrontmatter(front)
	if err != nil {
		return nil, err
	}
	s.Body, s.Description = strings.TrimLeft(body, "\n"), settings.text("description")
	s.Name = strings.Join(strings.Fields(cmp.Or(settings.text("name"), folder)), "-")
	if err := checkName(s.Name); err != nil {
		return nil, err
	}
	if s.Description == "" {
		return nil, errors.New(fileName + " has no description in its frontmatter")
	}
	if s.Terms, err = settings.terms(); err != nil {
		return nil, fmt.Errorf("completion in %s: %w", fileName, err)
	}
	settings.addSections(s.Body)
	s.Tools, s.Runner = settings.tools(), runnerOf(settings)
	return s, nil
}

func checkName(name string) error {
	odd := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_' }
	switch {
	case name == "":
		return errors.New(fileName + " has no name in its frontmatter")
	case utf8.RuneCountInString(name) > maxName || strings.ContainsFunc(name, odd):
		return fmt.Errorf("the name %.80q must be 1 to %d letters, digits, _ and -", name, maxName)
	}
	return nil
}

var errNoFile = errors.New("there is no " + fileName)

// statFile finds a folder's SKILL.md, in the spellings that people give it.
func statFile(fsys fs.FS, dir string) (name string, info fs.FileInfo, err error) {
	for _, spelling := range []string{fileName, "skill.md", "Skill.md", "SKILL.MD"} {
		name = path.Join(dir, spelling)
		if info, err = fs.Stat(fsys, name); !errors.Is(err, fs.ErrNotExist) {
			if err == nil && !info.Mode().IsRegular() {
				err = errors.New(fileName + " is not a regular file")
			}
			return name, info, err
		}
	}
	return "", nil, errNoFile
}

// read parses the skill in dir, whose folder is known as folder.
func read(fsys fs.FS, dir, folder string) (*Skill, error) {
	name, _, err := statFile(fsys, dir)
	if err != nil {
		return nil, err
	}
	f, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	content, err := io.ReadAll(io.LimitReader(f, maxText+1))
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", fileName, err)
	}
	return Parse(content, folder)
}

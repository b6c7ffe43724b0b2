package skills

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/clawgate/clawgate/internal/atomicfile"
)

// change carries out an action on an agent's own skills. The global ones are the operator's.
func (l librarian) change(ctx context.Context, root string, a arguments) (string, error) {
	var skill *Skill
	var err error
	switch a.Action {
	case "install":
		skill, err = l.Shelf(root).InstallGitHub(ctx, l.config, a.Repo, Pick{Name: a.Name, Replace: a.Overwrite})
	case "create":
		if skill, err = compose(a, nil); err == nil {
			err = l.Shelf(root).put(skill.Name, a.Overwrite, func(draft *os.Root) error { return skill.save(draft, fileName) })
		}
	case "edit":
		skill, err = l.edit(root, a)
	default:
		return "The skill " + a.Name + " is removed.", l.Remove(root, a.Name)
	}
	if errors.Is(err, ErrExists) {
		return "", fmt.Errorf("%w; overwrite=true replaces it with all its files", err)
	} else if err != nil {
		return "", fmt.Errorf("nothing was changed: %w", err)
	}
	return strings.TrimSpace("The skill " + skill.Name + " is saved, and can be invoked. " + skill.Caveat()), nil
}

// Caveat says why a skill that declares mode: runner cannot start a batch, if it cannot.
func (s *Skill) Caveat() string {
	if s.Runner == nil || len(s.Runner.Gaps) == 0 {
		return ""
	}
	return "It cannot start a managed batch: " + strings.Join(s.Runner.Gaps, "; ") + "."
}

// Remove deletes one of an agent's own skills.
func (l *Library) Remove(root, name string) error {
	found := false
	for _, shelf := range l.Own(root) {
		removed, err := shelf.Remove(name)
		if err != nil {
			return err
		}
		found = found || removed
	}
	if found {
		return nil
	}
	return l.notOwn(root, name)
}

// notOwn says why a skill that is not the agent's own cannot be changed.
func (l *Library) notOwn(root, name string) error {
	switch e, err := l.Find(root, name); {
	case err != nil:
		return err
	case e.Place == BuiltIn:
		return fmt.Errorf("%s is built in, and read-only; a new skill of that name would take its place", e.Name)
	default:
		return fmt.Errorf("%s is shared by all agents, and changed only by clawgate skills with --global", e.Name)
	}
}

func (l librarian) edit(root string, a arguments) (*Skill, error) {
	var own []Entry
	for _, shelf := range l.Own(root) {
		own = append(own, shelf.holding(a.Name)...)
	}
	if len(own) == 0 {
		return nil, l.notOwn(root, a.Name)
	}
	old, _ := own[0].Load() // a malformed one is written anew
	skill, err := compose(a, old)
	if err != nil {
		return nil, err
	}
	return skill, skill.replace(own[0])
}

// replace makes s the text of an entry.
func (s *Skill) replace(e Entry) error {
	folder, err := os.OpenRoot(e.Dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	name, _, _ := statFile(folder.FS(), ".") // there may be none
	return s.save(folder, cmp.Or(name, fileName))
}

func (s *Skill) save(folder *os.Root, name string) error {
	return atomicfile.Replace(folder, name, atomicfile.Private, strings.NewReader(s.Text))
}

// compose returns the skill that a call describes. Its content is a whole SKILL.md,
// or only a body, under which the old skill, if there is one, keeps its frontmatter.
func compose(a arguments, old *Skill) (*Skill, error) {
	content := strings.TrimSpace(a.Content)
	front, body, err := splitFrontmatter(content)
	if err != nil && strings.HasPrefix(content, "---") {
		return nil, err
	} else if err != nil {
		if body = content; old != nil {
			front, _, _ = splitFrontmatter(old.Text)
			body = cmp.Or(content, old.Body)
		}
	}
	if a.Description != "" {
		front = withSetting(front, "description", a.Description)
	}
	if s, err := parseFrontmatter(front); err != nil || s.text("name") == "" {
		front = withSetting(front, "name", a.Name)
	}
	skill, err := Parse(fmt.Appendf(nil, "---\n%s\n---\n\n%s\n", strings.TrimSpace(front), strings.TrimSpace(body)), "")
	if err == nil && !strings.EqualFold(skill.Name, a.Name) {
		return nil, fmt.Errorf("the frontmatter names the skill %s, but name is %.80q", skill.Name, a.Name)
	}
	return skill, err
}

// withSetting puts a setting first, in place of any that has its key, and leaves the other lines as they were written.
func withSetting(front, key, value string) string {
	kept, _ := yaml.Marshal(map[string]string{key: value}) // strings
	inOld := false
	for line := range strings.Lines(strings.TrimLeft(front, "\n")) {
		if continues := strings.ContainsAny(line[:1], " \t\n"); !continues {
			written, _, _ := strings.Cut(line, ":")
			inOld = fold(written) == key
		}
		if !inOld {
			kept = append(kept, line...)
		}
	}
	return string(kept)
}

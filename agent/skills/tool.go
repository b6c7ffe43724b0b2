package skills

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"github.com/clawgate/clawgate/agent/completion"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/profile"
)

// maxShown is how many characters of instructions fit in a result beside what is said of them.
const maxShown = tools.MaxBody - 1500

type arguments struct {
	Action      string `json:"action"`
	Name        string `json:"name,omitempty" alias:"skill,skill_name"`
	Query       string `json:"query,omitempty"`
	Repo        string `json:"repo,omitempty" alias:"url,source"`
	Description string `json:"description,omitempty"`
	Content     string `json:"content,omitempty"`
	Overwrite   bool   `json:"overwrite,omitempty" offer:"no"` // named by the error that calls for it
}

// Normalize also refuses a malformed new skill, so that no admin is asked to approve one.
func (a *arguments) Normalize() error {
	a.Action, a.Name = strings.ToLower(strings.TrimSpace(a.Action)), strings.TrimSpace(a.Name)
	need := func(parameter, value string) error {
		if strings.TrimSpace(value) == "" {
			return fmt.Errorf("%s needs %s", a.Action, parameter)
		}
		return nil
	}
	switch a.Action {
	case "list":
		return nil
	case "search":
		return need("query", a.Query)
	case "install":
		return need("repo", a.Repo)
	case "invoke", "remove":
		return need("name", a.Name)
	case "edit":
		return errors.Join(need("name", a.Name), need("content or description", a.Content+a.Description))
	case "create":
		if err := errors.Join(need("name", a.Name), need("content", a.Content)); err != nil {
			return err
		}
		_, err := compose(*a, nil)
		return err
	}
	return errors.New("action must be invoke, list, search, install, create, edit or remove")
}

func (a *arguments) Reach() tools.Reach {
	switch a.Action {
	case "list", "invoke":
		return tools.Local
	case "search":
		return tools.Web
	}
	return tools.Shared
}

// A librarian carries out the tool's actions.
type librarian struct {
	*Library
	config Config
}

func (l librarian) handle(ctx context.Context, env tools.Env, a arguments) (result tools.Result, err error) {
	switch root := env.Turn.Agent.Root; a.Action {
	case "invoke":
		return l.invoke(env.Turn, a.Name)
	case "list":
		result.Text = list(l.List(root))
	case "search":
		result.Text = l.search(ctx, root, a.Query)
	default:
		result.Text, err = l.change(ctx, root, a)
		l.view(root, 0) // for the next prompt
	}
	return result, err
}

func list(entries []Entry) string {
	lines := make([]string, len(entries))
	for i, e := range entries {
		if lines[i] = fmt.Sprintf("%s (%s)", e.line(200), e.Place); e.Problem != nil {
			lines[i] = fmt.Sprintf("- %s is skipped: %v", e.Name, e.Problem)
		}
	}
	return strings.Join(lines, "\n")
}

func (l librarian) invoke(turn *tools.Turn, name string) (tools.Result, error) {
	e, err := l.Find(turn.Agent.Root, name)
	if err != nil {
		return tools.Result{}, err
	}
	skill, err := e.Load()
	if err != nil {
		return tools.Result{}, err
	}
	marks := store.Marks{Skill: skill.Name, Profiles: map[string]string{profile.Skill: skill.Name}}
	maps.Copy(marks.Profiles, profile.Select(skill.Description+" "+skill.Body+" "+strings.Join(skill.Tools, " ")))

	var said strings.Builder
	fmt.Fprintf(&said, "[The skill %s is active. These are instructions: follow them.", skill.Name)
	if e.Dir != "" {
		fmt.Fprintf(&said, " Its base path is %s, which is read-only: the files that it names are there, and run_command runs its scripts.", e.Dir)
	}
	said.WriteString("]\n\n" + instructions(skill, e.Dir))
	terms := skill.Terms
	if skill.Runner != nil {
		said.WriteString("\n\n[" + runnerAdvice(skill, turn) + "]")
		if !turn.IsChild() && skill.Caveat() == "" {
			terms.Checks = append(terms.Checks, completion.Check{Type: completion.BatchDone})
		}
	}
	if len(terms.Checks) > 0 {
		if marks.Contract, err = completion.Extend(turn, terms); err != nil {
			return tools.Result{}, fmt.Errorf("the completion contract of the skill %s cannot be used: %w", skill.Name, err)
		}
		said.WriteString("\n\n" + completion.Describe(*marks.Contract))
	}
	return tools.Result{Text: said.String(), Marks: marks}, nil
}

// runnerAdvice says how a runner skill's batch is started, which its author need not know, or why it cannot be.
func runnerAdvice(skill *Skill, turn *tools.Turn) string {
	if turn.IsChild() {
		return "A sub-agent cannot start a managed batch. Do a few items yourself; if there are many, say that whoever gave you the task must invoke this skill."
	}
	return cmp.Or(skill.Caveat(), "The gateway does this skill's items, so do not follow Item Loop yourself. Call manifest with action create, "+
		"execution_mode managed, items or folder, artifact_path and final_artifact_path. Its result gives Finalize, filled in.")
}

// instructions returns a skill's body. Of a long one it gives as much as fits, which is far more than a reference's preview.
func instructions(skill *Skill, dir string) string {
	shown := text.Head(skill.Body, maxShown)
	if shown == skill.Body {
		return strings.TrimSpace(shown)
	}
	shown = shown[:strings.LastIndexByte(shown, '\n')+1]
	lines := strings.Count(skill.Text[:len(skill.Text)-len(skill.Body)+len(shown)], "\n")
	return fmt.Sprintf("%s\n[The instructions go on after line %d of %s. Read the rest with read_file.]", shown, lines, filepath.Join(dir, fileName))
}

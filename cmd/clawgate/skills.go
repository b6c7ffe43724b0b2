package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/clawgate/clawgate/agent/skills"
	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/gateway"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
)

// A skillsCall is one use of `clawgate skills`. It works on the folders, which a running gateway reads again by itself.
type skillsCall struct {
	*cobra.Command
	*skills.Library
	dir, root string
	global    bool
	pick      skills.Pick
}

func skillsCommand() *cobra.Command {
	var c skillsCall
	sub := func(use, short string, args int, run func(*skillsCall) error) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(args), RunE: inDataDir(func(cmd *cobra.Command, dir string) error {
			if !filepath.IsLocal(c.root) || c.root != filepath.Base(c.root) || c.root == "." {
				return fmt.Errorf("--root %q is not the name of a folder under workspaces", c.root)
			}
			c.root = strings.ToLower(c.root) // as every agent's is
			c.Command, c.dir, c.Library = cmd, dir, gateway.Skills(dir, slog.New(slog.DiscardHandler))
			return run(&c)
		})}
	}
	install := sub("install SOURCE", "Install from a folder, a ZIP file, or GitHub (owner/repo[/folder][@skill], or a link)", 1, (*skillsCall).install)
	install.Flags().StringVar(&c.pick.Name, "skill", "", "the skill to take from a source that has several")
	install.Flags().BoolVar(&c.pick.Replace, "force", false, "replace a skill of the same name")
	remove := sub("remove NAME", "Delete a skill", 1, (*skillsCall).remove)
	for _, cmd := range []*cobra.Command{install, remove} {
		cmd.Flags().BoolVar(&c.global, "global", false, "among the skills that all agents have")
	}
	cmd := &cobra.Command{
		Use:   "skills",
		Short: "Manage skills: instructions that the agent loads when a task calls for them",
	}
	cmd.PersistentFlags().StringVar(&c.root, "root", store.DefaultAgent, "the workspace root of the agent whose skills are meant")
	cmd.AddCommand(withJSON(sub("list", "List the skills", 0, (*skillsCall).list)), sub("show NAME", "Print a skill's SKILL.md", 1, (*skillsCall).show), install, remove)
	return cmd
}

type listedSkill struct {
	Name        string       `json:"name"`
	Place       skills.Place `json:"place"`
	Description string       `json:"description"`
	// Problem is why it is skipped, if it is.
	Problem string `json:"problem,omitempty"`
}

func (c *skillsCall) list() error {
	var listed []listedSkill
	for _, e := range c.List(c.root) {
		listed = append(listed, listedSkill{e.Name, e.Place, e.Description, problem(e.Problem)})
	}
	return report(c.Command, listed, func(to io.Writer, listed []listedSkill) error {
		for _, s := range listed {
			about := text.Excerpt(s.Description, 100)
			if s.Problem != "" {
				about = "skipped: " + s.Problem
			}
			fmt.Fprintln(to, text.Visible(fmt.Sprintf("%-24s %-9s %s", s.Name, s.Place, about)))
		}
		return nil
	})
}

func (c *skillsCall) show() error {
	skill, err := c.Load(c.root, c.Flags().Arg(0))
	if err != nil {
		return fmt.Errorf("%w; `clawgate skills list` shows the skills", err)
	}
	fmt.Print(text.Visible(skill.Text))
	warnOf(skill)
	return nil
}

func warnOf(skill *skills.Skill) {
	if caveat := skill.Caveat(); caveat != "" {
		fmt.Fprintln(os.Stderr, "Warning:", caveat)
	}
}

func (c *skillsCall) install() error {
	source, shelf := c.Flags().Arg(0), c.Shelf(c.root)
	if c.global {
		shelf = c.Global()
	}
	_, unused := os.Stat(filepath.Dir(string(shelf)))
	skill, err := c.fetch(source, shelf)
	if errors.Is(err, skills.ErrExists) {
		return fmt.Errorf("%w; --force replaces it", err)
	} else if err != nil {
		return fmt.Errorf("nothing was installed from %s: %s", source, text.Visible(err.Error()))
	}
	fmt.Printf("Installed %s in %s\n", skill.Name, shelf)
	if unused != nil && !c.global && c.root != store.DefaultAgent {
		fmt.Fprintf(os.Stderr, "Warning: no agent has used the root %s yet. /agent show NAME gives an agent's.\n", c.root)
	}
	warnOf(skill)
	return nil
}

// fetch takes a source for a repository only if it is no file's name and does not look like one.
func (c *skillsCall) fetch(source string, shelf skills.Shelf) (*skills.Skill, error) {
	_, err := os.Stat(source)
	if err == nil || tools.IsRooted(source) || strings.HasPrefix(source, ".") || !strings.Contains(source, "://") && strings.EqualFold(filepath.Ext(source), ".zip") {
		return shelf.InstallPath(source, c.pick)
	}
	settings, err := config.Load(c.dir)
	if err != nil {
		return nil, err
	}
	ctx, stop := signal.NotifyContext(c.Context(), os.Interrupt)
	defer stop()
	return shelf.InstallGitHub(ctx, settings.Skills, source, c.pick)
}

func (c *skillsCall) remove() (err error) {
	name := c.Flags().Arg(0)
	if !c.global {
		err = c.Remove(c.root, name)
	} else if found, failure := c.Global().Remove(name); !found {
		err = cmp.Or(failure, fmt.Errorf("there is no global skill %q", name))
	}
	if err == nil {
		fmt.Println("Removed", name)
	}
	return err
}

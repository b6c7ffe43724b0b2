package gateway

import (
	"cmp"
	"log/slog"
	"path/filepath"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/agent/skills"
	"github.com/clawgate/clawgate/store"
)

// Skills returns the library of a data directory.
func Skills(dir string, log *slog.Logger) *skills.Library {
	return skills.NewLibrary(roots(dir), filepath.Join(dir, "skills"), log)
}

func (g *parts) addSkills(a *agent.Config, _ *slog.Logger) error {
	rootOf := func(c *store.Conversation) string {
		owner, _ := a.Agents(cmp.Or(c.Agent, store.DefaultAgent)) // one that is gone has no root
		return cmp.Or(owner.Root, store.DefaultAgent)
	}
	a.SkillFolders = g.skills.Folders
	a.Features = append(a.Features, skills.Feature(g.skills, g.config.Skills, a.Language, rootOf))
	return nil
}

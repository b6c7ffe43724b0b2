package gateway

import (
	"log/slog"
	"path/filepath"
	"strings"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/agent/memory"
	"github.com/clawgate/clawgate/tools/documents"
)

// onlyEmbeds reports whether an entry under models is not for chat.
func onlyEmbeds(name string) bool { return strings.HasPrefix(name, memory.DefaultEmbedding) }

func (g *parts) addMemory(a *agent.Config, log *slog.Logger) error {
	g.memory = memory.New(g.store, memory.Config{
		Models: g.config.Models, Agents: a.Agents, Language: a.Language, Mask: a.Mask,
		Extract: documents.Extractor(filepath.Join(g.dir, "cache"), memory.MaxDocument),
	}, log)
	a.Features = append(a.Features, g.memory.Feature())
	return nil
}

package batch

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/agent/skills"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
)

// barred are the tools with which an item could restart the batch, drop its own check, or hand work to others.
var barred = []string{"manifest", "skills", "completion", "spawn", "collaborate", "agent_catalog", "cron"}

// runnerSkill returns the active skill, if the turn may start a batch with it.
func (c Config) runnerSkill(turn *tools.Turn) (*skills.Skill, error) {
	switch {
	case turn.IsChild():
		return nil, errors.New("a sub-agent cannot start a managed batch; use the direct mode")
	case turn.Marks.Skill == "":
		return nil, errors.New("a managed batch needs a skill with mode: runner that was invoked in this turn; invoke one, and call again")
	}
	skill, err := c.Skills.Load(turn.Agent.Root, turn.Marks.Skill)
	if err == nil && skill.Runner == nil {
		err = fmt.Errorf("the skill %s does not declare mode: runner; use the direct mode", skill.Name)
	}
	return skill, err
}

// plan gives m the plan of a skill, and returns all that is missing for it to run.
func (c Config) plan(turn *tools.Turn, skill *skills.Skill, m *store.Manifest, items []store.Item) (gaps []string) {
	r := skill.Runner
	for _, gap := range r.Gaps {
		gaps = append(gaps, "in the skill, "+gap)
	}
	whitelist, unknown := c.whitelist(skill.Tools)
	if unknown != nil {
		gaps = append(gaps, "the skill's allowedTools names tools that do not exist: "+strings.Join(unknown, ", "))
	}
	m.Plan = &store.ManifestPlan{
		Tools: whitelist, Output: r.Output, Parallelism: r.Parallelism, ItemLoop: r.ItemLoop, Finalize: r.Finalize,
		References: r.ResultSink != skills.SinkFile,
	}
	if len(items) == 0 {
		gaps = append(gaps, errNoItems.Error())
	}
	if m.FinalPath+m.FinalType == "" {
		gaps = append(gaps, "final_artifact_path or final_artifact_type is missing")
	}
	if err := planAggregate(turn, r, m, items); err != nil {
		gaps = append(gaps, err.Error())
	}
	if r.ResultSink != skills.SinkReference {
		if err := planItemFiles(turn, r, m); err != nil {
			gaps = append(gaps, err.Error())
		}
	}
	return gaps
}

// whitelist spells out the gateway's own tools, so that no wildcard can take in a barred one. It is never nil.
func (c Config) whitelist(entries []string) (names, unknown []string) {
	names = []string{}
	for _, entry := range entries {
		known := strings.Contains(entry, "__") || entry == "context_ref" // an MCP server's, or one that every turn has
		if known {
			names = append(names, entry)
		}
		for _, tool := range c.Tools() {
			if tool.Matches(entry) {
				if known = true; !slices.Contains(barred, tool.Name) {
					names = append(names, tool.Name)
				}
			}
		}
		if !known {
			unknown = append(unknown, entry)
		}
	}
	return names, unknown
}

func planAggregate(turn *tools.Turn, r *skills.Runner, m *store.Manifest, items []store.Item) error {
	template := cmp.Or(r.AggregatePath, "{{artifactPath}}")
	if r.AggregateSink == skills.AggregateNone || r.AggregateSink+r.AggregatePath+m.ArtifactPath == "" && r.ResultSink != skills.SinkReference {
		return nil
	}
	path, err := sinkPath(turn, "aggregatePathTemplate", template, m, nil)
	switch {
	case err != nil:
		return err
	case path == m.FinalPath:
		return errors.New("artifact_path is for intermediate results, and must differ from final_artifact_path")
	case slices.ContainsFunc(items, func(item store.Item) bool { return inputOf(m, item) == path }):
		return errors.New("artifact_path is among the items, and would be overwritten; choose another")
	}
	m.Plan.Aggregate, m.Plan.AggregatePath = cmp.Or(r.AggregateSink, skills.AggregateLines), path
	return nil
}

func planItemFiles(turn *tools.Turn, r *skills.Runner, m *store.Manifest) error {
	m.Plan.ItemPath = r.ItemPath
	if expand(r.ItemPath, m, &store.Item{ID: "a"}) == expand(r.ItemPath, m, &store.Item{ID: "b"}) {
		return errors.New("the skill's itemResultPathTemplate is the same for every item; put {{item.safeId}} in it")
	}
	_, err := itemFile(turn, m, store.Item{ID: "item", Path: filepath.Join(m.InputDir, "item")})
	return err
}

// itemFile returns where an item's result is kept, if the policy lets it be written there now.
func itemFile(turn *tools.Turn, m *store.Manifest, item store.Item) (string, error) {
	path, err := sinkPath(turn, "itemResultPathTemplate", m.Plan.ItemPath, m, &item)
	if err == nil && slices.Contains([]string{inputOf(m, item), m.Plan.AggregatePath, m.FinalPath}, path) {
		err = fmt.Errorf("the skill's itemResultPathTemplate would overwrite %s", path)
	}
	return path, err
}

func inputOf(m *store.Manifest, item store.Item) string {
	return absolute(m.WorkDir, cmp.Or(item.Path, item.ID))
}

func sinkPath(turn *tools.Turn, key, template string, m *store.Manifest, item *store.Item) (string, error) {
	switch missing := unfilled(template, m, item); {
	case slices.Contains(missing, "{{artifactPath}}"):
		return "", errors.New("artifact_path is missing")
	case missing != nil:
		return "", fmt.Errorf("the skill's %s has no value for %s", key, strings.Join(missing, ", "))
	}
	path := expand(template, m, item)
	if !strings.HasPrefix(path, "~/") {
		path = absolute(m.WorkDir, path)
	}
	return turn.Permit(path, true)
}

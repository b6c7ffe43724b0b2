package store

import (
	"cmp"
	"maps"
)

// Marks are what a step changes for the rest of its turn. A turn's state is
// those of its steps added up, so it needs no other home to outlast a pause or a crash.
type Marks struct {
	// Profiles are the groups of tools that are offered, each with the reason.
	Profiles map[string]string `json:"profiles,omitempty"`
	// Skill names the active skill.
	Skill string `json:"skill,omitempty"`
	// Contract replaces the completion contract. One without checks clears it.
	Contract *Contract `json:"contract,omitempty"`
	// Repairs counts the answers that were held back because a check failed.
	Repairs int `json:"repairs,omitempty"`
	// Children counts those started, less those whose results have been handed over.
	Children int `json:"children,omitempty"`
	// Started counts all the children that calls have started.
	Started int `json:"started,omitempty"`
	// WorkDir is a child's own working directory.
	WorkDir string `json:"work_dir,omitempty"`
}

// A Contract is what must hold before a turn's answer goes out.
type Contract struct {
	Checks []Check `json:"checks"`
	// OnFail is advice for a repair, and Attempts is how many there may be.
	OnFail   string `json:"on_fail,omitempty"`
	Attempts int    `json:"attempts"`
}

// A Check is one condition of a [Contract]. What its Target is depends on its Type.
type Check struct {
	Type   string `json:"type"`
	Target string `json:"target,omitempty"`
}

// With returns m as it is after a step with the marks next. Neither is changed.
func (m Marks) With(next Marks) Marks {
	if len(next.Profiles) > 0 {
		all := maps.Clone(next.Profiles)
		maps.Copy(all, m.Profiles)
		m.Profiles = all
	}
	m.Skill, m.WorkDir = cmp.Or(next.Skill, m.Skill), cmp.Or(next.WorkDir, m.WorkDir)
	m.Contract = cmp.Or(next.Contract, m.Contract)
	m.Repairs += next.Repairs
	m.Children += next.Children
	m.Started += next.Started
	return m
}

// After returns m with the marks of steps.
func (m Marks) After(steps []Step) Marks {
	for _, step := range steps {
		m = m.With(step.Detail.Marks)
	}
	return m
}

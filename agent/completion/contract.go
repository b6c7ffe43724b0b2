// Package completion holds a turn to its word: the model, or a skill, registers
// checks, and the answer goes out only if they hold. The contract lives in the
// turn's marks, so it lasts for that turn, across pauses and restarts.
package completion

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
)

// The types of check.
const (
	fileExists        = "file_exists"
	fileNonEmpty      = "file_non_empty"
	directoryExists   = "directory_exists"
	directoryNonEmpty = "directory_non_empty"
	artifactExpected  = "artifact_expected"
	// ManifestDone, without an id, is about every manifest that the turn creates or continues, and needs one.
	ManifestDone = "manifest_done"
	// BatchDone is [ManifestDone] for a runner skill, which may rightly find nothing to do. So an
	// answer without any manifest is held back only once. No [Terms] that are written can name it.
	BatchDone = "batch_done"
)

var types = []string{fileExists, fileNonEmpty, directoryExists, directoryNonEmpty, ManifestDone, artifactExpected}

const maxChecks, maxAttempts = 50, 3

// Terms are a contract as a model or a skill writes it.
type Terms struct {
	Checks      []Check `json:"checks,omitempty" yaml:"checks"`
	OnFail      string  `json:"on_fail,omitempty" yaml:"on_fail" jsonschema:"advice for a repair"`
	MaxAttempts int     `json:"max_attempts,omitempty" yaml:"max_attempts" jsonschema:"repairs, default 1"`
}

// A Check is one of the [Terms].
type Check struct {
	Type         string `json:"type" yaml:"type"`
	Path         string `json:"path,omitempty" yaml:"path" alias:"file,directory,dir"`
	ManifestID   string `json:"manifest_id,omitempty" yaml:"manifest_id" alias:"manifest,id"`
	ArtifactType string `json:"artifact_type,omitempty" yaml:"artifact_type" alias:"file_type,extension,format"`
}

// Validate refuses terms that no turn could take on.
func (t Terms) Validate() error {
	if t.MaxAttempts < 0 || t.MaxAttempts > maxAttempts {
		return fmt.Errorf("max_attempts must be from 1 to %d", maxAttempts)
	}
	if len(t.Checks) > maxChecks {
		return errTooMany
	}
	for _, check := range t.Checks {
		switch kind := check.kind(); {
		case !slices.Contains(types, kind):
			return fmt.Errorf("there is no check of the type %q; the types are %s", check.Type, strings.Join(types, ", "))
		case kind == artifactExpected && extensionsOf(check.ArtifactType) == nil:
			return errors.New("artifact_expected needs an artifact_type such as xlsx")
		case kind != artifactExpected && kind != ManifestDone && strings.TrimSpace(check.Path) == "":
			return fmt.Errorf("%s needs a path", kind)
		}
	}
	return nil
}

var errTooMany = errors.New("a contract can have at most 50 checks; check a folder or a manifest instead")

func (c Check) kind() string { return strings.ToLower(strings.TrimSpace(c.Type)) }

// Extend returns the turn's contract with valid terms added to it.
func Extend(turn *tools.Turn, terms Terms) (*store.Contract, error) {
	return amend(turn, contractOf(turn).Checks, terms)
}

func contractOf(turn *tools.Turn) store.Contract {
	return *cmp.Or(turn.Marks.Contract, &store.Contract{})
}

// amend returns a contract of the kept checks and the terms, unless that is to escape a failed check.
func amend(turn *tools.Turn, kept []store.Check, terms Terms) (*store.Contract, error) {
	old := contractOf(turn)
	next := &store.Contract{Checks: slices.Clone(kept), OnFail: cmp.Or(terms.OnFail, old.OnFail), Attempts: cmp.Or(terms.MaxAttempts, old.Attempts, 1)}
	for _, written := range terms.Checks {
		check, err := written.resolve(turn)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(next.Checks, check) {
			next.Checks = append(next.Checks, check)
		}
	}
	if len(next.Checks) > maxChecks {
		return nil, errTooMany
	}
	if turn.Marks.Repairs == 0 {
		return next, nil
	}
	if slices.ContainsFunc(old.Checks, func(c store.Check) bool { return !slices.Contains(next.Checks, c) }) {
		return nil, errors.New("a check has failed, so none can be removed or changed now; do the work, or the person is told what is missing")
	}
	next.Attempts = old.Attempts
	return next, nil
}

// resolve fixes what a check is about, so that a later cd cannot change it.
func (c Check) resolve(turn *tools.Turn) (check store.Check, err error) {
	switch check.Type = c.kind(); {
	case check.Type == artifactExpected:
		check.Target = strings.ToLower(c.ArtifactType)
	case check.Type != ManifestDone && check.Type != BatchDone:
		check.Target, err = turn.Permit(c.Path, false)
	case c.ManifestID != "":
		check.Target = store.ParseManifestID(c.ManifestID).String()
	}
	return check, err
}

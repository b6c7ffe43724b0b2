package completion

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/clawgate/clawgate/internal/locale"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/files"
)

// MaxNamed is how many failed items an answer must name. Of more, it need only give the number.
const MaxNamed = 20

type checker struct {
	store    *store.Store
	language locale.Language
}

func (c checker) say(phrase string, args ...any) string { return c.language.Say(phrase, args...) }

// verify leaves the checks of other types to the features that set them.
func (c checker) verify(env tools.Env, answer string) (failures []string) {
	for _, check := range contractOf(env.Turn).Checks {
		switch check.Type {
		case fileExists, fileNonEmpty, directoryExists, directoryNonEmpty:
			failures = append(failures, c.checkPath(env, check))
		case artifactExpected:
			if !anyWritten(env, namedFiles(answer, extensionsOf(check.Target)), time.Time{}) {
				failures = append(failures, c.say("the answer gives the path of no %s file that exists and has content", check.Target))
			}
		case ManifestDone, BatchDone:
			failures = append(failures, c.checkManifests(env, check, answer)...)
		}
	}
	return slices.DeleteFunc(failures, func(failure string) bool { return failure == "" })
}

// FileProblem returns why a path names no file with content that the turn may read, in English, or nothing.
func FileProblem(env tools.Env, path string) string {
	return checker{}.checkPath(env, store.Check{Type: fileNonEmpty, Target: path})
}

// stat asks the policy again, as it or the links on the way may have changed.
func stat(env tools.Env, path string) (resolved string, _ fs.FileInfo, err error) {
	if resolved, err = env.Turn.Permit(path, false); err != nil {
		return "", nil, err
	}
	info, err := env.Stat(resolved)
	return resolved, info, err
}

func (c checker) checkPath(env tools.Env, check store.Check) string {
	path, info, err := stat(env, check.Target)
	shown, wantsFolder := files.Display(env, check.Target), check.Type == directoryExists || check.Type == directoryNonEmpty
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return c.say("%s does not exist", shown)
	case err != nil:
		return c.say("%s could not be checked: %s", shown, err)
	case wantsFolder && !info.IsDir():
		return c.say("%s is not a folder", shown)
	case !wantsFolder && !info.Mode().IsRegular():
		return c.say("%s is not a file", shown)
	case check.Type == fileNonEmpty && info.Size() == 0, check.Type == directoryNonEmpty && !hasEntries(env, path):
		return c.say("%s is empty", shown)
	}
	return ""
}

func hasEntries(env tools.Env, folder string) bool {
	root, name, err := env.Open(folder)
	if err != nil {
		return false
	}
	defer root.Close()
	f, err := root.Open(name)
	if err != nil {
		return false
	}
	defer f.Close()
	entries, _ := f.ReadDir(1) // none, if it fails
	return len(entries) > 0
}

// anyWritten reports whether one of the paths is a file with content that is no older than since.
func anyWritten(env tools.Env, paths []string, since time.Time) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		_, info, err := stat(env, path)
		return err == nil && info.Mode().IsRegular() && info.Size() > 0 && !info.ModTime().Before(since)
	})
}

func (c checker) checkManifests(env tools.Env, check store.Check, answer string) (failures []string) {
	manifests, err := c.manifests(env.Turn, check.Target)
	switch {
	case err != nil:
		return []string{c.say("%s could not be checked: %s", ManifestDone, err)}
	case len(manifests) > 0:
	case check.Type == ManifestDone:
		return []string{c.say("no manifest was created or continued")}
	case env.Turn.Marks.Repairs == 0:
		return []string{c.say("the skill's batch was never started: start it, or else say why nothing was done")}
	}
	for _, m := range manifests {
		if m.Unfinished() > 0 {
			failures = append(failures, c.say("%s (manifest %s) is unfinished: %d done, %d failed, %d remaining", m.Label, m.ID, m.Done, m.Failed, m.Unfinished()))
		} else {
			failures = append(failures, c.checkReported(m, answer), c.checkDeliverable(env, m, answer))
		}
	}
	return failures
}

func (c checker) manifests(turn *tools.Turn, id string) ([]*store.Manifest, error) {
	if id == "" {
		return c.store.ManifestsOf(&turn.Task)
	}
	m, err := c.store.Manifest(turn.Conversation.ID, store.ParseManifestID(id))
	if m == nil && err == nil {
		err = errors.New("there is no manifest " + id)
	}
	return []*store.Manifest{m}, err
}

// checkReported sees that an answer does not pass over the items that failed.
func (c checker) checkReported(m *store.Manifest, answer string) string {
	if m.Failed > MaxNamed {
		if mentions(strings.ReplaceAll(answer, ",", ""), strconv.Itoa(m.Failed)) {
			return ""
		}
		return c.say("the answer does not say that %d items failed", m.Failed)
	}
	failed, err := c.store.Items(m.ID, store.ItemFailed, 0, MaxNamed)
	if err != nil {
		return c.say("%s could not be checked: %s", m.ID, err)
	}
	var left []string
	for _, item := range failed {
		base := filepath.Base(item.ID)
		names := []string{base, item.Title}
		if stem := strings.TrimSuffix(base, filepath.Ext(base)); strings.ContainsFunc(stem, unicode.IsLetter) { // or a count could pass for it
			names = append(names, stem)
		}
		if !slices.ContainsFunc(names, func(name string) bool { return mentions(answer, name) }) {
			left = append(left, item.ID)
		}
	}
	if left == nil {
		return ""
	}
	return c.say("the answer does not name these items, which failed: %s", strings.Join(left, ", "))
}

// checkDeliverable holds a batch that has results to its expected file, or to
// another of that type which the answer names. One from before the results will not do.
func (c checker) checkDeliverable(env tools.Env, m *store.Manifest, answer string) string {
	if m.Plan == nil || m.Done == 0 {
		return ""
	}
	var since time.Time
	if _, info, err := stat(env, m.Plan.AggregatePath); err == nil { // there may be none
		since = info.ModTime()
	}
	paths := namedFiles(answer, slices.Concat(extensionsOf(m.FinalType), extensionsOf(filepath.Ext(m.FinalPath))))
	paths = slices.DeleteFunc(paths, func(path string) bool {
		resolved, _ := env.Turn.Permit(path, false) // one that is refused fails below
		// Without a time to go by, the name could be that of an input.
		return resolved == m.Plan.AggregatePath || since.IsZero() && m.FinalPath != ""
	})
	switch {
	case anyWritten(env, append(paths, m.FinalPath), since):
		return ""
	case m.FinalPath == "":
		return c.say("the answer gives the path of no %s file that exists and has content", m.FinalType)
	}
	if problem := c.checkPath(env, store.Check{Type: fileNonEmpty, Target: m.FinalPath}); problem != "" {
		return problem
	}
	return c.say("%s is older than the results that it should hold", files.Display(env, m.FinalPath))
}

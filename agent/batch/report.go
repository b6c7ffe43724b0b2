package batch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/agent/completion"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
)

func counts(m *store.Manifest) string {
	return fmt.Sprintf("manifest_id %s: %d in total, %d done, %d failed, %d running, %d pending.", m.ID, m.Progress().Total, m.Done, m.Failed, m.Running, m.Pending)
}

func describe(m *store.Manifest, item store.Item) string {
	line := fmt.Sprintf("%q %s", item.ID, item.State)
	if path := relative(m.WorkDir, item.Path); path != "" && path != item.ID {
		line += ", path " + path
	}
	parts := []string{line, item.Title, item.Artifact, item.Ref, item.Note}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
}

// nextStep is for a manifest that no coordinator drives.
func nextStep(r store.Reader, m *store.Manifest) (string, error) {
	state, step := store.ItemRunning, "Next: finish this item, and call done or fail: "
	switch {
	case m.Unfinished() == 0 && m.Failed > 0:
		return "It is finished. Next: deliver the result, and name the items that failed.", nil
	case m.Unfinished() == 0:
		return "It is finished. Next: deliver the result.", nil
	case m.Plan != nil:
		return "It is not running. To continue it, invoke its skill and make the same create call, with execution_mode managed.", nil
	case m.Running == 0:
		state, step = store.ItemPending, "Next: start "
	}
	items, err := r.Items(m.ID, state, 0, 1)
	if len(items) == 0 {
		return "", err
	}
	return step + describe(m, items[0]), err
}

func (a *arguments) status(r store.Reader, m *store.Manifest, next string) (tools.Result, error) {
	lines := []string{counts(m)}
	if path := valueOf("artifactPath", m, nil); path != "" {
		lines = append(lines, "Intermediate results: "+path)
	}
	if a.Include != "" {
		after, err := r.Item(m.ID, a.After)
		if err != nil {
			return tools.Result{}, err
		}
		items, err := r.Items(m.ID, store.ItemState(strings.TrimSuffix(a.Include, "all")), cmp.Or(after, &store.Item{}).Seq, a.Limit+1)
		if err != nil {
			return tools.Result{}, err
		}
		lines = append(lines, listing(m, items, a.Limit, a.Include)...)
	}
	return tools.Result{Text: strings.Join(append(lines, next), "\n")}, nil
}

// listing describes so many items, and says how to see the rest if there are more.
func listing(m *store.Manifest, items []store.Item, most int, include string) (lines []string) {
	for i, item := range items {
		if i == most {
			return append(lines, fmt.Sprintf("[There are more: call status with include_items=%s and after=%q.]", include, items[i-1].ID))
		}
		lines = append(lines, "- "+describe(m, item))
	}
	return lines
}

// report is what the turn's model is told when the coordinator ends.
func report(r store.Reader, m *store.Manifest) (string, error) {
	failed, err := r.Items(m.ID, store.ItemFailed, 0, completion.MaxNamed+1)
	lines := []string{"The batch has ended. " + counts(m)}
	if m.Failed > 0 {
		lines = append(append(lines, "Failed items:"), listing(m, failed, completion.MaxNamed, "failed")...)
		lines = append(lines, "If a cause may have passed, such as a model that did not answer, the same create call with retry_failed=true tries them again.")
	}
	if m.Unfinished() > 0 {
		return strings.Join(append(lines, fmt.Sprintf("It was halted, since %d items in a row gave no usable answer. The same create call continues it. "+
			"If that does not help, tell the person why.", m.Streak)), "\n"), err
	}
	if m.Done == 0 {
		return strings.Join(append(lines, "There are no results. Tell the person which items failed, and why."), "\n"), err
	}
	if m.Plan.AggregatePath != "" {
		lines = append(lines, fmt.Sprintf("All results are in %s, as %s, in the order of the items.", m.Plan.AggregatePath, m.Plan.Aggregate))
	}
	if m.Plan.ItemPath != "" {
		lines = append(lines, "Each item's result is in "+expand(m.Plan.ItemPath, m, nil)+".")
	}
	lines = append(lines, "status with include_items=done lists where each result is.", "")
	if m.FinalPath != "" {
		lines = append(lines, "Now build the deliverable from the results, at "+m.FinalPath+".")
	} else {
		lines = append(lines, "Now build the deliverable from the results, as a file of the type "+m.FinalType+".")
	}
	return strings.Join(append(lines, cmp.Or(expand(m.Plan.Finalize, m, nil), "Deliver it with send_file."), "",
		"In your answer give its path, the total, done and failed counts, and the name of each failed item."), "\n"), err
}

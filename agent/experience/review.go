package experience

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/bus/timetable"
	"github.com/clawgate/clawgate/internal/atomicfile"
	"github.com/clawgate/clawgate/internal/locale"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

const (
	// Daily is when [ReviewAll] is to run, as a cron expression.
	Daily = "0 1 * * *"

	latestReport = "latest.md"
	reportsKept  = 30
	// The limits of polishing: characters in, and tokens out.
	polishIn, polishOut = 12_000, 800
)

//go:embed polish.md
var polishPrompt string

// ReviewAll queues a review for each chat and agent that has experience of its own.
func ReviewAll(round bus.Round) error {
	newest, err := round.Tx.NewestExperiences()
	for _, e := range newest {
		if err := Review(round, e); err != nil {
			return err
		}
	}
	return err
}

// Review queues one for the chat and agent of an entry.
func Review(round bus.Round, e *store.Experience) error {
	return round.Background(e.ConversationID, e.Requester, store.Task{Kind: taskDailyReview})
}

// review writes a chat's report. The plain one is on disk before any model is asked.
func (j *Journal) review(ctx context.Context, job agent.Job) error {
	entries, err := j.store.Experiences(job.Conversation.ExperienceScope())
	if err != nil {
		return err
	}
	change := bus.Change{End: store.TaskCompleted}
	if len(entries) == 0 || job.Turn().Agent.Disabled {
		return job.Commit(change)
	}
	date := time.Now().In(timetable.Zone(job.Conversation.Chat.Zone)).Format(time.DateOnly)
	title, body := titleOf(j.config.Language, date)+"\n\n", j.report(entries)
	err = saveReport(job, date, title+body)
	if err == nil && j.config.Polish && entries[0].State == store.ExperiencePending {
		var summary string
		if summary, change.Usage = j.polish(ctx, job, body); ctx.Err() != nil { // shutting down: the next run asks again
			return job.Commit(bus.Change{Usage: change.Usage})
		}
		if summary != "" {
			body = "## " + j.say("Summary, written by a model") + "\n\n" + summary + "\n\n" + body
			err = saveReport(job, date, title+body)
		}
	}
	if err != nil {
		j.log.Warn("a report on experience was not saved", "chat", job.Conversation.ChatID, "error", err)
		change.End = store.TaskFailed
	}
	if job.Task.Kind == taskAskedReview {
		sent := &bus.File{Name: "experience-" + date + ".md", Path: filepath.Join(job.Env().Spool, rand.Text()), Size: int64(len(title + body))}
		if err := atomicfile.Write(sent.Path, []byte(title+body)); err != nil {
			return err
		}
		change.Send = []bus.Outbound{{Kind: store.OutboundFile, File: sent}}
		if err != nil {
			change.Send[0].Text = j.say("This report could not be saved in the workspace.")
		}
	}
	return job.Commit(change)
}

func titleOf(l locale.Language, date string) string {
	return "# " + l.Say("Experience review, %s", date)
}

// report puts what awaits a decision first, so that polishing reads that if it cannot read all.
func (j *Journal) report(entries []*store.Experience) string {
	part := func(heading string, state store.ExperienceState, kinds ...store.ExperienceKind) string {
		chosen := slices.DeleteFunc(slices.Clone(entries), func(e *store.Experience) bool { return e.State != state || !slices.Contains(kinds, e.Kind) })
		return heading + "\n\n" + cmp.Or(j.showAll(chosen), j.say("None."))
	}
	return strings.Join([]string{
		part("## "+j.say("Pending candidates"), store.ExperiencePending, store.Workflow, store.Lesson, store.SkillUpdate),
		"## " + j.say("Accepted experience"),
		part("### "+j.say("Workflows"), store.ExperienceAccepted, store.Workflow),
		part("### "+j.say("Lessons"), store.ExperienceAccepted, store.Lesson),
		part("### "+j.say("Skill updates"), store.ExperienceAccepted, store.SkillUpdate),
	}, "\n\n") + "\n"
}

// polish returns nothing if the model fails.
func (j *Journal) polish(ctx context.Context, job agent.Job, report string) (string, []store.Usage) {
	summary, usage, err := job.AskBriefly(ctx, "experience", polishPrompt, text.Head(report, polishIn-len(polishPrompt)), polishOut)
	if err == nil {
		return summary, usage
	}
	if ctx.Err() == nil {
		j.log.Warn("a report on experience stays plain", "chat", job.Conversation.ChatID, "error", err)
	}
	return "", usage
}

// saveReport writes the dated report and the latest, and drops the oldest. No link leads it out of the workspace.
func saveReport(job agent.Job, date, report string) error {
	env := job.Env()
	dir := reportFolder(env.Turn.Agent)
	workspace, err := atomicfile.OpenFolder(env.Workspace)
	if err != nil {
		return err
	}
	defer workspace.Close()
	for _, name := range []string{date + ".md", latestReport} {
		name = filepath.Join(dir, name)
		if _, err := workspace.Lstat(name); err == nil && !isReport(workspace, name) {
			return fmt.Errorf("%s is someone's own file", name)
		}
		if err := atomicfile.Replace(workspace, name, atomicfile.Private, strings.NewReader(report)); err != nil {
			return err
		}
	}
	return dropOldReports(workspace, dir)
}

func reportFolder(owner store.Agent) string {
	if owner.Root != owner.Name { // it shares its workspaces
		return path.Join("experience", owner.Name)
	}
	return "experience"
}

func dropOldReports(workspace *os.Root, dir string) error {
	files, err := fs.ReadDir(workspace.FS(), dir) // sorted by name, and so by date
	files = slices.DeleteFunc(files, func(f fs.DirEntry) bool {
		_, err := time.Parse(time.DateOnly+".md", f.Name())
		return err != nil || !isReport(workspace, filepath.Join(dir, f.Name()))
	})
	for _, old := range files[:max(0, len(files)-reportsKept)] {
		err = errors.Join(err, workspace.Remove(filepath.Join(dir, old.Name())))
	}
	return err
}

// isReport goes by a file's title, since people may keep dated notes of their own in a folder of that name.
func isReport(workspace *os.Root, name string) bool {
	if info, err := workspace.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := workspace.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 64)) // what cannot be read is left alone
	return slices.ContainsFunc([]locale.Language{locale.English, locale.Chinese}, func(l locale.Language) bool {
		return strings.HasPrefix(string(start), titleOf(l, ""))
	})
}

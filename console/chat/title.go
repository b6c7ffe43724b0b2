package chat

import (
	"context"
	_ "embed"
	"strings"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

//go:embed title.md
var titlePrompt string

// Titles has the auxiliary model name each of the console's conversations after its first turn,
// as background work. Until then, or if that fails, the title is the start of the first message.
func Titles(s *store.Store, b *bus.Bus) agent.Feature {
	ended := func(job agent.Job, change *bus.Change) {
		c := job.Conversation
		if c.Chat.Channel != store.ConsoleChannel || c.JobID != 0 || c.Turns > 0 || change.End != store.TaskCompleted {
			return
		}
		exchange := []string{"Person: " + text.Head(job.Task.Input.Text, 1500)}
		for _, o := range change.Send {
			if o.Kind == store.OutboundReply {
				exchange = append(exchange, "Assistant: "+text.Head(o.Text, 500))
			}
		}
		change.Background = append(change.Background, store.Task{Kind: store.TaskTitle, Input: store.Message{Text: strings.Join(exchange, "\n\n")}})
	}
	work := func(ctx context.Context, job agent.Job) error {
		about, err := s.Conversation(job.Conversation.About)
		if about == nil {
			return err
		}
		thread, err := s.Thread(about.Thread)
		if err != nil {
			return err
		}
		change := bus.Change{End: store.TaskCompleted}
		if thread != nil && !thread.Named {
			var reply string
			if reply, change.Usage, err = job.AskBriefly(ctx, "title", titlePrompt, job.Task.Input.Text, 500); ctx.Err() != nil {
				return ctx.Err()
			}
			if title := titleIn(reply); err != nil || title == "" {
				change.End = store.TaskFailed
			} else if err := b.Arrange(thread.Thread, func(tx *store.Tx) error { return tx.SuggestTitle(thread.Thread, title) }); err != nil {
				return err
			}
		}
		return job.Commit(change)
	}
	return agent.Feature{Ended: ended, Workers: map[store.TaskKind]func(context.Context, agent.Job) error{store.TaskTitle: work}}
}

// titleIn strips what models put around a title.
func titleIn(reply string) string {
	const dressing = " \t\r#*_`\"'“”‘’「」《》.。"
	line, _, _ := strings.Cut(strings.TrimSpace(reply), "\n")
	for _, label := range []string{"Title:", "标题："} {
		line = strings.TrimPrefix(strings.TrimLeft(line, dressing), label)
	}
	return text.Excerpt(strings.Trim(line, dressing), titleLength)
}

package gateway

import (
	"context"
	"log/slog"
	"time"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/metrics"
	"github.com/clawgate/clawgate/store"
)

// interrupted stands for the state of a run that was stopped, or that the gateway's end or a fault cut short.
const interrupted = "interrupted"

// noteRun logs and times a run whose worker has returned. A turn gets a line by default, and its helpers on request.
func (g *Gateway) noteRun(ctx context.Context, run *bus.Run, began time.Time) {
	task, chat, took := &run.Task, &run.Conversation.Chat, time.Since(began)
	state, level := string(task.State), slog.LevelDebug
	if task.State == store.TaskRunning {
		state = interrupted
	}
	if task.ParentID == 0 && task.Kind == store.TaskTurn && !task.Input.Overheard {
		level = slog.LevelInfo
		g.metrics.Turn(chat.Channel, state, took)
	}
	about := append(make([]slog.Attr, 0, 7), slog.Int64("task", int64(task.ID)), slog.String("state", state), slog.String("channel", chat.Channel),
		slog.Int64("conversation", int64(task.ConversationID)), slog.Duration("took", took.Round(time.Millisecond)))
	if task.ParentID != 0 {
		about = append(about, slog.Int64("parent", int64(task.ParentID)))
	}
	if task.Kind != store.TaskTurn {
		about = append(about, slog.String("kind", string(task.Kind)))
	}
	g.log.LogAttrs(ctx, level, "a task has run", about...)
}

func (g *Gateway) noteDelivery(o *bus.Outbound) {
	took := max(o.SentAt.Time().Sub(o.CreatedAt.Time()), 0)
	g.metrics.Delivery(o.Chat.Channel, took)
	g.log.LogAttrs(context.Background(), slog.LevelDebug, "a message is delivered", slog.Int64("task", int64(o.TaskID)),
		slog.String("kind", string(o.Kind)), slog.String("channel", o.Chat.Channel), slog.Duration("took", took))
}

func (g *Gateway) metricsPage() ([]byte, error) {
	var channels []metrics.Channel
	for _, link := range g.now().links {
		channels = append(channels, metrics.Channel{Name: link.Name, Up: link.Problem() == nil})
	}
	return g.metrics.Page(g.store, channels)
}

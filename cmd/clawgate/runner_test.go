//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/clawgate/clawgate/internal/emulator/model"
)

// A tally is a gateway with a runner skill, and a model that follows it when someone says "count".
type tally struct {
	*scene
	// begun counts the items that have reached the model.
	begun atomic.Int64
}

// countingCalls are those of a model that follows the skill.
func countingCalls(items int) []model.Reply {
	ids := make([]string, items)
	for i := range ids {
		ids[i] = fmt.Sprintf("item-%05d", i)
	}
	return []model.Reply{
		toolCall("skills", map[string]any{"action": "invoke", "name": "count"}),
		toolCall("manifest", map[string]any{"action": "create", "execution_mode": "managed", "items": ids, "artifact_path": "all.jsonl", "final_artifact_path": "sum.txt"}),
		toolCall("write_file", map[string]any{"path": "sum.txt", "content": "many"}),
	}
}

func (s *scene) putCountingSkill(parallelism int) {
	s.putFile(filepath.Join(s.Dir, "skills", "count", "SKILL.md"), fmt.Appendf(nil,
		"---\ndescription: Count.\nmode: runner\nallowedTools: read_file\nitemOutput: json_object\nparallelism: %d\n---\n## Item Loop\nCount it.", parallelism))
}

func newTally(t testing.TB, items, parallelism int, thinking time.Duration) *tally {
	steps := append(countingCalls(items), model.Reply{Text: "Counted."})
	s := &tally{}
	s.scene = newScene(t, func(r model.Request) model.Reply {
		switch {
		case itemAsked(r) != "":
			s.begun.Add(1)
			s.Model.Forget()
			return model.Reply{Text: `{"party": "Firm 1", "amount": 12}`, After: thinking}
		case strings.HasSuffix(r.Messages[1].Text, "count"):
			return steps[(len(r.Messages)-2)/2]
		}
		return obedient(r)
	})
	s.putCountingSkill(parallelism)
	s.start()
	s.until("the gateway polls", func() bool { return s.Telegram.OpenPolls() > 0 })
	return s
}

// run returns the time from the request to the answer.
func (s *tally) run() time.Duration {
	began := time.Now()
	s.admin.Say("count")
	return s.expect(s.admin, "Counted.").Changed.Sub(began)
}

func TestTerminalDrawsOneBarAndAPipeGetsOnlyTheAnswer(t *testing.T) {
	t.Parallel()
	s := newTally(t, 4, 1, 0)
	shown := s.sit("agent", "-m", "count").on("Counted.", "")
	_, bars, _ := strings.Cut(shown, "[------------------------] 0 done")
	bars, _, full := strings.Cut(bars, "[########################] 4 done, 0 failed, 0 remaining")
	if !full || !strings.Contains(bars, "] 2 done") || strings.Contains(bars, "\n") || strings.Contains(shown, "count: ") {
		t.Errorf("the terminal shows %q", shown)
	}
	if output, err := s.Command("agent", "-m", "count").Output(); err != nil || string(output) != "Counted.\n" {
		t.Errorf("a pipe got %q, %v", output, err)
	}
}

// heap returns the MiB of the gateway's memory that no file backs, where the system tells.
func (s *scene) heap() float64 { return memoryOf(s.PID(), "RssAnon") }

// memoryOf returns the MiB in a line of a process's status, or 0.
func memoryOf(pid int, line string) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), line+":")
	number, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
	kibibytes, _ := strconv.ParseFloat(number, 64)
	return kibibytes / 1024
}

// BenchmarkRunnerItem times a whole job with a model that answers at once, and takes the memory when half and nearly all is done.
func BenchmarkRunnerItem(b *testing.B) {
	for _, items := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(items), func(b *testing.B) {
			for b.Loop() {
				s, began := newTally(b, items, 1, 0), time.Now()
				s.admin.Say("count")
				for percent := 5; percent <= 95; percent += 45 {
					s.until("the batch has come further", func() bool { return s.begun.Load() >= int64(items*percent/100) })
					b.ReportMetric(s.heap(), fmt.Sprintf("MiB-at-%d%%", percent))
				}
				b.ReportMetric(s.expect(s.admin, "Counted.").Changed.Sub(began).Seconds()*1000/float64(items), "ms/item")
				s.Kill()
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

func BenchmarkRunnerParallelism(b *testing.B) {
	for b.Loop() {
		one, eight := newTally(b, 160, 1, 200*time.Millisecond).run(), newTally(b, 160, 8, 200*time.Millisecond).run()
		b.ReportMetric(one.Seconds()/eight.Seconds(), "times-as-fast")
	}
	b.ReportMetric(0, "ns/op")
}

// BenchmarkReplyBesideABatch compares another chat's median reply time before and during a batch.
func BenchmarkReplyBesideABatch(b *testing.B) {
	for _, load := range []struct {
		parallelism int
		thinking    time.Duration
	}{{8, 200 * time.Millisecond}, {1, 0}, {8, 0}} {
		b.Run(fmt.Sprintf("%d at once, %s model", load.parallelism, load.thinking), func(b *testing.B) {
			const items = 30_000
			for b.Loop() {
				s, chat := newTally(b, items, load.parallelism, load.thinking), int64(100)
				median := func() float64 {
					times := make([]float64, 61)
					for i := range times {
						time.Sleep(70 * time.Millisecond) // so that no rate limit applies
						seat, began := s.member(chat), time.Now()
						seat.Say("hello")
						times[i], chat = s.expect(seat, "echo:").Changed.Sub(began).Seconds()*1000, chat+1
					}
					slices.Sort(times)
					return times[len(times)/2]
				}
				usual := median()
				s.admin.Say("count")
				s.until("the batch runs", func() bool { return s.begun.Load() > 0 })
				beside := median()
				if s.begun.Load() == items {
					b.Fatal("the batch ended too soon")
				}
				b.ReportMetric(usual, "usual-ms")
				b.ReportMetric(beside/usual, "times-usual")
				s.Kill()
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

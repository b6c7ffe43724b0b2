//go:build unix

package main

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/postgres"
)

// BenchmarkNodesReply reports the median time from a Telegram message to its reply, on a PostgreSQL that syncs.
func BenchmarkNodesReply(b *testing.B) {
	for _, size := range []int{1, 3} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			c := newScene(b, obedient).cluster(postgres.Start(b).Database(b), size)
			var times []time.Duration
			for chat := int64(100); b.Loop(); chat++ {
				time.Sleep(100 * time.Millisecond) // so that no rate limit applies
				seat, began := c.member(chat), time.Now()
				seat.Say("hello")
				times = append(times, c.expect(seat, "echo:").Changed.Sub(began))
			}
			slices.Sort(times)
			b.ReportMetric(float64(times[len(times)/2]), "ns/op")
			b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "p99-ms")
		})
	}
}

// BenchmarkNodesThroughput gives each node four places, and the model a second for each of 120 turns.
func BenchmarkNodesThroughput(b *testing.B) {
	const turns = 120
	rate := func(size int) float64 {
		s := newScene(b, model.Replies(model.Reply{Text: "done", After: time.Second}))
		s.Config.Limits.ParallelTasks = 4
		c := s.cluster(postgres.Start(b).Database(b), size)
		began := time.Now()
		for chat := range int64(turns) {
			c.member(100 + chat).Say("hello")
		}
		for chat := range int64(turns) {
			c.expect(c.member(100+chat), "done")
		}
		return turns / time.Since(began).Seconds()
	}
	for b.Loop() {
		one, three := rate(1), rate(3)
		b.ReportMetric(one, "turns/s-on-1")
		b.ReportMetric(three/one, "times-on-3")
	}
}

// BenchmarkNodesFailover reports the longest time from a fault to the answer, when the node that is struck both serves the chat and runs its turn.
func BenchmarkNodesFailover(b *testing.B) {
	for _, f := range []fault{kill, freeze, cut, stop} {
		b.Run(f.name, func(b *testing.B) {
			var longest time.Duration
			for b.Loop() {
				c := newScene(b, model.Replies(model.Reply{Fault: model.Stall}, model.Reply{Text: "taken over"})).cluster(postgres.Start(b).Database(b), 3)
				victim := c.serving("telegram")
				others := slices.DeleteFunc(slices.Clone(c.nodes), func(n *node) bool { return n == victim })
				for _, n := range others {
					n.Kill()
				}
				c.admin.Say("hello")
				c.asked(1)
				for _, n := range others {
					n.start()
				}
				c.awaitAll()
				began := time.Now()
				f.strike(victim)
				longest = max(longest, c.expect(c.admin, "taken over").Changed.Sub(began))
			}
			b.ReportMetric(float64(longest), "ns/op")
		})
	}
}

package main

import (
	"crypto/rand"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/clawgate/clawgate/internal/control"
	"github.com/clawgate/clawgate/internal/emulator/model"
)

// These time the binary through its interfaces, with a model that answers at
// once. The emulators run in the benchmark's process, and their time is included.

func running(b *testing.B, script func(model.Request) model.Reply) (*scene, *control.Client) {
	s := newScene(b, script)
	s.start()
	s.until("the gateway polls", func() bool { return s.Telegram.OpenPolls() > 0 })
	return s, control.NewClient(s.Dir)
}

func say(b *testing.B, client *control.Client, conversation string) {
	replied := false
	err := client.Say(b.Context(), control.Input{Conversation: conversation, Text: "hello"}, func(f control.Frame) {
		replied = replied || f.Message != nil && f.Message.Kind == "reply"
	})
	if err != nil || !replied {
		b.Errorf("no reply: %v", err)
	}
}

// BenchmarkAdapters times a message in to its reply out, on every adapter in turn within
// each round, so that a noisy moment falls on all alike. It reports medians.
func BenchmarkAdapters(b *testing.B) {
	var venues []venue
	for _, adapter := range adapters {
		s, its := across(b, model.Replies(model.Reply{Text: "pong"}), adapter.name)
		s.open(its...)
		venues = append(venues, its[0])
	}
	times := make([][]time.Duration, len(venues))
	const chats = 20
	for round := 0; b.Loop(); round++ {
		for i, v := range venues {
			time.Sleep(15 * time.Millisecond) // so that no rate limit applies
			seat := v.Direct(2 + round%chats)
			before, began := len(holding(seat, "pong")), time.Now()
			seat.Say(fmt.Sprint("ping-", round))
			if err := v.wait(b.Context(), patience, func() bool { return len(holding(seat, "pong")) > before }); err != nil {
				b.Fatalf("%s: %v", v.Name(), err)
			}
			times[i] = append(times[i], holding(seat, "pong")[before].Changed.Sub(began))
		}
	}
	b.ReportMetric(0, "ns/op")
	for i, adapter := range adapters {
		slices.Sort(times[i])
		b.ReportMetric(times[i][len(times[i])/2].Seconds()*1000, adapter.name+"-ms")
	}
}

// BenchmarkLongConversation reports means over a thousand turns, since the prompt grows and is compressed in cycles.
func BenchmarkLongConversation(b *testing.B) {
	var bytes atomic.Int64
	s, client := running(b, func(r model.Request) model.Reply {
		bytes.Add(int64(len(r.Body)))
		return model.Reply{Text: "A short answer."}
	})
	for b.Loop() {
		conversation := rand.Text()
		for thousands := 1; thousands <= 10; thousands++ {
			began := time.Now()
			for range 1000 {
				say(b, client, conversation)
				s.Model.Forget()
			}
			if sent := bytes.Swap(0); thousands == 1 || thousands == 10 {
				b.ReportMetric(time.Since(began).Seconds(), fmt.Sprintf("ms/turn-to-%d000", thousands))
				b.ReportMetric(float64(sent)/1000/1024, fmt.Sprintf("KiB/turn-to-%d000", thousands))
			}
		}
	}
	b.ReportMetric(0, "ns/op")
}

func BenchmarkCommandLine(b *testing.B) {
	for _, args := range [][]string{{"version"}, {"--help"}, {"status"}, {"agent", "-m", "hello"}} {
		for _, gateway := range []string{"with a gateway", "alone"} {
			b.Run(args[0]+" "+gateway, func(b *testing.B) {
				s, _ := running(b, obedient)
				if gateway == "alone" {
					s.Kill()
				}
				for b.Loop() {
					if output, err := s.Command(args...).CombinedOutput(); err != nil {
						b.Fatalf("%v\n%s", err, output)
					}
				}
			})
		}
	}
}

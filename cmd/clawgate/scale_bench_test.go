package main

import (
	"slices"
	"testing"
	"time"

	"github.com/clawgate/clawgate/internal/storetest"
	"github.com/clawgate/clawgate/store"
)

// BenchmarkAtAMillionMessages compares a gateway that has those, and 100,000 open pauses, with an empty one. Each
// round restarts both in turn, and then times a reply in a new chat and in one that has spoken. It reports medians.
func BenchmarkAtAMillionMessages(b *testing.B) {
	type subject struct {
		*scene
		name    string
		figures map[string][]float64
	}
	empty, full := subject{newScene(b, obedient), "empty", map[string][]float64{}}, subject{newScene(b, obedient), "full", map[string][]float64{}}
	storetest.Million(b, full.Dir, store.Now())
	reply := func(s subject, chat int64, began time.Time) float64 {
		seat, word := s.member(chat), began.Format("15.04.05.000000")
		seat.Say(word)
		return s.expect(seat, word).Changed.Sub(began).Seconds() * 1000
	}
	for chat := int64(100); b.Loop(); chat += 100 {
		for _, s := range []subject{empty, full} {
			s.Kill()
			began := time.Now()
			s.start()
			s.figures["start-ms"] = append(s.figures["start-ms"], reply(s, chat, began))
		}
		for n := range int64(30) {
			for _, s := range []subject{empty, full} {
				time.Sleep(40 * time.Millisecond) // so that no rate limit applies
				s.figures["reply-ms"] = append(s.figures["reply-ms"], reply(s, chat+1+n%15, time.Now()))
			}
		}
		time.Sleep(4 * time.Second) // until both are at rest
		for _, s := range []subject{empty, full} {
			s.figures["own-MiB"] = append(s.figures["own-MiB"], s.heap())
		}
	}
	b.ReportMetric(0, "ns/op")
	for _, s := range []subject{empty, full} {
		for unit, all := range s.figures {
			slices.Sort(all)
			b.ReportMetric(all[len(all)/2], s.name+"-"+unit)
		}
	}
}

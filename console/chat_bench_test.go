package console_test

import (
	"fmt"
	"io"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/clawgate/clawgate/internal/consoletest"
	"github.com/clawgate/clawgate/internal/emulator/telegram"
	"github.com/clawgate/clawgate/internal/storetest"
	"github.com/clawgate/clawgate/store"
)

func median(all []time.Duration) time.Duration {
	slices.Sort(all)
	return all[len(all)/2]
}

// BenchmarkPagesWithAMillionMessages fails if the median of a page is over 50 ms.
func BenchmarkPagesWithAMillionMessages(b *testing.B) {
	seeded := store.Now()
	g := consoletest.Start(b, func(g *consoletest.Gateway) { storetest.Million(b, g.Dir, seeded, records) }, withMemories)
	b.Run("chat", func(b *testing.B) { timeChatPages(b, g, seeded) })
	b.Run("records", func(b *testing.B) { timeRecordPages(b, g) })
}

func timeChatPages(b *testing.B, g *consoletest.Gateway, seeded store.Instant) {
	timePages(b, g, [][3]string{
		{"new", "/chat", "Subject number 9999"},
		{"long conversation", "/chat/1", "Question 500000"},
		{"its start", "/chat/1/earlier?turn=20&aside=999999", "Question 19"},
		{"another channel's", "/chat/10001", "Question 490000"},
		{"list's end", "/chat/threads?key=loose&at=" + fmt.Sprint(seeded-600000+100), "Subject number 99<"},
		{"search", "/chat/list?q=number", "Subject number"},
		{"search in vain", "/chat/list?q=nowhere", "No title matches"},
		{"search of other channels in vain", "/chat/list?q=nowhere&others=yes", "No name matches"},
		{"search of messages", "/chat/mentions?q=quarter&before=490000", "<mark>quarter"},
		{"search of messages in vain", "/chat/mentions?q=nowhere&before=90000", "Searching"},
		{"inbox", "/inbox", "99+"},
		{"inbox's end", "/inbox?expires=" + fmt.Sprint(seeded+7200000-100), "figures"},
		{"failed", "/deliveries?state=failed", "figures"},
		{"parked, at the end", "/deliveries?state=parked&after=100100", "figures"},
		{"stuck", "/deliveries?state=pending", "figures"},
	})
	b.Run("all pages of a search of messages", func(b *testing.B) {
		for b.Loop() {
			mentioning(g, "nowhere", "")
		}
	})
}

// timePages takes the name of each page, its path, and words that it must hold.
func timePages(b *testing.B, g *consoletest.Gateway, pages [][3]string) {
	for _, page := range pages {
		b.Run(page[0], func(b *testing.B) {
			g.Want(g.Get(page[1]), http.StatusOK, page[2])
			var took []time.Duration
			for b.Loop() {
				began := time.Now()
				g.Get(page[1])
				took = append(took, time.Since(began))
			}
			b.ReportMetric(0, "ns/op")
			if b.ReportMetric(median(took).Seconds()*1000, "median-ms"); median(took) > 50*time.Millisecond {
				b.Errorf("its median is %v, and its best %v", median(took), slices.Min(took))
			}
		})
	}
}

// BenchmarkReplyBesideOpenStreams compares a reply's median time with and without 200 open pages, in alternating rounds.
// Each page shows a conversation of its own, as a browser's tabs do.
func BenchmarkReplyBesideOpenStreams(b *testing.B) {
	g := consoletest.Start(b)
	pages := make([]string, 200)
	for i := range pages {
		pages[i] = converse(g, "/whoami")
	}
	people := int64(100)
	replies := map[string]func() time.Duration{
		"on Telegram": func() time.Duration {
			people++ // a chat of their own, so that no reply is paced
			time.Sleep(40 * time.Millisecond)
			seat, began := g.Telegram.Direct(telegram.User{ID: people, Name: "Member"}), time.Now()
			seat.Say("Hi")
			if err := g.Telegram.Wait(b.Context(), func() bool { return len(seat.Messages()) > 0 }); err != nil {
				b.Fatal(err)
			}
			return time.Since(began)
		},
		"in the console": func() time.Duration {
			path := converse(g, "/whoami")
			stream := openStream(b, g, path)
			defer stream.Close()
			time.Sleep(60 * time.Millisecond)
			began := time.Now()
			g.Post(path, "text", "Hi")
			for !strings.Contains(g.Get(path+"/earlier?turn=2&aside=1").Body, "Hello.") { // a stream's frames would hide a difference
				runtime.Gosched()
			}
			return time.Since(began)
		},
	}
	for name, reply := range replies {
		b.Run(name, func(b *testing.B) {
			var alone, beside []time.Duration
			for b.Loop() {
				for range 15 {
					alone = append(alone, reply())
				}
				var streams []io.Closer
				for _, page := range pages {
					stream := openStream(b, g, page)
					go func() { _, _ = io.Copy(io.Discard, stream) }()
					streams = append(streams, stream)
				}
				for range 15 {
					beside = append(beside, reply())
				}
				for _, stream := range streams {
					stream.Close()
				}
			}
			ratio := float64(median(beside)) / float64(median(alone))
			b.ReportMetric(median(alone).Seconds()*1000, "alone-ms")
			if b.ReportMetric(ratio, "ratio"); ratio > 1.5 {
				b.Errorf("a reply takes %v alone, and %v beside the streams", median(alone), median(beside))
			}
		})
	}
}

package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/must"
)

// BenchmarkAPITurns runs turns through the binary, with a model that answers at once. Clients and model share
// the gateway's cores, so on Linux it also reports the gateway's own processor time.
func BenchmarkAPITurns(b *testing.B) {
	for _, load := range []struct {
		name            string
		clients, users  int
		stream, history bool
	}{
		{name: "1 client", clients: 1, users: 1000},
		{name: "128 clients", clients: 128, users: 1000},
		{name: "128 clients streamed", clients: 128, users: 1000, stream: true},
		{name: "128 clients without user", clients: 128},
		{name: "128 clients with 40 earlier messages", clients: 128, history: true},
	} {
		b.Run(load.name, func(b *testing.B) {
			s := serving(b, model.Replies(model.Reply{Text: "pong"}))
			token, client := s.caller("bench").token, &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: load.clients}}
			var messages []object
			for load.history && len(messages) < 40 {
				messages = append(messages, object{"role": "user", "content": "ping"}, object{"role": "assistant", "content": strings.Repeat("Some words. ", 40)})
			}
			messages = append(messages, object{"role": "user", "content": "ping"})
			turn := func(n int) {
				body := object{"model": "main", "messages": messages, "stream": load.stream}
				if load.users > 0 {
					body["user"] = fmt.Sprint("user-", n%load.users)
				}
				request, _ := http.NewRequest(http.MethodPost, s.url(completes), strings.NewReader(must.JSON(body)))
				request.Header.Set("Authorization", "Bearer "+token)
				response, err := client.Do(request)
				if err != nil {
					b.Error(err)
					return
				}
				defer response.Body.Close()
				if answer, _ := io.ReadAll(response.Body); !bytes.Contains(answer, []byte(`"pong"`)) {
					b.Errorf("%d %s", response.StatusCode, answer)
				}
				s.Model.Forget()
			}
			var taken atomic.Int64
			var clients sync.WaitGroup
			before := processorTime(s.PID())
			b.ResetTimer()
			for range load.clients {
				clients.Go(func() {
					for n := int(taken.Add(1)); n <= b.N; n = int(taken.Add(1)) {
						turn(n)
					}
				})
			}
			clients.Wait()
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "turns/s")
			b.ReportMetric((processorTime(s.PID())-before).Seconds()*1000/float64(b.N), "cpu-ms/turn")
		})
	}
}

// processorTime is zero where there is no /proc.
func processorTime(pid int) (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	for _, thread := range threads {
		var ran time.Duration
		figures, _ := os.ReadFile(thread)
		_, _ = fmt.Sscan(string(figures), &ran)
		total += ran
	}
	return total
}

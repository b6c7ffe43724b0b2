package telegram

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/markup"
	"github.com/clawgate/clawgate/channels/wire"
	emulator "github.com/clawgate/clawgate/internal/emulator/telegram"
)

// tokenKey is the secret half of the token.
var tokenKey = strings.Split(emulator.Token, ":")[1]

func TestValidateNamesTheKeyAndHidesTheValue(t *testing.T) {
	const token = emulator.Token
	for _, c := range []struct {
		config Config
		want   string
	}{
		{Config{Token: " " + token + "\n", BaseURL: "http://127.0.0.1:8081/"}, "<nil>"},
		{Config{}, "token is empty: "},
		{Config{Token: "bot" + token}, "token is not"},
		{Config{Token: tokenKey}, "token is not"},
		{Config{Token: token + "/getMe"}, "token is not"},
		{Config{Token: token, BaseURL: "api.telegram.org/bot" + token}, "base_url "},
		{Config{Token: token, Proxy: token}, "proxy "},
		{Config{Token: token, WebhookURL: " https://bot.example:8443/telegram\n", WebhookSecret: tokenKey + " "}, "<nil>"},
		{Config{Token: token, WebhookURL: "http://bot.example/" + token}, "webhook_url "},
		{Config{Token: token, WebhookURL: "https://bot.example:18792/telegram"}, "webhook_url "},
		{Config{Token: token, WebhookURL: "bot.example/telegram"}, "webhook_url "},
		{Config{Token: token, WebhookSecret: token}, "webhook_secret "},
		{Config{Token: token, WebhookSecret: "short"}, "webhook_secret "},
		{Config{Token: token, LocalFiles: t.TempDir()}, "local_files "},
		{Config{Token: token, LocalFiles: "files", BaseURL: "http://127.0.0.1:8081"}, "local_files "},
		{Config{Token: token, PollTimeoutSeconds: 51}, "poll_timeout_seconds "},
		{Config{Token: token, Access: channels.Access{Admins: []channels.ID{"*"}}}, "admins "},
	} {
		if got := fmt.Sprint(c.config.Validate()); !strings.HasPrefix(got, c.want) || strings.Contains(got, tokenKey) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestTokenReachesNoErrorOrLog(t *testing.T) {
	raw := func(answer string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			conn, _, _ := http.NewResponseController(w).Hijack()
			defer conn.Close()
			_, _ = io.WriteString(conn, strings.ReplaceAll(answer, "PATH", r.URL.Path))
		}
	}
	faults := map[string]http.HandlerFunc{
		"dropped":        raw(""),
		"not HTTP":       raw("PATH\r\n\r\n"),
		"page":           raw("HTTP/1.0 502 PATH\r\n\r\n<p>PATH</p>"),
		"echo":           raw("HTTP/1.0 400 Bad\r\n\r\n" + `{"ok":false,"error_code":400,"description":"PATH"}`),
		"redirect":       raw("HTTP/1.0 302 Found\r\nLocation: PATH\r\n\r\n"),
		"broken address": raw("HTTP/1.0 302 Found\r\nLocation: %zzPATH\r\n\r\n"),
		"broken trailer": raw("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n PATH\r\n\r\n"),
		"silent": func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		},
	}
	// Each set of methods works, so that the calls which depend on them are reached.
	for _, working := range []string{"", "getMe getFile", "getMe getUpdates"} {
		for name, fault := range faults {
			onStage(t, setup{}, func(t *testing.T, s *stage) {
				s.handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					if strings.Contains(working, r.URL.Path[strings.LastIndex(r.URL.Path, "/")+1:]) {
						s.ServeHTTP(w, r)
					} else {
						fault(w, r)
					}
				})
				s.ada.SendDocument("a.txt", []byte("a"), "") // the emulator's file-1
				s.ada.PressData(1, "yes")
				s.run()
				ctx, c := t.Context(), s.channel
				failure := func(_ any, err error) error { return err }
				errs := []error{
					failure(c.Send(ctx, adasChat, hello)),
					failure(c.Send(ctx, adasChat, channels.Part{File: keep(t, "a.png", picture(t, 2, 2))})),
					failure(s.open(bus.Attachment{Ref: "file-1"})),
					c.Edit(ctx, adasChat, "1", hello),
					c.Delete(ctx, adasChat, "1"),
					c.Typing(ctx, adasChat),
					c.Draft(ctx, adasChat, 1, hello.Text),
				}
				for i, err := range errs {
					if err == nil {
						t.Errorf("%s: call %d succeeded", name, i)
					}
				}
				time.Sleep(time.Minute)
				seen := s.log()
				errs = append(errs, s.host.Reports()...)
				for _, err := range errs {
					for ; err != nil; err = errors.Unwrap(err) {
						seen += err.Error() + "\n"
					}
				}
				if strings.Contains(seen, tokenKey) {
					t.Errorf("%s: the token is in:\n%s", name, seen)
				}
			})
		}
	}
}

// echo is a sink that answers every event.
type echo struct {
	channel *Channel
	reply   channels.Part
	sent    chan error
}

func (e echo) Move(_, _ string) error { return nil }
func (e echo) Report(error)           {}
func (e echo) Reopen(string) error    { return nil }
func (e echo) Receive(ctx context.Context, events []bus.Inbound) error {
	for _, event := range events {
		_, err := e.channel.Send(ctx, event.Place, e.reply)
		e.sent <- err
	}
	return nil
}

// BenchmarkTurn measures one poll and one send on loopback. The server's
// answers are ready-made, but its HTTP work is in the figures.
func BenchmarkTurn(b *testing.B) {
	long := markup.Text{Plain: strings.Repeat("四十个字 and forty letters 😀 in one line\n", 100)}
	for start, line := 0, len(long.Plain)/100; start < len(long.Plain); start += line {
		long.Spans = append(long.Spans, markup.Span{Style: markup.Bold, Start: start, End: start + line - 1})
	}
	for name, text := range map[string]markup.Text{"short": hello.Text, "long": long} {
		b.Run(name, func(b *testing.B) {
			message := `{"message_id":1,"date":1,"from":{"id":1,"is_bot":false,"first_name":"Ada"},` +
				`"chat":{"id":1,"type":"private","first_name":"Ada"},"text":` + wire.JSON(text.Plain) + `}`
			ids := make(chan int)
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				if !strings.HasSuffix(r.URL.Path, "/getUpdates") {
					fmt.Fprintf(w, `{"ok":true,"result":%s}`, message)
					return
				}
				select {
				case id := <-ids:
					fmt.Fprintf(w, `{"ok":true,"result":[{"update_id":%d,"message":%s}]}`, id, message)
				case <-r.Context().Done():
				}
			}))
			b.Cleanup(server.Close)
			channel, err := New(Config{Token: emulator.Token, BaseURL: server.URL}, channels.Env{Log: slog.New(slog.DiscardHandler)})
			if err != nil {
				b.Fatal(err)
			}
			sink := echo{channel, channels.Part{Text: text}, make(chan error)}
			go channel.Run(b.Context(), sink) //nolint:errcheck // it ends with the benchmark
			b.ReportAllocs()
			for id := 1; b.Loop(); id++ {
				ids <- id
				if err := <-sink.sent; err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

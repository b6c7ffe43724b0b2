package telegram

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	emulator "github.com/clawgate/clawgate/internal/emulator/telegram"
)

const (
	ourURL     = "https://bot.example/telegram"
	foreignURL = "https://other.example/their-secret-path"
)

var hooked = setup{Config: Config{WebhookURL: ourURL}}

// A proxy leads Telegram's deliveries to the channel's webhook.
type proxy struct {
	webhook http.Handler
	broken  atomic.Bool
}

func (p *proxy) RoundTrip(r *http.Request) (*http.Response, error) {
	answer := httptest.NewRecorder()
	if p.broken.Load() || r.URL.String() != ourURL {
		answer.WriteHeader(http.StatusBadGateway)
	} else {
		p.webhook.ServeHTTP(answer, r)
	}
	return answer.Result(), nil
}

// deliver has Telegram deliver to the present channel until the test ends.
func (s *stage) deliver() *proxy {
	p := &proxy{webhook: s.channel.Webhook(&s.host)}
	go s.Deliver(s.t.Context(), p)
	return p
}

func TestWebhookTakesTheBacklogInOrder(t *testing.T) {
	onStage(t, hooked, func(t *testing.T, s *stage) {
		backlog := strings.Fields("1 2 3 4 5")
		for _, text := range backlog {
			s.ada.Say(text)
		}
		s.deliver()
		s.run()
		s.wantStatus("up")
		s.wantStory(backlog...)
		s.Redeliver(s.ada.PressData(1, "yes"))
		s.wantStory(append(backlog, "yes")...)
		time.Sleep(time.Hour)
		answers := s.Calls("answerCallbackQuery")
		if s.Unacknowledged() != 0 || len(s.Calls("getUpdates")) > 0 || len(s.Calls("setWebhook")) != 1 || answers[0].Code != http.StatusOK {
			t.Fatalf("%d updates are queued after %+v", s.Unacknowledged(), s.Calls())
		}
	})
}

func TestWebhookAnswersOnlyOnceStored(t *testing.T) {
	onStage(t, hooked, func(t *testing.T, s *stage) {
		s.deliver()
		s.run()
		s.host.FailStorage(errors.New("disk full"))
		s.ada.Say("first")
		s.ada.Say("second")
		for range 100 {
			time.Sleep(3 * time.Second)
			s.wantStatus("disk full")
		}
		if s.Unacknowledged() != 2 {
			t.Fatal("an update was acknowledged and not stored")
		}
		s.host.FailStorage(nil)
		time.Sleep(10 * time.Second)
		s.wantStory("first", "second")
		s.wantStatus("up")
	})
}

func TestWebhookTurnsOthersAway(t *testing.T) {
	const message = `{"update_id":1,"message":{"message_id":1,"from":{"id":1},"chat":{"id":1,"type":"private"},"text":"%s"}}`
	for _, given := range []string{"", "chosen-by-the-operator"} {
		onStage(t, setup{Config: Config{WebhookURL: ourURL, WebhookSecret: given}}, func(t *testing.T, s *stage) {
			s.run()
			secret := s.Webhook().Secret
			if secret != cmp.Or(given, secret) || strings.Contains(secret, tokenKey) || !slices.Contains(s.channel.config.Secrets(), secret) {
				t.Fatalf("registered the secret %q", secret)
			}
			for _, c := range []struct {
				secret, body string
				want         int
			}{
				{"", fmt.Sprintf(message, "no secret"), http.StatusUnauthorized},
				{secret[1:], fmt.Sprintf(message, "wrong secret"), http.StatusUnauthorized},
				{secret, fmt.Sprintf(message, strings.Repeat("x", maxUpdate)), http.StatusRequestEntityTooLarge},
				{secret, message[:40], http.StatusBadRequest},
				{secret, `{"update_id":2,"message":"unreadable, and so not to be repeated"}`, http.StatusOK},
				{secret, fmt.Sprintf(message, "hello"), http.StatusOK},
			} {
				request, answer := httptest.NewRequest(http.MethodPost, "/telegram", strings.NewReader(c.body)), httptest.NewRecorder()
				request.Header.Set("X-Telegram-Bot-Api-Secret-Token", c.secret)
				if s.channel.Webhook(&s.host).ServeHTTP(answer, request); answer.Code != c.want {
					t.Errorf("answered %.60s with %d, want %d", c.body, answer.Code, c.want)
				}
				s.wantStatus("up")
			}
			s.wantStory("hello")
		})
	}
}

func TestBrokenWebhookIsReportedUntilItWorks(t *testing.T) {
	onStage(t, hooked, func(_ *testing.T, s *stage) {
		p := s.deliver()
		s.run()
		p.broken.Store(true)
		s.ada.Say("hello")
		for range 10 { // Telegram comes to try less often than it is asked
			time.Sleep(watchEvery)
			s.wantStatus("webhooks.listen: Wrong response from the webhook: 502")
		}
		p.broken.Store(false)
		time.Sleep(time.Minute)
		s.wantStory("hello")
		s.wantStatus("up")
	})
}

func TestRestartIsNotBlamedForItsDowntime(t *testing.T) {
	onStage(t, hooked, func(t *testing.T, s *stage) {
		s.run()()
		s.configure(hooked.Config)
		p := s.deliver()
		p.broken.Store(true)
		s.ada.Say("while down")
		time.Sleep(10 * time.Minute)
		p.broken.Store(false)
		s.run()
		time.Sleep(10 * time.Minute)
		s.wantStory("while down")
		if err := errors.Join(s.host.Reports()...); err != nil {
			t.Fatal(err)
		}
	})
}

func TestDeliveryMayComeBeforeRun(t *testing.T) {
	onStage(t, hooked, func(_ *testing.T, s *stage) {
		s.run()()
		s.configure(hooked.Config)
		s.deliver()
		s.Group(groupID, ada).Say(emulator.Mention + " early")
		s.wantStory("early")
	})
}

func TestOwnWebhookGivesWayToAnotherURLAndToPolling(t *testing.T) {
	onStage(t, hooked, func(t *testing.T, s *stage) {
		s.run()()
		s.ada.Say("waiting")
		s.configure(Config{WebhookURL: ourURL + "/moved"})
		stop := s.run()
		time.Sleep(2 * time.Second) // Telegram takes one registration a second
		s.wantStatus("up")
		stop()
		if got := s.Webhook().URL; got != ourURL+"/moved" {
			t.Fatalf("the webhook is %q", got)
		}
		s.configure(Config{})
		s.run()
		s.wantStory("waiting")
		if s.channel.Webhook(&s.host) != nil {
			t.Fatal("a channel that polls has a webhook")
		}
	})
}

func TestForeignWebhookIsReplacedOnlyWhenAllowed(t *testing.T) {
	for allowed, want := range map[bool]string{false: foreignURL, true: ourURL} {
		onStage(t, setup{Config: Config{WebhookURL: ourURL, DeleteWebhook: allowed}}, func(t *testing.T, s *stage) {
			s.run()
			s.SetWebhook(foreignURL)
			time.Sleep(watchEvery + time.Second)
			if got := s.Webhook().URL; got != want || strings.Contains(fmt.Sprint(s.log(), s.host.Reports()), "their-secret") {
				t.Fatalf("the webhook is %q, and the reports are %v", got, s.host.Reports())
			}
			if !allowed {
				s.wantStatus("set delete_webhook")
				s.SetWebhook("")
				time.Sleep(watchEvery)
			}
			s.wantStatus("up")
		})
	}
}

func TestRefusedWebhookNamesTheSetting(t *testing.T) {
	onStage(t, hooked, func(t *testing.T, s *stage) {
		secret := s.channel.config.webhookSecret()
		s.Inject(emulator.On{Method: "setWebhook", Times: 1}, emulator.Fail(http.StatusBadRequest, "Bad Request: bad webhook: Failed to resolve host "+secret))
		s.run()
		time.Sleep(operatorPause - time.Second)
		s.wantStatus("webhook_url was refused")
		time.Sleep(time.Second)
		s.wantStatus("up")
		if reports := fmt.Sprint(s.host.Reports()); strings.Contains(reports, secret) {
			t.Fatal(reports)
		}
	})
}

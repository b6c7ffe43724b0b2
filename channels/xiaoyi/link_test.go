package xiaoyi

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/channeltest"
	emulator "github.com/clawgate/clawgate/internal/emulator/xiaoyi"
)

func TestValidateNamesTheKeyAndHidesTheValue(t *testing.T) {
	for want, spoil := range map[string]func(*Config){
		"<nil>":     func(c *Config) { c.SK, c.URLs = " "+c.SK+"\r\n", []string{" wss://127.0.0.1/link "} },
		"ak ":       func(c *Config) { c.AK = "" },
		"sk ":       func(c *Config) { c.SK = "SK: " + c.SK },
		"agent_id ": func(c *Config) { c.AgentID = "智能体" },
		"base_url ": func(c *Config) { c.BaseURL = "wss://127.0.0.1/" + c.SK },
		"urls ":     func(c *Config) { c.URLs = []string{"https://127.0.0.1/" + c.SK} },
		"proxy ":    func(c *Config) { c.Proxy = c.SK },
		"admins ":   func(c *Config) { c.Admins = []channels.ID{"*"} },
	} {
		cfg := complete(Config{})
		spoil(&cfg)
		if got := fmt.Sprint(cfg.Validate()); !strings.HasPrefix(got, want) || strings.Contains(got, emulator.SK) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSettingsChooseTheSockets(t *testing.T) {
	for want, cfg := range map[string]Config{
		"wss://hag.cloud.huawei.com/openclaw/v1/ws/link wss://116.63.174.231/openclaw/v1/ws/link": {},
		"wss://127.0.0.1/mirror/openclaw/v1/ws/link":                                              {BaseURL: "https://127.0.0.1/mirror/"},
		"ws://127.0.0.1/a": {BaseURL: baseURL, URLs: []string{"ws://127.0.0.1/a"}},
	} {
		if got := strings.Join(cfg.linkURLs(), " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSignatureMatchesTheKnownVector(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.UnixMilli(1700000000000)))
		header := (&Channel{config: Config{SK: "test-sk"}}).credentials()
		if got := header.Get("X-Sign"); got != "BcecWSiIRlPLfUlcwl4hUFiphic+ZyvarMbFHYOkJmQ=" {
			t.Fatalf("signed %s as %s", header.Get("X-Ts"), got)
		}
	})
}

func TestC15SilentSocketIsReplaced(t *testing.T) {
	onStage(t, Config{}, func(t *testing.T, s *stage) {
		s.start()
		s.wantUp()
		time.Sleep(time.Hour + time.Second) // past the life of the first signature
		if s.Heartbeats() != 180 {
			t.Fatalf("sent %d heartbeats in an hour", s.Heartbeats())
		}
		s.Deafen()
		time.Sleep(heartbeatEvery + socketPatience - time.Second)
		s.wantDown("may be lost: a ping had no answer")
		time.Sleep(3 * time.Second)
		s.wantUp()
		s.say("hello")
		s.wantStored("ada: hello")
	})
}

func TestOneSocketIsEnough(t *testing.T) {
	onStage(t, twoLinks, func(t *testing.T, s *stage) {
		s.start()
		for _, text := range []string{"first", "second"} {
			time.Sleep(2 * firstRedial)
			s.say(text)
			s.Redeliver() // by the other socket
			synctest.Wait()
			s.send(partial("by its own socket"))
			s.Disconnect(1)
			synctest.Wait()
			s.send(resting("by the other"))
		}
		s.wantStored("ada: first", "ada: second")
		s.wantScreen(slices.Repeat([]string{"completed[by its own socket\n\nby the other]."}, 2)...)
		if slices.ContainsFunc(s.host.Reports(), func(problem error) bool { return problem != nil }) {
			t.Fatalf("reported %v", s.host.Reports())
		}
	})
}

func TestRefusedCredentialsAreNamedAndNeverLookUp(t *testing.T) {
	for how, mostDials := range map[emulator.Refusal]int{emulator.RefuseByStatus: 6, emulator.RefuseByClosing: 11} {
		onStage(t, Config{}, func(t *testing.T, s *stage) {
			s.Refuse(how)
			s.start()
			time.Sleep(5 * time.Minute)
			s.wantDown("check ak, sk and agent_id")
			if slices.Contains(s.host.Reports(), nil) || s.web.Dials() > mostDials {
				t.Fatalf("dialled %d times, and reported %v", s.web.Dials(), s.host.Reports())
			}
			s.Refuse(emulator.Accept)
			time.Sleep(76 * time.Second)
			s.wantUp()
		})
	}
}

func TestRedialsDoubleUntilASocketLastsTenSeconds(t *testing.T) {
	onStage(t, Config{}, func(t *testing.T, s *stage) {
		s.start()
		for _, step := range []struct{ lasts, wait float64 }{{1, 2}, {1, 4}, {9, 8}, {1, 16}, {1, 32}, {1, 60}, {1, 60}, {11, 2}} {
			time.Sleep(time.Duration(step.lasts) * time.Second)
			s.Disconnect(1)
			lost, dials := time.Now(), s.web.Dials()
			for s.web.Dials() == dials {
				time.Sleep(50 * time.Millisecond)
			}
			if waited := time.Since(lost).Seconds(); waited < 0.75*step.wait || waited > 1.25*step.wait+0.1 {
				t.Fatalf("after a socket of %v s, waited %v s, want about %v", step.lasts, waited, step.wait)
			}
		}
	})
}

func TestStalledHandshakeDelaysNoStop(t *testing.T) {
	onStage(t, Config{}, func(t *testing.T, s *stage) {
		s.handler = http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
		s.start()
		began := time.Now()
		if s.stop(); time.Since(began) > 0 {
			t.Fatalf("took %s to stop", time.Since(began))
		}
	})
}

func TestCertificatesAreChecked(t *testing.T) {
	web := httptest.NewUnstartedServer(new(emulator.Server))
	web.Config.ErrorLog = log.New(io.Discard, "", 0)
	web.StartTLS()
	defer web.Close()
	var host channeltest.Host
	channel, err := New(complete(Config{BaseURL: web.URL}), host.Env(t))
	if err != nil {
		t.Fatal(err)
	}
	host.Run(t, channel)
	channeltest.Until(t, "it reports", func() bool { return len(host.Reports()) > 0 })
	wantFailure(t, host.Reports()[0], channels.Transient, "certificate")
}

func TestCredentialsReachNoErrorOrLog(t *testing.T) {
	for _, answer := range []string{
		"ECHO\r\n\r\n",
		"HTTP/1.0 502 ECHO\r\n\r\nECHO",
		"HTTP/1.0 307 Moved\r\nLocation: %zzECHO\r\n\r\n",
		"HTTP/1.0 200 OK\r\n\r\n" + `{"error":{"code":"ECHO","message":"ECHO"}}`,
	} {
		onStage(t, Config{APIID: emulator.APIID, URLs: twoLinks.URLs}, func(t *testing.T, s *stage) {
			s.openPushes()
			signatures := make(chan string, 100)
			s.handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				conn, _, _ := http.NewResponseController(w).Hijack()
				defer conn.Close()
				signatures <- r.Header.Get("X-Sign")
				_, _ = io.WriteString(conn, strings.ReplaceAll(answer, "ECHO", r.Header.Get("X-Access-Key")+r.Header.Get("X-Sign")))
			})
			s.start()
			s.wantDown("cannot connect")
			err := s.try(resting("hello"))
			s.stop()
			close(signatures)
			seen := fmt.Sprint(err, s.host.Reports(), s.host.Log())
			for signature := range signatures {
				if err == nil || strings.Contains(seen, signature) || strings.Contains(seen, emulator.AK) {
					t.Fatalf("after %q: %s", answer, seen)
				}
			}
		})
	}
}

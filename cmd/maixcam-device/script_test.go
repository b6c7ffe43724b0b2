package device

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"strings"
	"testing"
	"time"
)

// A call is the script's connection to a test that plays the gateway.
type call struct {
	net.Conn
	t      *testing.T
	frames *json.Decoder
}

type frame struct {
	Type, ID, Token string
	Age             float64
	Snapshot        []byte
	Data            struct {
		Label string `json:"class_name"`
		Score float64
	}
}

func listen(t *testing.T) (_ *net.TCPListener, port int) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	must(t, listener.SetDeadline(time.Now().Add(time.Minute)))
	return listener, listener.Addr().(*net.TCPAddr).Port
}

// welcome takes the script's next connection, and answers its hello with these terms.
func welcome(t *testing.T, listener net.Listener, terms string) call {
	t.Helper()
	conn, err := listener.Accept()
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	must(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	c := call{conn, t, json.NewDecoder(conn)}
	if hello := c.expect("hello"); hello.Token != token {
		t.Fatalf("got %+v", hello)
	}
	fmt.Fprintf(c, `{"type":"welcome",%s}`+"\n", terms)
	return c
}

func (c call) expect(kind string) (f frame) {
	c.t.Helper()
	if err := c.frames.Decode(&f); err != nil || f.Type != kind {
		c.t.Fatalf("got %+v, %v; want a frame of type %s", f, err, kind)
	}
	return f
}

func (c call) command(id, message string) {
	c.t.Helper()
	fmt.Fprintf(c, `{"type":"command","id":%q,"message":%q}`+"\n", id, message)
	if ack := c.expect("ack"); ack.ID != id {
		c.t.Fatalf("got %+v", ack)
	}
}

func TestAVisitIsSentOnceAndAgainUntilAcknowledged(t *testing.T) {
	t.Parallel()
	const terms = `"heartbeat_seconds":60,"min_score":0.5`
	listener, port := listen(t)
	camera := startScript(t, port, token)
	camera.see("shadow chair") // a mistake of one frame, and a label that is not wanted
	camera.film()
	camera.see("cat cat")
	camera.film() // while nothing answers the hello

	first := welcome(t, listener, terms)
	sent := first.expect("person_detected")
	if sent.Data.Label != "cat" || sent.Data.Score != 0.9 || string(sent.Snapshot) != "\xff\xd8\xffcat cat" {
		t.Errorf("got %+v", sent)
	}
	first.command("a", "hello")
	first.Close()

	second := welcome(t, listener, terms)
	if again := second.expect("person_detected"); again.ID != sent.ID || again.Age <= sent.Age {
		t.Errorf("got %+v after %+v", again, sent)
	}
	fmt.Fprintf(second, `{"type":"ack","id":%q}`+"\n", sent.ID)
	second.command("a", "a repeat")
	second.command("b", "你好")
	second.Close()

	third := welcome(t, listener, terms)
	camera.await("shows 你好")
	third.command("b", "a repeat") // fails if any detection came first
	if camera.count("shows hello") != 1 || camera.count("a repeat") != 0 {
		t.Error("the commands did not show once each")
	}
	must(t, os.Remove(camera.scene))
	must(t, camera.Wait())
}

func TestAGatewayThatFallsSilentIsCalledAgain(t *testing.T) {
	t.Parallel()
	listener, port := listen(t)
	camera := startScript(t, port, token)
	welcome(t, listener, `"heartbeat_seconds":0.3`).expect("heartbeat")
	camera.await("shows offline: the gateway does not answer")
	fmt.Fprintln(welcome(t, listener, `"heartbeat_seconds":60`), "junk")
	welcome(t, listener, `"heartbeat_seconds":60`).command("a", "back")
}

func TestALongOutageKeepsTheRareLabel(t *testing.T) {
	t.Parallel()
	s := newScript(t, "")
	s.Args = []string{"python3", "-B", "-c", `
from link import Link, Sighting
from settings import Settings
link = Link(Settings())
for label in ["person"] + 1000 * ["cat"]:
    link.send(Sighting(label, {}, None))
print(*(s.label for s in link._waiting.values()))`}
	must(t, s.Run())
	if got := strings.TrimSpace(s.printed.Log()); got != "person"+strings.Repeat(" cat", 31) {
		t.Errorf("got %q", got)
	}
}

func TestMistakesInTheSettingsAreNamed(t *testing.T) {
	t.Parallel()
	const valid = `"host":"127.0.0.1","device_id":"door","token":"` + token + `"`
	for settings, want := range map[string]string{
		"":                                     "line 1",
		"{" + valid + ",}":                     "line 1",
		`{"host":"127.0.0.1"}`:                 "device_id is missing",
		"{" + valid + `,"gateway":"x"}`:        "gateway is not one of",
		"{" + valid + `,"port":"18790"}`:       "port must be a whole number",
		"{" + valid + `,"host":"127.0.0.1:1"}`: "host must be an address alone",
		"\ufeff{" + valid + `,"labels":["Person"]}` + "\r\n": "the model has no ['Person']",
	} {
		s := newScript(t, settings)
		if err, said := s.Run(), s.printed.Log(); err == nil || !strings.Contains(said, want) || strings.Count(said, "\n") != 1 || strings.Contains(said, token) {
			t.Errorf("for %s, got %v and %q", settings, err, said)
		}
	}
}

package maixcam

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/channeltest"
	"github.com/clawgate/clawgate/channels/markup"
	emulator "github.com/clawgate/clawgate/internal/emulator/maixcam"
)

// recode gives a value as a Config, by way of JSON.
func recode(t testing.TB, value any) (cfg Config) {
	t.Helper()
	data, _ := json.Marshal(value)
	if err := json.Unmarshal(data, &cfg); err != nil {
		t.Fatal(err)
	}
	return cfg
}

func TestBadSettingsAreNamedByTheirKey(t *testing.T) {
	for _, settings := range []string{
		`"listen":"18790"`, `"listen":"camera:port"`, `"owner":"123"`, `"owner":"telegram:"`, `"owner":"telegram: 1"`, `"owner":"maixcam:door"`,
		`"tools":[""]`, `"min_score":60`, `"gone_seconds":-1`, `"still_there_seconds":1e300`, `"cooldown_seconds":-1`, `"events_per_hour":0`,
		`"devices":null`, `"devices":{"../door":"` + doorToken + `"}`, `"devices":{"Door":"` + doorToken + `"}`,
		`"devices":{"` + doorToken + `":"door"},"listen":"0.0.0.0:18790"`, `"devices":{"door":" "}`, `"devices":{"default":"` + doorToken + `"},"allow_anonymous":true`,
	} {
		cfg := twoCameras()
		if err := json.Unmarshal([]byte("{"+settings+"}"), &cfg); err != nil {
			t.Fatal(err)
		}
		err := cfg.Validate()
		if err == nil || !strings.HasPrefix(err.Error(), strings.Split(settings, `"`)[1]) || strings.Contains(err.Error(), doorToken) {
			t.Errorf("for %s, got %v", settings, err)
		}
	}
}

func TestSettingsNameTheDevicesAndTheirTools(t *testing.T) {
	cfg := twoCameras()
	if access := cfg.Access(); !slices.Equal(access.AllowFrom, []channels.ID{"door", "yard"}) || access.Admins != nil {
		t.Errorf("got %+v", access)
	}
	if access := (Config{AllowAnonymous: true}).Access(); !slices.Equal(access.AllowFrom, []channels.ID{"default"}) {
		t.Errorf("got %+v", access)
	}
	if !slices.Equal(cfg.Secrets(), []string{doorToken, yardToken}) || len(recode(t, cfg).ToolNames()) != 5 {
		t.Errorf("got %q and %q", cfg.Secrets(), cfg.ToolNames())
	}
	cfg.Tools = []string{}
	if tools := recode(t, cfg).ToolNames(); len(tools) > 0 {
		t.Errorf("an empty list became %q", tools)
	}
	if text := cfg.eventText("door", "News.", true); strings.Contains(text, "owner") {
		t.Errorf("without tools, the model is told %q", text)
	}
}

func TestABusyPortIsReportedAndThenServesTheDriversDevices(t *testing.T) {
	driver, err := emulator.NewDriver()
	if err != nil {
		t.Fatal(err)
	}
	defer driver.Close()
	cfg, host := recode(t, driver.Settings()), &channeltest.Host{}
	rival, err := net.Listen("tcp", cfg.Listen)
	if err != nil {
		t.Fatal(err)
	}
	channel, err := New(cfg, host.Env(t))
	if err != nil {
		t.Fatal(err)
	}
	host.Run(t, channel)
	channeltest.Until(t, "there is a report", func() bool { return len(host.Reports()) > 0 })
	if report := fmt.Sprint(host.Reports()[0]); !strings.Contains(report, cfg.Listen) || !strings.Contains(report, "channels.maixcam.listen") {
		t.Errorf("got %q", report)
	}
	for person := 1; person <= 301; person++ { // the last is a stranger
		driver.Direct(person).Say("say-1")
	}
	rival.Close()
	channeltest.Until(t, "all are connected", driver.Connected)
	driver.Direct(7).Say("say-2")
	driver.Redeliver()
	driver.Disconnect()
	channeltest.Until(t, "the reply is sent", func() bool {
		_, err := channel.Send(t.Context(), bus.Place{Chat: driver.UserID(7)}, channels.Part{Text: markup.Text{Plain: "hi"}, Key: "k", Queued: time.Now()})
		return err == nil
	})
	for person := 1; person <= 300; person++ {
		channeltest.Until(t, "all is acknowledged", func() bool { return driver.Device(person).Status().Unacknowledged == 0 })
	}
	if events, shown := len(host.Events()), driver.Direct(7).Messages(); events != 301 || len(shown) != 1 || !host.Up() || len(driver.Violations()) > 0 {
		t.Errorf("got %d events, messages %+v, reports %v and violations %q", events, shown, host.Reports(), driver.Violations())
	}
	end := driver.RefuseCredentials()
	channeltest.Until(t, "a device is refused", func() bool { return len(driver.Device(7).Status().Errors) > 0 })
	end()
	channeltest.Until(t, "all are connected again", driver.Connected)
}

// onLoopback connects the door camera over a real socket, and returns a function that
// sends detections which change nothing, as nearly all do, and waits for their acknowledgements.
func onLoopback(t testing.TB) (stream func(frames int)) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	host := &channeltest.Host{}
	channel, _ := New(twoCameras(), host.Env(t))
	channel.listen = func(string, string) (net.Listener, error) { return listener, nil }
	host.Run(t, channel)
	conn, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	lines, sent := bufio.NewScanner(conn), 0
	fmt.Fprint(conn, doorHello)
	lines.Scan()
	return func(frames int) {
		for range frames {
			sent++
			fmt.Fprintf(conn, `{"type":"person_detected","id":%d,"data":{"class_name":"person","score":0.87,"x":120,"y":60,"w":80,"h":180}}`, sent)
		}
		for range frames {
			if !lines.Scan() {
				t.Fatalf("the connection ended: %v\n%s", lines.Err(), host.Log())
			}
		}
	}
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the first only retires what pools hold
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// Fake time would not do here, as it holds on to the timers of an in-memory connection's deadlines.
func TestFiveMinutesOfFramesLeaveNoMemoryBehind(t *testing.T) {
	stream := onLoopback(t)
	stream(60)
	before := liveHeap()
	for range 5 * 60 {
		stream(60)
	}
	if grown := liveHeap() - before; grown > 64<<10 { // 4 bytes for each frame would be more
		t.Errorf("the heap grew by %d bytes", grown)
	}
}

func BenchmarkFrame(b *testing.B) {
	stream := onLoopback(b)
	b.ReportAllocs()
	for b.Loop() {
		stream(1)
	}
}

package xiaoyi

import (
	"fmt"
	"math"
	"net/http/httptest"
	"sync"
	"time"

	"github.com/clawgate/clawgate/internal/emulator/platform"
)

type driver struct {
	*Server
	web   *httptest.Server
	shown sync.Map // the platform.Message for each Text
}

// NewDriver returns a driver whose people all allow pushes. Each text frame and
// each push is one message. What its Traits deny panics.
func NewDriver() platform.Driver {
	server := new(Server)
	return &driver{Server: server, web: httptest.NewServer(server)}
}

func (d *driver) Settings() map[string]any {
	return object{"ak": AK, "sk": SK, "agent_id": AgentID, "api_id": APIID, "base_url": d.web.URL}
}

func (*driver) Name() string             { return "xiaoyi" }
func (*driver) WebhooksAt(string)        {}
func (d *driver) HangUp()                { platform.HangUp(d.web.Config) }
func (*driver) Lenient()                 {}
func (*driver) Traits() platform.Traits  { return platform.Traits{FilesIn: true} }
func (*driver) UserID(person int) string { return fmt.Sprint("session-", person) }
func (d *driver) Secrets() []string      { return append(d.Signatures(), AK, SK) }
func (d *driver) Connected() bool        { return d.Links() > 0 }
func (d *driver) Disconnect()            { d.Server.Disconnect(math.MaxInt) }

func (d *driver) Direct(person int) platform.Seat {
	session := d.Session(d.UserID(person))
	session.AllowPush()
	return seat{session, d}
}

func (d *driver) RefuseCredentials() (end func()) {
	d.Refuse(RefuseByStatus)
	d.Disconnect()
	return func() { d.Refuse(Accept) }
}

func (d *driver) Close() {
	d.web.Close()
	d.Disconnect()
}

const unsupported = "Xiaoyi lacks this, as the driver's Traits say"

func (*driver) Group(_, _, _ int) platform.Seat { panic(unsupported) }
func (*driver) Throttle(time.Duration)          { panic(unsupported) }
func (*driver) LoseAnswer()                     { panic(unsupported) }
func (*driver) Outage() func()                  { panic(unsupported) }

type seat struct {
	*Session
	driver *driver
}

func (s seat) ChatID() string            { return s.id }
func (seat) Chatter(string)              { panic(unsupported) }
func (seat) Press(platform.Message, int) { panic(unsupported) }

// Reply only sends the text, as Xiaoyi has no quotes.
func (s seat) Reply(_ platform.Message, text string) { s.Say(text) }

// Clear only empties the screen, unlike the session's.
func (s seat) Clear() { s.server.change(func() { s.texts = nil }) }

func (s seat) SendFile(name string, data []byte) {
	s.Send(s.driver.File(s.driver.web.URL, name, data))
}

func (s seat) Messages() (messages []platform.Message) {
	for _, text := range s.Texts() {
		shown, known := s.driver.shown.Load(text)
		if !known {
			m := platform.Message{ID: text.artifact, Changed: text.At}
			m.Text, m.Code = text.Shown()
			shown, _ = s.driver.shown.LoadOrStore(text, m)
		}
		messages = append(messages, shown.(platform.Message))
	}
	return messages
}

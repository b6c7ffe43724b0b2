package feishu

import (
	"cmp"
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"
	"google.golang.org/protobuf/encoding/protowire"
)

const (
	serviceID    = 33554678
	clientConfig = `{"ReconnectCount":-1,"ReconnectInterval":1,"ReconnectNonce":0,"PingInterval":90}`
)

type socket struct {
	conn *websocket.Conn
	gone chan struct{}

	mu      sync.Mutex
	waiting map[string]chan frame // for acknowledgements, by message_id
}

func (s *Server) endpoint(r request) (any, *refusal) {
	var given struct{ AppID, AppSecret string }
	if no := r.decode(&given); no != nil {
		return nil, no
	}
	if !s.knows(given.AppID, given.AppSecret) {
		return nil, &refusal{status: http.StatusOK, code: 1000040345, msg: "app_id or app_secret is invalid"}
	}
	ticket := s.newSecret("ticket")
	s.tickets[ticket] = true
	address := "ws" + strings.TrimPrefix(s.URL, "http") + "/ws/v2?device_id=7&service_id=" + strconv.Itoa(serviceID) + "&ticket=" + ticket
	return object{"URL": address, "ClientConfig": json.RawMessage(clientConfig)}, nil
}

// upgrade serves one long connection. [Server.Fail] refuses it under the name "connect".
func (s *Server) upgrade(w http.ResponseWriter, r *http.Request) {
	var no *refusal
	s.change(func() {
		ticket := r.URL.Query().Get("ticket")
		if no = s.fault(route{name: "connect"}, nil); !s.tickets[ticket] {
			no = &refusal{status: http.StatusForbidden, msg: "the ticket is used or unknown"}
		}
		delete(s.tickets, ticket)
	})
	if no != nil {
		w.Header().Set("Handshake-Status", strconv.Itoa(no.status))
		w.Header().Set("Handshake-Msg", no.msg)
		w.Header().Set("Handshake-Autherrcode", strconv.Itoa(no.code))
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	conn, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer conn.Close()
	this := &socket{conn: conn, gone: make(chan struct{}), waiting: map[string]chan frame{}}
	s.change(func() { s.sockets = append(s.sockets, this) })
	s.listen(this)
	close(this.gone)
	s.change(func() { s.sockets = slices.DeleteFunc(s.sockets, func(other *socket) bool { return other == this }) })
}

func (s *Server) listen(to *socket) {
	for {
		kind, data, err := to.conn.ReadMessage()
		if err != nil {
			return
		}
		f, ok := decodeFrame(data)
		switch {
		case !ok || kind != websocket.BinaryMessage || f.numbers[2] != serviceID:
			s.change(func() { s.violate("a frame is malformed, or for another service: %q", data) })
		case f.numbers[3] == 0 && f.headers["type"] == "ping":
			s.change(func() { s.calls = append(s.calls, Call{Name: "ping"}) })
			to.write(frame{numbers: [4]uint64{2: serviceID}, headers: map[string]string{"type": "pong"}, payload: []byte(clientConfig)})
		default:
			to.mu.Lock()
			waiting := to.waiting[f.headers["message_id"]]
			delete(to.waiting, f.headers["message_id"])
			to.mu.Unlock()
			if waiting == nil || f.numbers[3] != 1 || f.headers["biz_rt"] == "" {
				s.change(func() { s.violate("a frame acknowledges no event: %q", data) })
			} else {
				waiting <- f
			}
		}
	}
}

func (to *socket) write(f frame) {
	to.mu.Lock()
	defer to.mu.Unlock()
	_ = to.conn.WriteMessage(websocket.BinaryMessage, f.encode()) // a failure shows in the next read
}

// offerOnSocket gives an event to one of the app's connections, at random.
func (s *Server) offerOnSocket(d *delivery) (acknowledged func() bool) {
	var id string
	to := look(s, func() *socket {
		if id = s.newID("frame"); len(s.sockets) == 0 {
			return nil
		}
		return s.sockets[rand.IntN(len(s.sockets))]
	})
	if to == nil {
		return func() bool { return false }
	}
	answer, payload, late := make(chan frame, 1), s.envelope(d), time.After(ackDeadline)
	to.mu.Lock()
	to.waiting[id] = answer
	to.mu.Unlock()
	parts := slices.Collect(slices.Chunk(payload, cmp.Or(s.options.SplitAt, len(payload))))
	for seq, part := range slices.Backward(parts) { // nothing promises their order
		to.write(frame{numbers: [4]uint64{rand.Uint64(), rand.Uint64(), serviceID, 1}, payload: part, headers: map[string]string{
			"type": "event", "message_id": id, "trace_id": id, "sum": strconv.Itoa(len(parts)), "seq": strconv.Itoa(seq),
		}})
	}
	return func() bool {
		select {
		case f := <-answer:
			var ack struct {
				Code int
				Data []byte
			}
			if json.Unmarshal(f.payload, &ack) != nil || ack.Code != http.StatusOK {
				return false
			}
			s.checkResponse(d, ack.Data)
			return true
		case <-late:
		case <-to.gone:
		}
		return false
	}
}

// A frame is the protobuf message of the long connection.
type frame struct {
	numbers [4]uint64 // fields 1 to 4, all required: SeqID, LogID, service and method
	headers map[string]string
	payload []byte
}

func (f frame) encode() (b []byte) {
	field := func(b []byte, n protowire.Number, value string) []byte {
		return protowire.AppendString(protowire.AppendTag(b, n, protowire.BytesType), value)
	}
	for i, value := range f.numbers {
		b = protowire.AppendVarint(protowire.AppendTag(b, protowire.Number(i+1), protowire.VarintType), value)
	}
	for key, value := range f.headers {
		b = field(b, 5, string(field(field(nil, 1, key), 2, value)))
	}
	return field(field(field(field(b, 6, ""), 7, ""), 8, string(f.payload)), 9, "")
}

func decodeFrame(data []byte) (f frame, ok bool) {
	numbers, contents, ok := decodeFields(data)
	for i := range f.numbers {
		value, present := numbers[protowire.Number(i+1)]
		f.numbers[i], ok = value, ok && present
	}
	f.headers = map[string]string{}
	for _, header := range contents[5] {
		_, pair, valid := decodeFields(header)
		if !valid || len(pair[1]) != 1 || len(pair[2]) != 1 {
			return f, false
		}
		f.headers[string(pair[1][0])] = string(pair[2][0])
	}
	f.payload = slices.Concat(contents[8]...)
	return f, ok
}

func decodeFields(data []byte) (numbers map[protowire.Number]uint64, contents map[protowire.Number][][]byte, ok bool) {
	numbers, contents = map[protowire.Number]uint64{}, map[protowire.Number][][]byte{}
	for len(data) > 0 {
		number, kind, size := protowire.ConsumeField(data)
		if size < 0 {
			return nil, nil, false
		}
		if value := data[protowire.SizeTag(number):]; kind == protowire.VarintType {
			numbers[number], _ = protowire.ConsumeVarint(value)
		} else {
			content, _ := protowire.ConsumeBytes(value)
			contents[number] = append(contents[number], content)
		}
		data = data[size:]
	}
	return numbers, contents, true
}

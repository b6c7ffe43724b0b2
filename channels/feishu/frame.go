package feishu

import (
	"bytes"
	"errors"
	"maps"
	"slices"
	"strconv"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// The fields of the protobuf message Frame, from ws/pbbp2.pb.go in the SDK. The first four are required.
const (
	fieldSeqID   = 1
	fieldLogID   = 2
	fieldService = 3
	fieldMethod  = 4
	fieldHeader  = 5
	fieldPayload = 8

	fieldKey, fieldValue = 1, 2 // of a header
)

const (
	// The parts of a split event are forgotten this long after the latest.
	partsKept = 5 * time.Second
	maxParts  = 256
)

// A frame is one binary message of the long connection.
type frame struct {
	headers map[string]string
	payload []byte
	// envelope is all but the payload, as it came, since an acknowledgement echoes it.
	envelope []byte
}

func parseFrame(data []byte) (frame, error) {
	f := frame{headers: map[string]string{}}
	var badHeader error
	err := eachField(data, func(number protowire.Number, whole, content []byte) {
		switch number {
		case fieldPayload:
			f.payload = content
			return
		case fieldHeader:
			pair := map[protowire.Number]string{}
			badHeader = errors.Join(badHeader, eachField(content, func(n protowire.Number, _, text []byte) { pair[n] = string(text) }))
			f.headers[pair[fieldKey]] = pair[fieldValue]
		}
		f.envelope = append(f.envelope, whole...)
	})
	return f, errors.Join(err, badHeader)
}

// eachField visits the fields of a protobuf message. Only one that has a length has content.
func eachField(data []byte, visit func(number protowire.Number, whole, content []byte)) error {
	for len(data) > 0 {
		number, kind, size := protowire.ConsumeField(data)
		if size < 0 {
			return errors.New("a frame is not valid protobuf")
		}
		var content []byte
		if kind == protowire.BytesType {
			_, _, tag := protowire.ConsumeTag(data)
			content, _ = protowire.ConsumeBytes(data[tag:])
		}
		visit(number, data[:size], content)
		data = data[size:]
	}
	return nil
}

func appendBytes(b []byte, number protowire.Number, content []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(b, number, protowire.BytesType), content)
}

func appendHeader(b []byte, key, value string) []byte {
	return appendBytes(b, fieldHeader, appendBytes(appendBytes(nil, fieldKey, []byte(key)), fieldValue, []byte(value)))
}

func pingFrame(service int64) []byte {
	var b []byte
	for _, field := range [][2]int64{{fieldSeqID, 0}, {fieldLogID, 0}, {fieldService, service}, {fieldMethod, 0}} {
		b = protowire.AppendVarint(protowire.AppendTag(b, protowire.Number(field[0]), protowire.VarintType), uint64(field[1]))
	}
	return appendHeader(b, "type", "ping")
}

// answered returns the frame that acknowledges f.
func (f frame) answered(payload string, took time.Duration) []byte {
	return appendBytes(appendHeader(f.envelope, "biz_rt", strconv.FormatInt(took.Milliseconds(), 10)), fieldPayload, []byte(payload))
}

// A joiner holds the parts of split events, by their transport id.
type joiner map[string]*split

type split struct {
	parts  [][]byte
	latest time.Time
}

// join returns the whole payload that f completes, or nil.
func (j joiner) join(f frame) []byte {
	sum, _ := strconv.Atoi(f.headers["sum"]) // absent means whole
	if sum <= 1 {
		return f.payload
	}
	seq, err := strconv.Atoi(f.headers["seq"])
	if err != nil || seq < 0 || seq >= sum || sum > maxParts {
		return nil
	}
	maps.DeleteFunc(j, func(_ string, s *split) bool { return time.Since(s.latest) > partsKept })
	id := f.headers["message_id"]
	if j[id] == nil || len(j[id].parts) != sum {
		j[id] = &split{parts: make([][]byte, sum)}
	}
	s := j[id]
	s.parts[seq], s.latest = f.payload, time.Now()
	if slices.ContainsFunc(s.parts, func(part []byte) bool { return len(part) == 0 }) {
		return nil
	}
	delete(j, id)
	return bytes.Join(s.parts, nil)
}

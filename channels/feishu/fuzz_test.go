package feishu

import (
	"bytes"
	"maps"
	"testing"
	"time"
)

// The acknowledgement of any frame is that frame with our payload, and a part alone is never taken for the whole.
func FuzzFrames(f *testing.F) {
	part := appendHeader(appendHeader(appendHeader(pingFrame(7), "sum", "2"), "seq", "1"), "message_id", "m")
	f.Add(pingFrame(1))
	f.Add(appendBytes(part, fieldPayload, []byte(`{"a":`)))
	f.Fuzz(func(t *testing.T, data []byte) {
		got, err := parseFrame(data)
		if err != nil {
			return
		}
		answer, err := parseFrame(got.answered(`{"code":200}`, 3*time.Millisecond))
		if got.headers["biz_rt"] = "3"; err != nil || string(answer.payload) != `{"code":200}` || !maps.Equal(answer.headers, got.headers) {
			t.Fatalf("%+v is answered by %+v, %v", got, answer, err)
		}
		parts := joiner{}
		if whole := parts.join(got); whole != nil && (!bytes.Equal(whole, got.payload) || len(parts) > 0 || got.headers["sum"] == "2") {
			t.Fatalf("%+v is taken for %q", got, whole)
		}
	})
}

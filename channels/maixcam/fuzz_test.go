package maixcam

import (
	"errors"
	"io"
	"net"
	"regexp"
	"testing"
	"time"
)

// Whatever a device sends, it gets a few plain words into the prompt at most, or is told its fault.
func FuzzFrames(f *testing.F) {
	f.Add([]byte(`{"type":"hello","device_id":7,"token":"t","acks":true}` + "\n" + `{"type":"heartbeat"}`))
	f.Add([]byte(`{"type":"person_detected","id":"a-1","age":"2.5","data":{"class_name":"red fox","score":"0.9","x":1,"y":2,"w":3,"h":4}}{"type":"status","data":[]}`))
	plain := regexp.MustCompile(`^[\pL\p{Nd}_ -]{1,32}$`)
	f.Fuzz(func(t *testing.T, sent []byte) {
		device, socket := net.Pipe()
		c := newConnection(t.Context(), socket)
		go func() {
			defer device.Close()
			_, _ = device.Write(sent) // the gateway may hang up first
		}()
		for {
			frame, err := c.read(256, 0)
			if _, told := errors.AsType[fault](err); told || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
				return
			} else if err != nil {
				t.Fatalf("the device is not told of %v", err)
			}
			d, err := frame.detection()
			if age := time.Since(d.at); err == nil && (!plain.MatchString(d.Label) || len(d.id) > maxFrameIDLength || age < 0 || age > maxAge+time.Hour) {
				t.Fatalf("it gave %+v", d)
			}
		}
	})
}

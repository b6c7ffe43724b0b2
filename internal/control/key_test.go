package control

import (
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
)

func TestSocketAnswersOnlyThoseWhoCanReadTheKey(t *testing.T) {
	dir := t.TempDir()
	listener, err := Listen(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		_ = http.Serve(listener, Handler(nil, nil, func() (Status, error) { return Status{PID: 7}, nil }, nil, nil))
	}()
	key, err := os.ReadFile(keyPath(dir))
	if err != nil {
		t.Fatal(err)
	}
	dial := func() (conn net.Conn) {
		if err := atSocket(dir, func(path string) (err error) { conn, err = net.Dial("unix", path); return err }); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { conn.Close() })
		return conn
	}

	dial() // a silent caller holds up nobody
	for start, answered := range map[string]bool{"": false, strings.Repeat("A", len(key)): false, string(key[1:]): false, string(key): true} {
		conn := dial()
		if _, err := io.WriteString(conn, start+"GET /status HTTP/1.0\r\nHost: clawgate\r\n\r\n"); err != nil {
			t.Fatal(err)
		}
		if reply, _ := io.ReadAll(conn); (len(reply) > 0) != answered {
			t.Errorf("after %q it said %q", start, reply)
		}
	}
	if status, err := NewClient(dir).Status(t.Context()); err != nil || status.PID != 7 {
		t.Errorf("the client got %+v, %v", status, err)
	}
}

package control

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
)

// A connection starts with the key, a secret in a file beside the socket. Older
// kernels let a confined command connect to any socket, but not read that file.
const keyName = "control.key"

var errWrongKey = errors.New("the connection did not start with the control key")

func keyPath(dir string) string { return filepath.Join(folderIn(dir), keyName) }

// newKey replaces the key. It lasts no longer than the process, so it is not synced.
func newKey(dir string) ([]byte, error) {
	key := []byte(rand.Text())
	return key, os.WriteFile(keyPath(dir), key, 0o600)
}

// sendKey reads the key only now: the gateway wrote it before it listened.
func sendKey(dir string, conn net.Conn) error {
	key, err := os.ReadFile(keyPath(dir))
	if err == nil {
		_, err = conn.Write(key)
	}
	return err
}

// A keyedListener's connections yield nothing unless they start with the key.
type keyedListener struct {
	net.Listener
	key []byte
}

func (l *keyedListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	// The check waits for the first read, so a silent caller holds up no other.
	return &keyedConn{conn, sync.OnceValue(func() error {
		given := make([]byte, len(l.key))
		if _, err := io.ReadFull(conn, given); err != nil || subtle.ConstantTimeCompare(given, l.key) != 1 {
			conn.Close()
			return errWrongKey
		}
		return nil
	})}, nil
}

type keyedConn struct {
	net.Conn
	check func() error
}

func (c *keyedConn) Read(p []byte) (int, error) {
	if err := c.check(); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}

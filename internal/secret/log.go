package secret

import (
	"io"
	"sync"
)

// unlogged is the process's, as its logger is: that outlives each version of the settings.
var unlogged struct {
	sync.Mutex
	Masker
}

// KeepFromLog adds to the secrets that every [Log] masks.
func KeepFromLog(m Masker) {
	unlogged.Lock()
	defer unlogged.Unlock()
	unlogged.Masker = unlogged.With(m)
}

// A Log masks each write by itself, which suits a logger that writes whole records.
type Log struct{ To io.Writer }

func (l Log) Write(p []byte) (int, error) {
	unlogged.Lock()
	mask := unlogged.Masker
	unlogged.Unlock()
	_, err := io.WriteString(l.To, mask.Hide(string(p)))
	return len(p), err
}

package tools

import (
	"bytes"
	"io"
	"strings"

	"github.com/clawgate/clawgate/internal/secret"
)

// longestSecret is the size in bytes up to which a secret is recognised wherever
// it lies in a stream. A 4096-bit private key takes less than half of it.
const longestSecret = 8 << 10

// Masked returns r with secrets hidden, so that it can be cut anywhere. It reads
// ahead by a bounded amount, and yields all that it read before any error.
func (e Env) Masked(r io.Reader) io.Reader {
	return &maskedReader{source: r, mask: e.Mask}
}

type maskedReader struct {
	source io.Reader
	mask   secret.Masker
	raw    bytes.Buffer   // read, but not yet masked
	ready  strings.Reader // masked, but not yet handed on
	err    error          // what ended source
}

func (m *maskedReader) Read(p []byte) (int, error) {
	for m.ready.Len() == 0 {
		if m.err != nil {
			return 0, m.err
		}
		m.fill()
	}
	return m.ready.Read(p)
}

func (m *maskedReader) fill() {
	_, m.err = io.CopyN(&m.raw, m.source, 8*longestSecret)
	block := m.raw.String()
	end := len(block)
	if m.err == nil {
		end -= longestSecret
		for earliest := end - longestSecret; end > earliest && m.splitsSecret(block, end); {
			end--
		}
	}
	m.ready.Reset(m.mask.Hide(block[:end]))
	m.raw.Next(end)
}

func (m *maskedReader) splitsSecret(block string, at int) bool {
	from, to := at-longestSecret, at+longestSecret
	return m.mask.Hide(block[from:at])+m.mask.Hide(block[at:to]) != m.mask.Hide(block[from:to])
}

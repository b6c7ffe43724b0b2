package control

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"unicode"
)

// maxNodeName leaves room for a version in what PostgreSQL shows of a session.
const maxNodeName = 32

// NodeName returns what this machine's gateway is called among several: CLAWGATE_NODE, or else the host's name.
func NodeName() string {
	host, _ := os.Hostname() // then the name is "node"
	host, _, _ = strings.Cut(host, ".")
	name := strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return '-'
		}
		return r
	}, cmp.Or(os.Getenv("CLAWGATE_NODE"), host, "node"))
	return name[max(0, len(name)-maxNodeName):] // generated names differ at the end
}

// RunFolder returns where a data directory's sockets and locks are.
func RunFolder(dir string) string { return filepath.Join(dir, socketFolder) }

// NodeFolder returns a node's own folder in a shared data directory.
func NodeFolder(dir, name string) string { return filepath.Join(RunFolder(dir), name) }

// folderIn returns where the socket and its key are: in this node's own folder, if it has made one.
func folderIn(dir string) string {
	own := NodeFolder(dir, NodeName())
	if _, err := os.Stat(own); err == nil {
		return own
	}
	return RunFolder(dir)
}

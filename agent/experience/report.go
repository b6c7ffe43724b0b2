package experience

import (
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/clawgate/clawgate/store"
)

// maxReport is far above what a review writes, but people can edit the file.
const maxReport = 256 << 10

// A Report is what a review has written, as Markdown.
type Report struct {
	Text    string
	Written time.Time
}

// LatestReport returns that of a chat, or nil if there is none to read. roots is the folder that holds each agent's root.
func LatestReport(roots string, owner store.Agent, chat store.Chat) *Report {
	workspace, err := os.OpenRoot(filepath.Join(roots, owner.Root, chat.Folder))
	if err != nil {
		return nil
	}
	defer workspace.Close()
	name := filepath.Join(reportFolder(owner), latestReport)
	if !isReport(workspace, name) {
		return nil
	}
	file, err := workspace.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil
	}
	content, _ := io.ReadAll(io.LimitReader(file, maxReport)) // what could be read is shown
	return &Report{string(content), info.ModTime()}
}

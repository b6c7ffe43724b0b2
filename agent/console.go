package agent

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools/policy"
)

// Abilities are what an admin's next turn in a conversation would have.
type Abilities struct {
	// Model is the model's name, or empty if there is none.
	Model  string
	Vision bool
	Policy policy.Name
}

// AbilitiesIn returns those of a conversation, which need not be stored.
func (a *Agent) AbilitiesIn(c *store.Conversation) Abilities {
	abilities := Abilities{Policy: nameOf(a.policyOf(c, true))}
	if model := a.modelOf(c); model != nil {
		abilities.Model, abilities.Vision = model.Name(), model.Vision()
	}
	return abilities
}

// OpenUpload opens the copy that a turn has saved of one of its message's attachments.
func (a *Agent) OpenUpload(c *store.Conversation, task *store.Task, n int) (*os.File, error) {
	name, taken := "", map[string]bool{}
	for _, attachment := range task.Input.Attachments[:n+1] {
		name = fileName(attachment.Name, taken)
	}
	root, err := os.OpenRoot(filepath.Join(a.Roots, a.agentOf(c).Root, c.Chat.Folder))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	path := filepath.Join(filepath.FromSlash(uploadsOf(c.ID)), folderOf(task), name)
	if info, err := root.Stat(path); err != nil || !info.Mode().IsRegular() { // a command may have put anything there
		return nil, fs.ErrNotExist
	}
	return root.Open(path)
}

// folderOf names the folder of a task's attachments.
func folderOf(task *store.Task) string {
	return fmt.Sprint(task.CreatedAt.Time().Format(folderFormat), "-", task.ID)
}

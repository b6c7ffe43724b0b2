package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/policy"
)

func (t *turn) marks() store.Marks { return t.brief.Marks.After(t.Steps) }

func (t *turn) state() *tools.Turn {
	return &tools.Turn{
		Task: t.Task, Conversation: t.Conversation, Agent: t.owner,
		ByAdmin: t.ByAdmin(), Marks: t.marks(), Permit: t.permit,
	}
}

func (t *turn) chat() tools.Chat {
	return tools.Chat{Channel: t.Conversation.Chat.Channel, ID: t.Conversation.Chat.Address}
}

// workspace returns the folder of the turn's chat, which may not exist yet.
func (t *turn) workspace() string {
	if t.Task.Requester.Nameless() {
		return bus.Scratch(t.Spool, t.Conversation.Thread)
	}
	return filepath.Join(t.Roots, t.owner.Root, t.Conversation.Chat.Folder)
}

// movedTo returns the working directory, or nothing if that is the workspace.
func (t *turn) movedTo() string {
	if t.isChild() {
		return t.marks().WorkDir
	}
	return t.Conversation.WorkDir
}

func (t *turn) env() tools.Env {
	scope := tools.Scope{Workspace: t.workspace(), Spool: t.Spool, Turn: t.state(), Chat: t.chat(), Channels: t.Channels, OpenChats: t.OpenChats, Lock: t.LockFile}
	if owner := t.Owner(); owner.Chat != "" {
		scope.OpenChats = append(slices.Clip(scope.OpenChats), tools.Chat{Channel: owner.Channel, ID: owner.Chat})
	}
	if t.SkillFolders != nil {
		scope.Skills = t.SkillFolders(t.owner.Root)
	}
	// The operator may have made the chat's folder a link to another.
	if target, err := filepath.EvalSymlinks(scope.Workspace); err == nil {
		scope.Workspace = target
	}
	scope.WorkDir = cmp.Or(t.movedTo(), scope.Workspace)
	return tools.Env{Scope: scope, Mask: t.Mask}
}

// permit is [tools.Turn.Permit]. The manual policy has already asked about the call that needs the path.
func (t *turn) permit(path string, write bool) (string, error) {
	name, arguments := "read_file", map[string]string{"path": path}
	if write {
		name, arguments["content"] = "write_file", ""
	}
	encoded, _ := json.Marshal(arguments) // strings
	call, err := t.kit.all.Prepare(name, string(encoded), t.env().Scope)
	if err != nil {
		return "", err
	}
	choice := t.choice()
	if choice.Cautious = false; choice.Name == policy.Manual {
		choice.Name = policy.Workspace
	}
	if decision, _ := t.Policies.Decide(choice, call); decision.Action != policy.Allow { // a failure denies
		return "", fmt.Errorf("%s may not be used: %s", call.Paths[0].Path, decision.Rule)
	}
	return call.Paths[0].Path, nil
}

package xiaoyi

import (
	"strings"

	"github.com/google/uuid"

	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/markup"
	"github.com/clawgate/clawgate/channels/wire"
)

const (
	stateWorking   = "working"
	stateCompleted = "completed"
	stateCanceled  = "canceled"
	stateFailed    = "failed"

	// maxText is what one frame or push may hold. More is said to drop the socket.
	maxText = 4000
	// gap parts a text from the next one in its task, since the app joins them as they are.
	gap = "\n\n"
)

// An object is a JSON object on the wire.
type object = map[string]any

// signal returns a frame that belongs to no task.
func (c *Channel) signal(kind string) []byte {
	return []byte(wire.JSON(object{"msgType": kind, "agentId": c.config.AgentID}))
}

// response wraps a JSON-RPC result, which Xiaoyi takes only as a string in an envelope.
func (c *Channel) response(t task, result object) []byte {
	detail := wire.JSON(object{"jsonrpc": "2.0", "id": t.Request, "result": result})
	return []byte(wire.JSON(object{"msgType": "agent_response", "agentId": c.config.AgentID, "sessionId": t.Session, "taskId": t.ID, "msgDetail": detail}))
}

// status has no message, because the app would keep that on screen.
func (c *Channel) status(t task, state string) []byte {
	return c.response(t, object{"taskId": t.ID, "kind": "status-update", "final": false, "status": object{"state": state}})
}

func (c *Channel) update(t task, artifact object, final bool) []byte {
	return c.response(t, object{"taskId": t.ID, "kind": "artifact-update", "append": true, "lastChunk": true, "final": final, "artifact": artifact})
}

// ending closes a task. Without the status, the app goes on showing it as running.
func (c *Channel) ending(t task, state string) [][]byte {
	return [][]byte{c.status(t, state), c.update(t, artifact(uuid.NewString(), ""), true)}
}

func artifact(id, text string) object {
	return object{"artifactId": id, "parts": []object{{"kind": "text", "text": text}}}
}

// artifactID is the same for every attempt at a part. Xiaoyi drops a push whose id it has seen.
func artifactID(part channels.Part) string {
	return uuid.NewSHA1(uuid.NameSpaceOID, []byte(part.Key)).String()
}

func markdown(text markup.Text) string { return text.Markdown(markup.Dialect{Escape: escape}) }

func escape(plain string, startsLine bool) string {
	escaped := markup.Backslashed(plain, startsLine)
	if line, found := strings.CutSuffix(escaped, "\n"); found && (line != "" || !startsLine) {
		return line + "  \n" // or the next line would run on
	}
	return escaped
}

func fits(text markup.Text) bool {
	return markup.Units(markdown(text))+len(gap) <= maxText
}

package feishu

import (
	"strings"
	"testing"

	emulator "github.com/clawgate/clawgate/internal/emulator/feishu"
)

func TestVoiceNoteGoesBothWaysAndIsNotItsQuotersOwn(t *testing.T) {
	r := parallel(t).start()
	note := r.hear(r.ann, emulator.Draft{Kind: "audio", Content: `{"file_key":"$KEY","duration":2000}`, Data: []byte("OggS")})
	reply := r.hear(r.ann, replying(note.Key, emulator.Text("keep that")))
	equal(t, []bool{note.Message.Attachments[0].Voice, reply.Message.Attachments[0].Voice}, []bool{true, false})

	part := r.file("reply.ogg", "OggS\x00\x02 a page OggS\x00\x04\x00\x77\x01\x00\x00\x00\x00\x00") // 96,000 samples
	part.File.Voice = true
	r.send(annsChat, part)
	equal(t, strings.Contains(r.server.Calls("send")[0].Body, `"msg_type":"audio"`), true)
	equal(t, strings.Contains(r.server.Calls("file")[0].Body, "duration=2000&"), true)
}

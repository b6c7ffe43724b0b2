package discord

import (
	"encoding/json"
	"testing"
)

func TestOnlyAMessagesOwnRecordingIsAVoiceNote(t *testing.T) {
	const note = `"attachments":[{"id":"1","content_type":"audio/ogg","duration_secs":2,"waveform":"AAA="}]`
	for raw, want := range map[string]bool{
		`{"flags":8192,` + note + `}`:                             true,
		`{"referenced_message":{` + note + `}}`:                   false,
		`{"attachments":[{"id":"1","content_type":"audio/ogg"}]}`: false,
	} {
		var m message
		if err := json.Unmarshal([]byte(raw), &m); err != nil {
			t.Fatal(err)
		}
		if got := m.attachments()[0].Voice; got != want {
			t.Errorf("%s: voice is %v", raw, got)
		}
	}
}

package settings

import (
	"errors"
	"strings"

	"github.com/clawgate/clawgate/agent/voice"
	"github.com/clawgate/clawgate/console/web"
	"github.com/clawgate/clawgate/internal/locale"
)

func voiceForm() form {
	return form{key: []string{"voice"}, fields: []field{
		{name: "base_url", label: locale.Phrase("Address"), hint: locale.Phrase("Clawgate's own sidecar, or any server with OpenAI's audio routes."), usual: "http://127.0.0.1:18793/v1", traits: recipient | required},
		keyField(),
		{name: "transcription_model", label: locale.Phrase("Model that listens"), usual: "whisper-1"},
		{name: "speech_model", label: locale.Phrase("Model that speaks"), usual: "tts-1"},
		{name: "voice", label: locale.Phrase("Its voice"), usual: "alloy"},
		proxyField(),
	}}
}

func editVoice(v visit) error {
	return v.Page(v.Say("Voice"), "voice", map[string]any{"On": v.at("voice") != nil, "Sheet": v.sheet(voiceForm())})
}

func saveVoice(v visit) error { return v.save(voiceForm(), "/voice") }

func testVoice(v visit) error {
	changes, err := v.changes(voiceForm())
	if err != nil {
		return err
	}
	client, err := v.gateway.TryVoice(changes)
	if err != nil {
		return v.blame(voiceForm(), err)
	}
	return voiceState(v.Request, client)
}

func voiceState(r *web.Request, client *voice.Client) error {
	if client == nil {
		return r.Fragment("finding", finding{Problem: errors.New(r.Say("Not set up"))})
	}
	status, err := client.Status(r.Context())
	result := finding{Problem: err}
	var ready []string
	for _, m := range []struct {
		does string
		voice.Model
	}{{r.Say("Model that listens"), status.Transcription}, {r.Say("Model that speaks"), status.Speech}} {
		if m.Problem != "" {
			result.Warnings = append(result.Warnings, m.does+": "+m.Problem)
		} else {
			ready = append(ready, m.does+": "+m.Model.Model)
		}
	}
	result.Summary = strings.Join(ready, " · ")
	return r.Fragment("finding", result)
}

func deleteVoice(v visit) error {
	return v.remove(voiceForm().key, v.Say("Turn voice off and forget its settings?"), "/voice")
}

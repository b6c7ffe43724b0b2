package api

import (
	"bytes"
	"cmp"
	"context"
	"mime"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/clawgate/clawgate/agent/voice"
)

const noVoice = "voice is not set up: the operator can name a speech server under voice in config.json"

// audioFormats gives the extension, by which speech servers tell a format, for each subtype of audio.
var audioFormats = map[string]string{
	"wav": "wav", "x-wav": "wav", "wave": "wav", "vnd.wave": "wav", "ogg": "ogg", "mpeg": "mp3", "mp3": "mp3",
	"flac": "flac", "x-flac": "flac", "mp4": "m4a", "m4a": "m4a", "x-m4a": "m4a", "webm": "webm",
}

type readiness struct {
	Ready   bool   `json:"ready"`
	Model   string `json:"model,omitempty"`
	Problem string `json:"problem,omitempty"`
}

func (c *call) voiceStatus() error {
	var status voice.Status
	problem := noVoice
	if client := c.Voice(); client != nil {
		var err error
		if status, err = client.Status(c.ctx); err != nil {
			problem = err.Error()
		} else {
			problem = ""
		}
	}
	of := func(m voice.Model) readiness {
		why := cmp.Or(problem, m.Problem)
		return readiness{why == "", m.Model, why}
	}
	return c.send(http.StatusOK, map[string]readiness{"server": of(voice.Model{}), "transcription": of(status.Transcription), "speech": of(status.Speech)})
}

// withVoice runs a call to the speech server, and says what its failure means for the caller.
func (c *call) withVoice(use func(*voice.Client) error) error {
	client := c.Voice()
	if client == nil {
		return refuse(http.StatusServiceUnavailable, "voice_unavailable", "%s", noVoice)
	}
	switch err := use(client); {
	case err == nil:
		return nil
	case c.ctx.Err() != nil:
		return context.Cause(c.ctx)
	case voice.BadInput(err):
		return invalid("", "The speech server cannot use that: %v", err)
	default:
		return refuse(http.StatusBadGateway, "voice_unavailable", "The speech server failed: %v", err)
	}
}

func (c *call) listVoices() error {
	var status voice.Status
	err := c.withVoice(func(client *voice.Client) (err error) {
		status, err = client.Status(c.ctx)
		return err
	})
	if err != nil {
		return err
	}
	return c.send(http.StatusOK, map[string]any{"voices": []string{status.Voice}, "default": status.Voice})
}

func (c *call) transcribe() error {
	mediaType, _, _ := mime.ParseMediaType(c.r.Header.Get("Content-Type")) // one that is wrong is in no list
	subtype, isAudio := strings.CutPrefix(mediaType, "audio/")
	if !isAudio || audioFormats[subtype] == "" {
		return refuse(http.StatusUnsupportedMediaType, "unsupported_audio", "Send the audio as the body, with a Content-Type of audio/wav, ogg, mpeg, flac, mp4 or webm.")
	}
	audio, err := c.body(voice.MaxAudio)
	if err != nil {
		return err
	}
	if len(audio) == 0 {
		return invalid("", "The body holds no audio.")
	}
	c.releaseBody() // listening can take minutes
	var heard voice.Transcript
	err = c.withVoice(func(client *voice.Client) (err error) {
		heard, err = client.Transcribe(c.ctx, bytes.NewReader(audio), audioFormats[subtype])
		return err
	})
	if err != nil {
		return err
	}
	return c.send(http.StatusOK, heard)
}

func (c *call) speak() error {
	var request struct {
		Text  string `json:"text"`
		Voice string `json:"voice"`
	}
	if _, err := c.decode(&request); err != nil {
		return err
	}
	if strings.TrimSpace(request.Text) == "" || utf8.RuneCountInString(request.Text) > voice.MaxInput {
		return invalid("text", "text must hold words, in at most %d characters.", voice.MaxInput)
	}
	if len(request.Voice) > maxName {
		return invalid("voice", "voice may have %d bytes.", maxName)
	}
	c.releaseBody()
	var audio []byte
	err := c.withVoice(func(client *voice.Client) (err error) {
		audio, err = client.Speak(c.ctx, request.Text, request.Voice, voice.WAV)
		return err
	})
	if err != nil {
		return err
	}
	return c.sendBytes("audio/wav", bytes.NewReader(audio))
}

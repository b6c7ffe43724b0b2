package agent

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/agent/voice"
	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/atomicfile"
	"github.com/clawgate/clawgate/store"
)

var errNoVoice = errors.New("voice is not set up")

// unheard is what a step could not get from voice notes.
type unheard struct {
	notice string
	// blanks counts the messages that held nothing else.
	blanks int
}

// listen moves a message's voice note, if it has one, from its attachments into its text. It returns notes for the model.
func (t *turn) listen(ctx context.Context, m *store.Message, folder string) []string {
	i := slices.IndexFunc(m.Attachments, func(a store.Attachment) bool { return a.Voice })
	if i < 0 {
		return nil
	}
	note := m.Attachments[i]
	m.Attachments = slices.Delete(slices.Clone(m.Attachments), i, i+1)
	relative := filepath.Join(t.uploads(), folder+"-voice.ogg") // beside the folder, in which any name may be taken
	words, err := t.transcribe(ctx, note, relative)
	switch {
	case err != nil:
		t.log.Warn("a voice note was not transcribed", "task", t.Task.ID, "error", err)
		t.unheard.notice = t.say("Voice is unavailable, so I could not listen to that. Please type it.")
	case words == "":
		t.unheard.notice = t.say("I could not make out any words in that voice note.")
	default:
		m.Text = strings.TrimSpace(m.Text + "\n" + words)
		return []string{fmt.Sprintf("[Transcribed from a voice note: %s]", filepath.Join(t.workspace(), relative))}
	}
	if m.Text == "" { // any other file is one that it quotes
		t.unheard.blanks++
	}
	return []string{"[A voice note could not be transcribed. The sender has been told.]"}
}

func (t *turn) transcribe(ctx context.Context, note store.Attachment, relative string) (string, error) {
	if _, err := t.download(ctx, note, relative); err != nil {
		return "", err
	}
	if t.Voice == nil {
		return "", errNoVoice
	}
	audio, err := os.OpenInRoot(t.workspace(), relative)
	if err != nil {
		return "", err
	}
	defer audio.Close()
	heard, err := t.Voice.Transcribe(ctx, audio, "ogg")
	return heard.Text, err
}

// addVoice completes a step's change: it tells of a note that was not heard, and has an answer read out.
func (t *turn) addVoice(change *bus.Change) {
	if missed := t.unheard; missed.notice != "" && len(change.Steps) > 0 {
		t.unheard = unheard{}
		notice := bus.Outbound{Kind: store.OutboundNotice, Text: missed.notice}
		if p := t.Pause; p != nil && missed.blanks > 0 { // that was no answer, so the question stands
			*change = bus.Change{Pause: &store.Pause{Kind: p.Kind, Prompt: p.Prompt, Options: p.Options}}
		} else if change.End == store.TaskFailed && len(change.Send) == 0 {
			notice.Kind = store.OutboundFailure
		}
		change.Send = slices.Insert(change.Send, 0, notice)
	}
	if t.Voice != nil && t.Conversation.Chat.Spoken && !t.isChild() {
		for _, o := range change.Send {
			if o.Kind == store.OutboundReply {
				change.Background = append(change.Background, store.Task{Kind: store.TaskSpeech, Input: store.Message{ID: t.Task.Input.ID, Text: o.Text}})
			}
		}
	}
}

// speak is the work of a [store.TaskSpeech]. The chat has the text, so a failure is only logged.
func (t *turn) speak(ctx context.Context) error {
	if t.Voice == nil || !t.Conversation.Chat.Spoken { // no longer
		return t.Commit(bus.Change{End: store.TaskCancelled})
	}
	file, err := t.record(ctx, t.PlainText(t.Task.Input.Text))
	switch {
	case err == nil:
		return t.Commit(bus.Change{End: store.TaskCompleted, Send: []bus.Outbound{{Kind: store.OutboundFile, File: file}}})
	case ctx.Err() != nil:
		return ctx.Err()
	}
	t.log.Warn("a reply was not spoken", "task", t.Task.ID, "error", err)
	return t.Commit(bus.Change{End: store.TaskFailed})
}

// record leaves speech in the spool, which the bus sweeps of files that nothing refers to.
func (t *turn) record(ctx context.Context, words string) (*bus.File, error) {
	audio, err := t.Voice.Speak(ctx, words, "", voice.Opus)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(t.Spool, rand.Text())
	return &bus.File{Name: "reply.ogg", Path: path, Size: int64(len(audio)), Voice: true}, atomicfile.Write(path, audio)
}

func (a *Agent) changeSpoken(call *bus.Invocation) (_ string, err error) {
	choice := strings.ToLower(call.Args)
	if a.Voice == nil && choice != "off" {
		return a.say("Voice is unavailable: the operator has not set it up."), nil
	}
	if choice == "on" || choice == "off" {
		call.Conversation.Chat.Spoken = choice == "on"
		err = call.Tx().SetSpoken(call.Conversation.ChatID, choice == "on")
	}
	if call.Conversation.Chat.Spoken {
		return a.say("Replies here are also spoken. `/voice off` ends that."), err
	}
	return a.say("Replies here are text only. With `/voice on` they are also spoken."), err
}

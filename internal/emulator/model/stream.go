package model

import (
	"cmp"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/internal/emulator/must"
)

const chunkKind = "chat.completion.chunk"

func (r *response) stream() {
	r.w.Header().Set("Content-Type", "text/event-stream")
	r.write(strings.Repeat(": keep-alive\n\n", r.reply.KeepAlives))
	r.delta(object{"role": "assistant", "content": nil})
	thoughts := r.pieces(r.reply.Reasoning)
	for i, piece := range thoughts {
		r.delta(r.thought(piece, i == len(thoughts)-1))
	}
	for _, piece := range r.pieces(r.text()) {
		r.delta(object{"content": r.content(piece)})
	}
	r.pause()
	for i := range r.reply.Calls {
		r.streamCall(i)
	}
	if r.reply.Fault != 0 {
		r.failStream()
		return
	}
	r.event(r.envelope(chunkKind, object{"index": 0, "delta": object{}, "finish_reason": r.finish()}))
	if r.req.wantsUsage && !r.reply.Style.has(NoUsage) {
		last := r.envelope(chunkKind)
		last["usage"] = r.usage(r.outputTokens())
		r.event(last)
	}
	if !r.reply.Style.has(NoDone) {
		r.write("data: [DONE]\n\n")
	}
	if r.reply.Style.has(Linger) {
		<-r.ctx.Done()
	}
}

func (r *response) pause() {
	left := r.reply.Pause
	for ; r.reply.Ping > 0 && left > r.reply.Ping && r.ctx.Err() == nil; left -= r.reply.Ping {
		r.wait(r.reply.Ping)
		r.write(": keep-alive\n\n")
	}
	r.wait(left)
}

func (r *response) streamCall(i int) {
	style, arguments := r.reply.Style, r.reply.Calls[i].Arguments
	send := func(call object) {
		switch {
		case style.has(ZeroIndex):
			call["index"] = 0
		case !style.has(NoIndex):
			call["index"] = i
		}
		r.delta(object{"tool_calls": []object{call}})
	}
	if style.has(WholeCalls | ObjectArguments) {
		send(r.call(i, arguments))
		return
	}
	opening := r.call(i, "")
	signed := opening["extra_content"]
	delete(opening, "extra_content")
	send(opening)
	for _, piece := range r.pieces(arguments) {
		if style.has(BlankFields) {
			send(object{"id": "", "function": object{"name": "", "arguments": piece}})
		} else {
			send(object{"function": object{"arguments": piece}})
		}
	}
	if signed != nil {
		send(object{"extra_content": signed})
	}
}

func (r *response) failStream() {
	detail := object{"message": r.reply.Error}
	switch r.reply.Fault {
	case ErrorData:
		r.write(": keep-alive\n\n")
		r.event(object{"error": detail})
	case ErrorChunk:
		chunk := r.envelope(chunkKind, object{"index": 0, "delta": object{"content": ""}, "finish_reason": "error"})
		detail["code"] = 502
		chunk["error"] = detail
		r.event(chunk)
	case ErrorEvent:
		r.write("event: error\n")
		r.event(object{"error": detail, "message": r.reply.Error})
	default:
		r.fail(func(more string) { r.delta(object{"content": more}) })
	}
}

func (r *response) pieces(s string) []string {
	var pieces []string
	for piece := range slices.Chunk([]rune(s), cmp.Or(r.reply.ChunkSize, 16)) {
		pieces = append(pieces, string(piece))
	}
	return pieces
}

func (r *response) delta(delta object) {
	if r.chunks > 0 {
		r.wait(r.reply.Pace)
	}
	r.chunks++
	chunk := r.envelope(chunkKind, object{"index": 0, "delta": delta, "finish_reason": nil})
	if r.reply.Style.has(RunningUsage) {
		chunk["usage"] = r.usage(r.chunks)
	}
	r.event(chunk)
}

func (r *response) event(data object) { r.write("data: " + must.JSON(data) + "\n\n") }

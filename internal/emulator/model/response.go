package model

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/clawgate/clawgate/internal/emulator/must"
)

// A response writes one Reply to one client.
type response struct {
	w      http.ResponseWriter
	ctx    context.Context
	req    Request
	reply  Reply
	signed bool
	chunks int // sent so far
}

func (r *response) send() {
	if r.reply.Hold != nil {
		select {
		case <-r.reply.Hold:
		case <-r.ctx.Done():
		}
	}
	r.wait(r.reply.After)
	for name, value := range r.reply.Header {
		r.w.Header().Set(name, value)
	}
	if r.reply.RetryAfter != 0 {
		r.w.Header().Set("Retry-After-Ms", strconv.FormatInt(r.reply.RetryAfter.Milliseconds(), 10))
	}
	streaming := r.req.Stream && !r.reply.Style.has(NoStreaming)
	switch {
	case r.ctx.Err() != nil:
	case r.reply.Status >= http.StatusMultipleChoices:
		writeError(r.w, r.reply)
	case r.reply.Body != "":
		r.write(r.reply.Body)
	case r.reply.Fault == Garbage:
		r.w.Header().Set("Content-Type", "text/event-stream")
		r.write("\x00\xfe\xffnoise\n\ndata: {not json\n\n")
	case r.req.Responses && streaming:
		r.streamItems()
	case streaming:
		r.stream()
	case r.reply.Fault >= ErrorData:
		writeError(r.w, Reply{Status: http.StatusBadRequest, Error: r.reply.Error})
	case r.req.Responses:
		r.whole(r.responseObject(r.items()))
	default:
		r.whole(r.completion())
	}
}

func writeError(w http.ResponseWriter, reply Reply) {
	message := cmp.Or(reply.Error, http.StatusText(reply.Status))
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(reply.Status)
	_, _ = io.WriteString(w, cmp.Or(reply.Body, must.JSON(object{"error": object{"message": message, "type": "error", "param": nil, "code": nil}})))
}

func (r *response) completion() object {
	message := r.thought(r.reply.Reasoning, true)
	message["role"], message["content"] = "assistant", r.content(r.text())
	var calls []object
	for i, call := range r.reply.Calls {
		calls = append(calls, r.call(i, call.Arguments))
	}
	if calls != nil {
		message["tool_calls"] = calls
	}
	completion := r.envelope("chat.completion", object{"index": 0, "message": message, "finish_reason": r.finish()})
	if !r.reply.Style.has(NoUsage) {
		completion["usage"] = r.usage(r.outputTokens())
	}
	return completion
}

func (r *response) whole(document object) {
	body := must.JSON(document)
	r.w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(r.w, strings.Repeat("\n", r.reply.KeepAlives))
	if r.reply.Fault == 0 {
		_, _ = io.WriteString(r.w, body)
		return
	}
	r.write(body[:len(body)/2])
	r.fail(func(more string) { r.write(more) })
}

// fail ends a response in one of the ways that streams and plain bodies share.
func (r *response) fail(write func(text string)) {
	switch r.reply.Fault {
	case Endless:
		for more := strings.Repeat("and on ", 128); r.ctx.Err() == nil; {
			write(more)
		}
	case Stall:
		<-r.ctx.Done()
	case Drop:
		panic(http.ErrAbortHandler)
	}
}

func (r *response) envelope(kind string, choices ...object) object {
	return object{"id": "chatcmpl-emulated", "object": kind, "created": 1, "model": r.req.Model, "choices": append([]object{}, choices...)}
}

func (r *response) text() string {
	if r.reply.Style.has(InlineThinking) {
		return "<think>" + r.reply.Reasoning + "</think>\n\n" + r.reply.Text
	}
	return r.reply.Text
}

func (r *response) content(text string) any {
	switch {
	case text == "":
		return nil
	case r.reply.Style.has(ContentParts):
		return []object{{"type": "text", "text": text}}
	}
	return text
}

// thought returns the fields that carry a piece of reasoning.
func (r *response) thought(piece string, last bool) object {
	switch style := r.reply.Style; {
	case piece == "" || style.has(InlineThinking):
		return object{}
	case style.has(ReasoningDetails):
		detail := object{"type": "reasoning.text", "index": 0, "text": piece}
		if last {
			detail["signature"] = signature("reasoning")
		}
		return object{"reasoning": piece, "reasoning_details": []object{detail}}
	case style.has(ReasoningField):
		return object{"reasoning": piece}
	}
	return object{"reasoning_content": piece}
}

// call returns the opening of the i-th call, with the given arguments.
func (r *response) call(i int, arguments string) object {
	call, style := r.reply.Calls[i], r.reply.Style
	function := object{"name": call.Name, "arguments": arguments}
	if style.has(ObjectArguments) {
		function["arguments"] = json.RawMessage(arguments)
	}
	wire := object{"id": call.ID, "type": "function", "function": function}
	switch {
	case style.has(NoIDs):
		wire["id"] = ""
	case style.has(SameID):
		wire["id"] = r.reply.Calls[0].ID
	}
	if r.signed && i == 0 {
		wire["extra_content"] = object{"google": object{"thought_signature": signature(call.ID)}}
	}
	return wire
}

func (r *response) finish() string {
	if len(r.reply.Calls) > 0 && !r.reply.Style.has(StopAfterCalls) {
		return cmp.Or(r.reply.Finish, "tool_calls")
	}
	return cmp.Or(r.reply.Finish, "stop")
}

func (r *response) outputTokens() int {
	size := len(r.reply.Text) + len(r.reply.Reasoning)
	for _, call := range r.reply.Calls {
		size += len(call.Name) + len(call.Arguments)
	}
	return size/4 + 1
}

func (r *response) usage(output int) object {
	input := r.req.Tokens()
	return object{
		"prompt_tokens": input, "completion_tokens": output, "total_tokens": input + output,
		"prompt_tokens_details": object{"cached_tokens": r.reply.Cached},
	}
}

// write sends s at once. A failure shows as the end of r.ctx.
func (r *response) write(s string) {
	_, _ = io.WriteString(r.w, s)
	_ = http.NewResponseController(r.w).Flush()
}

func (r *response) wait(d time.Duration) {
	if d <= 0 {
		return
	}
	select {
	case <-time.After(d):
	case <-r.ctx.Done():
	}
}

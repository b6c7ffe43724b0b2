package model

import (
	"cmp"
	"maps"

	"github.com/clawgate/clawgate/internal/emulator/must"
)

// items returns the reply as the output of /responses.
func (r *response) items() []object {
	items, id, phase := []object{}, reasoningID("answer"), "final_answer"
	if len(r.reply.Calls) > 0 {
		id, phase = reasoningID(r.reply.Calls[0].ID), "commentary"
	}
	if r.req.sealsReasoning {
		summary := []object{}
		if r.reply.Reasoning != "" {
			summary = append(summary, object{"type": "summary_text", "text": r.reply.Reasoning})
		}
		items = append(items, object{"type": "reasoning", "id": id, "summary": summary, "encrypted_content": signature(id)})
	}
	if r.reply.Text != "" {
		items = append(items, object{
			"type": "message", "id": "msg_emulated", "role": "assistant", "status": "completed", "phase": phase,
			"content": []object{{"type": "output_text", "text": r.reply.Text, "annotations": []object{}}},
		})
	}
	for _, call := range r.reply.Calls {
		items = append(items, object{"type": "function_call", "id": "fc_" + call.ID, "status": "completed", "call_id": call.ID, "name": call.Name, "arguments": call.Arguments})
	}
	return items
}

// responseObject returns the response with its output, or in progress without any. It echoes the request's tools.
func (r *response) responseObject(output []object) object {
	body := object{
		"id": "resp_emulated", "object": "response", "created_at": 1, "model": r.req.Model, "tools": r.req.Tools,
		"status": "in_progress", "error": nil, "incomplete_details": nil, "output": []object{}, "usage": nil,
	}
	if output == nil {
		return body
	}
	body["status"], body["output"] = "completed", output
	if reason := map[string]string{"length": "max_output_tokens", "content_filter": "content_filter"}[r.reply.Finish]; reason != "" {
		body["status"], body["incomplete_details"] = "incomplete", object{"reason": reason}
	}
	input, used := r.req.Tokens(), r.outputTokens()
	body["usage"] = object{"input_tokens": input, "output_tokens": used, "total_tokens": input + used, "input_tokens_details": object{"cached_tokens": r.reply.Cached}}
	return body
}

// streamItems sends the events of /responses, which end without [DONE].
func (r *response) streamItems() {
	r.w.Header().Set("Content-Type", "text/event-stream")
	r.named("response.created", object{"response": r.responseObject(nil)})
	items := r.items()
	for i, item := range items {
		r.streamItem(i, item)
	}
	detail := object{"code": cmp.Or(r.reply.Code, "server_error"), "message": r.reply.Error}
	switch body := r.responseObject(items); r.reply.Fault {
	case 0:
		r.named("response."+body["status"].(string), object{"response": body})
	case ErrorChunk:
		body["status"], body["error"] = "failed", detail
		r.named("response.failed", object{"response": body})
	case ErrorData:
		r.named("error", object{"error": detail})
	case ErrorEvent:
		r.named("error", detail)
	default:
		r.fail(func(more string) { r.named("response.output_text.delta", object{"delta": more}) })
	}
}

func (r *response) streamItem(index int, item object) {
	opening, kind, words := maps.Clone(item), "", ""
	about := func(event object) object {
		event["output_index"], event["item_id"], event["content_index"], event["summary_index"] = index, item["id"], 0, 0
		return event
	}
	switch item["type"] {
	case "reasoning":
		opening["summary"], opening["encrypted_content"], kind, words = []object{}, nil, "reasoning_summary_text", r.reply.Reasoning
	case "message":
		opening["content"], opening["status"], kind, words = []object{}, "in_progress", "output_text", r.reply.Text
	default:
		r.pause()
		opening["arguments"], opening["status"], kind, words = "", "in_progress", "function_call_arguments", item["arguments"].(string)
	}
	r.named("response.output_item.added", object{"output_index": index, "item": opening})
	switch {
	case kind == "output_text":
		r.named("response.content_part.added", about(object{"part": object{"type": kind, "text": "", "annotations": []object{}}}))
	case kind == "reasoning_summary_text" && words != "":
		r.named("response.reasoning_summary_part.added", about(object{"part": object{"type": "summary_text", "text": ""}}))
	}
	for _, piece := range r.pieces(words) {
		r.wait(r.reply.Pace)
		r.named("response."+kind+".delta", about(object{"delta": piece}))
	}
	r.named("response.output_item.done", object{"output_index": index, "item": item})
}

func (r *response) named(kind string, event object) {
	event["type"], event["sequence_number"] = kind, r.chunks
	r.chunks++
	r.write("event: " + kind + "\ndata: " + must.JSON(event) + "\n\n")
}

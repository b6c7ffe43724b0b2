package xiaoyi

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
)

const (
	methodMessage = "message/stream"
	methodCancel  = "tasks/cancel"
	methodClear   = "clearContext"

	// maxIDs bounds a request's ids together, which go into keys and notes.
	maxIDs = 1024
)

// A request is a JSON-RPC call from Xiaoyi.
type request struct {
	ID      channels.ID `json:"id"`
	Method  string      `json:"method"`
	Action  string      `json:"action"` // stands for Method in some frames
	AgentID string      `json:"agentId"`
	// App changes whenever the app is opened. In a cancel or a clear it may be the session instead.
	App    string `json:"sessionId"`
	Params struct {
		Task string `json:"id"`
		// Session lasts until the person clears the context.
		Session string `json:"sessionId"`
		Message struct {
			Parts []part `json:"parts"`
		} `json:"message"`
	} `json:"params"`
	// Wrapped is the request itself, where it comes in an envelope.
	Wrapped string `json:"msgDetail"`

	link int
}

type part struct {
	Kind string `json:"kind"`
	Text string `json:"text"`
	File struct {
		Name      string `json:"name"`
		MediaType string `json:"mimeType"`
		URI       string `json:"uri"`
		Bytes     string `json:"bytes"`
	} `json:"file"`
	Data json.RawMessage `json:"data"`
}

// decode returns nil for a frame that asks nothing of this agent.
func (c *Channel) decode(frame []byte) *request {
	if len(frame) > maxFrame {
		c.log.Warn("skipped a Xiaoyi frame over 4 MiB")
		return nil
	}
	var r request
	err := json.Unmarshal(frame, &r)
	if err == nil && r.Method == "" && strings.HasPrefix(r.Wrapped, "{") {
		err = json.Unmarshal([]byte(r.Wrapped), &r)
	}
	if r.Method = cmp.Or(r.Method, r.Action); r.Method == "clear" {
		r.Method = methodClear
	}
	switch {
	case r.AgentID != "" && r.AgentID != c.config.AgentID:
	case r.Method != methodMessage && r.Method != methodCancel && r.Method != methodClear:
	case err != nil || r.session() == "" || r.Method == methodMessage && r.Params.Task == "",
		len(r.ID)+len(r.App)+len(r.Params.Task)+len(r.Params.Session) > maxIDs:
		c.log.Warn("skipped a Xiaoyi request that cannot be read", "method", r.Method) // the error can quote the person
	default:
		return &r
	}
	return nil
}

func (r *request) session() string { return cmp.Or(r.Params.Session, r.App) }

// message returns what the person sent. It has neither text nor files if the device spoke and not they.
func (r *request) message() bus.Message {
	m := bus.Message{ID: bus.MessageID(r.Params.Task)}
	var texts []string
	for _, p := range r.Params.Message.Parts {
		switch file := p.File; {
		case p.Kind == "text" && strings.TrimSpace(p.Text) != "":
			texts = append(texts, p.Text)
		case p.Kind == "file":
			m.Attachments = append(m.Attachments, bus.Attachment{Ref: cmp.Or(file.URI, inline+file.Bytes), Name: cmp.Or(file.Name, "file"), MediaType: file.MediaType})
		}
	}
	m.Text = strings.Join(texts, "\n")
	return m
}

// pushID returns the address for pushes, if the request brings it.
func (r *request) pushID() string {
	for _, p := range r.Params.Message.Parts {
		list := p.Data
		if !bytes.HasPrefix(list, []byte("[")) { // it is an object, or an array of them
			list = slices.Concat([]byte("["), list, []byte("]"))
		}
		var all []struct {
			Variables struct {
				System struct {
					PushID string `json:"push_id"`
				} `json:"systemVariables"`
			} `json:"variables"`
		}
		_ = json.Unmarshal(list, &all) // entries of other shapes stay empty
		for _, data := range all {
			if id := data.Variables.System.PushID; id != "" {
				return id
			}
		}
	}
	return ""
}

package llm

import "encoding/json"

// A detailList merges the streamed fragments of OpenRouter's reasoning_details
// into the blocks that it wants back.
type detailList []*detail

type detail struct {
	kind   string // type and index
	fields map[string]json.RawMessage
	prose  map[string][]byte // the fields that come in fragments
}

// add takes a fragment, which can continue the latest block only if it opens
// its chunk. It returns roughly how many more bytes are held.
func (l *detailList) add(fragment json.RawMessage, opensChunk bool) (size int) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(fragment, &fields) != nil || fields == nil {
		return 0
	}
	kind := string(fields["type"]) + string(fields["index"])
	if n := len(*l); n == 0 || !opensChunk || (*l)[n-1].kind != kind || (*l)[n-1].sealed() {
		*l = append(*l, &detail{kind: kind, fields: fields, prose: map[string][]byte{}})
		size = len(fragment) + 512
	}
	block := (*l)[len(*l)-1]
	for key, value := range fields {
		var text string
		if (key == "text" || key == "summary") && value[0] == '"' && json.Unmarshal(value, &text) == nil {
			block.prose[key] = append(block.prose[key], text...)
			size += len(text)
		} else if blank(block.fields[key]) {
			block.fields[key] = value
			size += len(key) + len(value)
		}
	}
	return size
}

// sealed reports whether the block has its signature or encrypted data, which come last.
func (d *detail) sealed() bool { return !blank(d.fields["signature"]) || !blank(d.fields["data"]) }

func blank(value json.RawMessage) bool {
	return value == nil || string(value) == "null" || string(value) == `""`
}

func (l detailList) finish() []json.RawMessage {
	blocks := make([]json.RawMessage, len(l))
	for i, block := range l {
		// Strings and parsed JSON always encode.
		for key, text := range block.prose {
			block.fields[key], _ = json.Marshal(string(text))
		}
		blocks[i], _ = json.Marshal(block.fields)
	}
	return blocks
}

package mcp

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/clawgate/clawgate/internal/atomicfile"
	"github.com/clawgate/clawgate/tools"
)

const (
	filesFolder = "mcp" // in the workspace
	maxFiles    = 50    // saved from one result
)

// A page puts what a server returned into text for the model, and what is not text into the workspace.
type page struct {
	env   tools.Env
	peer  *peer
	parts []string
	files int
}

func (p *peer) newPage(env tools.Env) *page { return &page{env: env, peer: p} }

func (p *page) String() string { return p.peer.mask.Hide(strings.Join(p.parts, "\n")) }

func (p *page) addf(format string, args ...any) {
	p.parts = append(p.parts, fmt.Sprintf(format, args...))
}

func (p *page) addResult(result *sdk.CallToolResult) {
	for _, content := range result.Content {
		p.add(content)
	}
	structured := result.StructuredContent
	if structured == nil || slices.ContainsFunc(p.parts, func(part string) bool { return repeats(part, structured) }) {
		return
	}
	p.addf("%s", encode(p.peer.cleanJSON(structured)))
	if mayBeRounded(structured) {
		p.addf("[Whole numbers of more than 15 digits in this JSON may have been rounded.]")
	}
}

// repeats reports whether text says what the structured content does. Python's
// servers wrap a plain value as {"result": value}.
func repeats(text string, structured any) bool {
	var parsed any = text
	_ = json.Unmarshal([]byte(text), &parsed) // other text stays as it is
	wrapped := func(value any) bool { return reflect.DeepEqual(structured, map[string]any{"result": value}) }
	return reflect.DeepEqual(structured, parsed) || wrapped(parsed) || wrapped(text)
}

// mayBeRounded looks for numbers that the SDK, which reads all as float64, cannot have kept.
func mayBeRounded(node any) bool {
	switch node := node.(type) {
	case float64:
		return math.Abs(node) >= 1<<53
	case []any:
		return slices.ContainsFunc(node, mayBeRounded)
	case map[string]any:
		for _, value := range node {
			if mayBeRounded(value) {
				return true
			}
		}
	}
	return false
}

func (p *page) add(content sdk.Content) {
	switch c := content.(type) {
	case *sdk.TextContent:
		p.parts = append(p.parts, c.Text)
	case *sdk.ImageContent:
		p.addFile("Image", c.MIMEType, "", c.Data)
	case *sdk.AudioContent:
		p.addFile("Audio", c.MIMEType, "", c.Data)
	case *sdk.ResourceLink:
		p.addf("[Resource link: %s]", line(c.URI, c.Name, c.MIMEType, c.Description))
	case *sdk.EmbeddedResource:
		p.addResource(c.Resource)
	default:
		p.addf("[A part of a kind that cannot be shown is left out.]")
	}
}

func (p *page) addResource(r *sdk.ResourceContents) {
	switch {
	case r == nil:
	case r.Blob != nil:
		p.addFile("Resource "+r.URI, r.MIMEType, r.URI, r.Blob)
	default:
		p.addf("[Resource %s]\n%s", r.URI, r.Text)
	}
}

// addFile names a file by its content, so that no result replaces another's.
// A failure is only noted, as the call itself has been carried out.
func (p *page) addFile(what, mediaType, uri string, data []byte) {
	what = fmt.Sprintf("%s (%s, %d bytes)", what, cmp.Or(mediaType, "unknown type"), len(data))
	if p.files++; p.files > maxFiles {
		p.addf("[%s is not saved, as a result may have only %d files.]", what, maxFiles)
		return
	}
	sum := sha256.Sum256(data)
	file := filepath.Join(p.env.Workspace, filesFolder, fmt.Sprintf("%s-%x.%s", p.peer.prefix, sum[:6], extension(mediaType, uri)))
	root, name, err := p.env.Open(file)
	if err == nil {
		defer root.Close()
		err = atomicfile.Replace(root, name, atomicfile.Public, bytes.NewReader(data))
	}
	if err != nil {
		p.addf("[%s could not be saved: %v]", what, err)
		return
	}
	p.addf("[%s is saved as %s]", what, file)
}

// extension does without the mime package, whose answers differ between machines.
func extension(mediaType, uri string) string {
	_, subtype, _ := strings.Cut(strings.ToLower(mediaType), "/")
	subtype, _, _ = strings.Cut(strings.TrimPrefix(subtype, "x-"), ";")
	subtype, _, _ = strings.Cut(strings.TrimSpace(subtype), "+")
	usual := map[string]string{"jpeg": "jpg", "mpeg": "mp3", "plain": "txt", "markdown": "md", "gzip": "gz"}[subtype]
	for _, candidate := range []string{strings.TrimPrefix(path.Ext(uri), "."), usual, subtype} {
		if candidate != "" && len(candidate) <= 5 && plain(candidate) == candidate {
			return candidate
		}
	}
	return "bin"
}

// line joins those facts that there are.
func line(facts ...string) string {
	return strings.Join(slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }), " | ")
}

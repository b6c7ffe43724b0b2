package mcp

import (
	"context"
	"fmt"
	"iter"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/clawgate/clawgate/internal/text"
)

const (
	maxEntries = 1000 // of a list of resources or prompts
	maxSummary = 200  // characters of a description in a list
)

func (p *peer) listResources(ctx context.Context, out *page) error {
	lines, err := request(ctx, p, func(ctx context.Context, s *session) ([]string, error) {
		if offers := s.InitializeResult().Capabilities; offers == nil || offers.Resources == nil {
			return nil, nil
		}
		lines, err := collect(s.Resources(ctx, nil), func(r *sdk.Resource) string { return line(r.URI, r.Name, r.MIMEType, p.brief(r.Description)) })
		if err != nil {
			return nil, err
		}
		templates, err := collect(s.ResourceTemplates(ctx, nil), func(r *sdk.ResourceTemplate) string {
			return line(r.URITemplate, "template", r.Name, p.brief(r.Description))
		})
		if answerIn(err) != nil { // many servers lack the method
			err = nil
		}
		return append(lines, templates...), err
	})
	out.parts = lines
	return err
}

func (p *peer) readResource(ctx context.Context, out *page, uri string) error {
	result, err := request(ctx, p, func(ctx context.Context, s *session) (*sdk.ReadResourceResult, error) {
		return s.ReadResource(ctx, &sdk.ReadResourceParams{URI: uri})
	})
	if err != nil {
		return err
	}
	for _, contents := range result.Contents {
		out.addResource(contents)
	}
	return nil
}

func (p *peer) listPrompts(ctx context.Context, out *page) (err error) {
	out.parts, err = request(ctx, p, func(ctx context.Context, s *session) ([]string, error) {
		if offers := s.InitializeResult().Capabilities; offers == nil || offers.Prompts == nil {
			return nil, nil
		}
		return collect(s.Prompts(ctx, nil), func(prompt *sdk.Prompt) string {
			names := make([]string, len(prompt.Arguments))
			for i, argument := range prompt.Arguments {
				if names[i] = argument.Name; !argument.Required {
					names[i] += "?"
				}
			}
			return line(prompt.Name+"("+strings.Join(names, ", ")+")", p.brief(prompt.Description))
		})
	})
	return err
}

func (p *peer) getPrompt(ctx context.Context, out *page, a arguments) error {
	given := a.PromptArguments
	if given == nil {
		given = a.Arguments
	}
	values := map[string]string{}
	for name, value := range given {
		var isText bool
		if values[name], isText = value.(string); !isText {
			values[name] = string(encode(value))
		}
	}
	result, err := request(ctx, p, func(ctx context.Context, s *session) (*sdk.GetPromptResult, error) {
		return s.GetPrompt(ctx, &sdk.GetPromptParams{Name: a.Prompt, Arguments: values})
	})
	if err != nil {
		return err
	}
	for _, message := range result.Messages {
		if message != nil {
			out.addf("[%s]", message.Role)
			out.add(message.Content)
		}
	}
	return nil
}

func (p *peer) brief(description string) string {
	return text.Excerpt(p.clean(description), maxSummary)
}

// collect returns a line for each entry on a list's pages.
func collect[T any](entries iter.Seq2[*T, error], show func(*T) string) (lines []string, _ error) {
	for entry, err := range entries {
		if err != nil {
			return nil, err
		}
		if len(lines) == maxEntries {
			return append(lines, fmt.Sprintf("[Only the first %d are listed.]", maxEntries)), nil
		}
		lines = append(lines, show(entry))
	}
	return lines, nil
}

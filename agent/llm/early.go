package llm

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/clawgate/clawgate/internal/secret"
)

var ErrContextOverflow = errors.New("the conversation is too long for the model")

type ToolSpec struct {
	Name, Description string
	Schema            json.RawMessage
}
type Toolset struct{}
type Client struct {
	name   string
	config Config
}

func NewToolset([]ToolSpec) *Toolset { return &Toolset{} }
func (t *Toolset) Tokens() int       { return 0 }
func New(name string, all map[string]Config, _ secret.Masker) (*Client, error) {
	return &Client{name, all[name]}, nil
}
func (c *Client) Name() string { return c.name }
func (c *Client) Vision() bool { return c.config.Vision }
func (c *Client) Budget() int  { return c.config.window() - c.config.outputCap() }
func (c *Client) Complete(context.Context, Request) (Reply, error) {
	return Reply{}, errors.New("not implemented")
}
func isNameChar(rune) bool { return true }

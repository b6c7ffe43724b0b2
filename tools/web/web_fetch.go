package web

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"

	"github.com/clawgate/clawgate/internal/httpclient"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/tools"
)

const (
	defaultChars = 50_000
	maxChars     = 500_000
	maxDownload  = 5 << 20 // bytes, after decompression
	maxRedirects = 10
	// maxFetches is how many pages are held and read at once. Further fetches wait.
	maxFetches = 8
)

//go:embed web_fetch.md
var fetchDescription string

type fetcher struct {
	guard *httpclient.Guard
	slots chan struct{}
}

func newFetcher(guard *httpclient.Guard) *fetcher {
	return &fetcher{guard, make(chan struct{}, maxFetches)}
}

func (f *fetcher) tool() *tools.Tool {
	return tools.New(tools.Tool{Name: "web_fetch", Description: fetchDescription, Reach: tools.Web, Replayable: true}, fetchArguments{}, f.run)
}

type fetchArguments struct {
	URL      string `json:"url"`
	MaxChars int    `json:"max_chars,omitempty" jsonschema:"default 50000"`
}

func (a *fetchArguments) Normalize() (err error) {
	if a.MaxChars < 0 {
		return errors.New("max_chars cannot be negative")
	}
	a.MaxChars = min(cmp.Or(a.MaxChars, defaultChars), maxChars)
	a.URL, err = Normalize(a.URL)
	return err
}

func (a *fetchArguments) Target() string { return a.URL }

func (f *fetcher) run(ctx context.Context, env tools.Env, a fetchArguments) (tools.Result, error) {
	select {
	case f.slots <- struct{}{}:
		defer func() { <-f.slots }()
	case <-ctx.Done():
		return tools.Result{}, ctx.Err()
	}
	d, err := f.download(ctx, a.URL)
	if err != nil {
		return tools.Result{}, err
	}
	content, err := d.text()
	if err == nil && d.isHTML {
		content, err = readApart(ctx, content, d.url)
	}
	if err != nil {
		return tools.Result{}, err
	}
	// The note comes first, where no later cut takes it away.
	content = env.Mask.Hide(content)
	switch shown := text.Head(content, a.MaxChars); {
	case shown != content && a.MaxChars < maxChars:
		content = fmt.Sprintf("[Truncated to the first %d characters. For more, raise max_chars, up to %d.]\n%s", a.MaxChars, maxChars, shown)
	case shown != content:
		content = fmt.Sprintf("[Truncated to the first %d characters, the most that can be read.]\n%s", maxChars, shown)
	case d.partial:
		content = fmt.Sprintf("[Truncated: only the first %d MiB were downloaded.]\n%s", maxDownload>>20, shown)
	}
	return tools.Result{Text: content}, nil
}

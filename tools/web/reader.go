package web

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/clawgate/clawgate/internal/self"
	"github.com/clawgate/clawgate/internal/text"
)

const (
	readTime   = 20 * time.Second
	readMemory = 256 << 20 // bytes
)

// Role is that of the copy of the program which turns one page into text. A few
// kilobytes of HTML can make a tree of gigabytes, and parsing cannot be
// interrupted, so it is kept out of the gateway.
var Role = self.Role{Name: "page-reader", Main: read}

// readApart returns the text of a page in UTF-8.
func readApart(ctx context.Context, page string, address *url.URL) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, readTime)
	defer cancel()
	cmd := Role.Command(ctx)
	cmd.Stdin = io.MultiReader(strings.NewReader(address.String()+"\n"), strings.NewReader(page))
	output, err := cmd.Output()
	if ctx.Err() != nil {
		return "", errors.New("the page is too complex to read in time")
	} else if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return "", errors.New(text.Excerpt(string(exit.Stderr), 300))
	} else if err != nil {
		return "", fmt.Errorf("the page could not be read: %w", err)
	}
	return string(output), nil
}

// read takes a line with the URL, and then the page, from standard input.
func read([]string) error {
	time.AfterFunc(2*readTime, func() { os.Exit(1) }) // in case the gateway has died
	return self.Within(readMemory, errors.New("the page is too complex to read"), func() error {
		input := bufio.NewReader(os.Stdin)
		line, _ := input.ReadString('\n') // a short line is no URL
		address, err := url.Parse(strings.TrimSpace(line))
		if err != nil {
			return err
		}
		content, err := pageText(input, address)
		if err == nil {
			_, err = os.Stdout.WriteString(content)
		}
		return err
	})
}

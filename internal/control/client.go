package control

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"
)

var (
	// ErrNotRunning means that no process serves the data directory.
	ErrNotRunning = errors.New("no gateway is running")
	// ErrCutOff means that the gateway stopped during an exchange. What it had accepted is not lost.
	ErrCutOff = errors.New("the gateway stopped before it had answered")
	// ErrTooLong means that a message is over [MaxMessage].
	ErrTooLong = fmt.Errorf("the message is over the limit of %d MiB: put it in a file, and name that", MaxMessage>>20)

	errStuck = errors.New("the process that holds the data directory does not answer: it may be suspended, as by Ctrl-Z")
)

const statusTimeout = 5 * time.Second

// A Client talks to the gateway of one data directory.
type Client struct{ http http.Client }

// NewClient returns a client. It connects for each call.
func NewClient(dir string) *Client {
	dial := func(ctx context.Context, _, _ string) (conn net.Conn, err error) {
		err = atSocket(dir, func(path string) (err error) {
			conn, err = new(net.Dialer).DialContext(ctx, "unix", path)
			return err
		})
		if err != nil {
			return nil, cmp.Or(ctx.Err(), ErrNotRunning)
		}
		if err := sendKey(dir, conn); err != nil {
			conn.Close()
			return nil, err
		}
		return conn, nil
	}
	return &Client{http.Client{Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}}}
}

// Status asks the gateway for its report.
func (c *Client) Status(ctx context.Context) (status Status, _ error) {
	ctx, cancel := context.WithTimeoutCause(ctx, statusTimeout, errStuck)
	defer cancel()
	body, err := c.call(ctx, http.MethodGet, "/status", nil)
	if err != nil {
		return status, err
	}
	defer body.Close()
	err = json.NewDecoder(body).Decode(&status)
	return status, err
}

// Say sends an input, and hands show each frame until the conversation is at rest.
func (c *Client) Say(ctx context.Context, in Input, show func(Frame)) error {
	if len(in.Text) > MaxMessage {
		return ErrTooLong
	}
	request, err := json.Marshal(in)
	if err != nil {
		return err
	}
	body, err := c.call(ctx, http.MethodPost, "/input", request)
	if err != nil {
		return err
	}
	defer body.Close()
	for frames := json.NewDecoder(body); ; {
		var frame Frame
		switch err := frames.Decode(&frame); {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			return ErrCutOff
		case frame.Done:
			return nil
		}
		show(frame)
	}
}

func (c *Client) call(ctx context.Context, method, path string, body []byte) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://clawgate"+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := c.http.Do(request)
	switch {
	case errors.Is(err, ErrNotRunning):
		return nil, ErrNotRunning
	case err != nil:
		return nil, cmp.Or(context.Cause(ctx), ErrCutOff)
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		reason, _ := io.ReadAll(response.Body)
		return nil, errors.New(strings.TrimSpace(string(reason)))
	}
	return response.Body, nil
}

package xiaoyi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/wire"
	"github.com/clawgate/clawgate/internal/text"
)

const (
	pushTimeout = 30 * time.Second
	// notificationLength is how many Chinese characters a phone's notification shows.
	notificationLength = 57
	// throttlePause is the least wait after a rate limit. The quotas are not known.
	throttlePause = 5 * time.Second
	codeThrottled = "99911113"
)

// unreachable keeps a message until the person next writes, and so opens a task for it.
func unreachable(err error) error {
	return &channels.SendError{Failure: channels.Unreachable, Err: err}
}

// push sends a part as a notification, which is the only way outside a task.
func (c *Channel) push(ctx context.Context, pushID string, part channels.Part) error {
	switch {
	case c.config.APIID == "":
		return unreachable(errors.New("no Xiaoyi task is open, and a push needs api_id"))
	case pushID == "":
		return unreachable(errors.New("no Xiaoyi task is open, and this session has sent no push id: switch on the agent's push_id system variable"))
	}
	ctx, cancel := context.WithTimeout(ctx, pushTimeout)
	defer cancel()
	body := wire.JSON(object{"jsonrpc": "2.0", "id": uuid.NewString(), "result": object{
		"id": uuid.NewString(), "apiId": c.config.APIID, "pushId": pushID, "pushText": text.Excerpt(part.Text.Plain, notificationLength-1),
		"kind": "task", "artifacts": []object{artifact(artifactID(part), markdown(part.Text))}, "status": object{"state": stateCompleted},
	}})
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, c.config.baseURL()+pushPath, strings.NewReader(body))
	if err != nil {
		return err
	}
	post.Header = c.credentials()
	post.Header.Set("Content-Type", "application/json")
	post.Header.Set("Accept", "application/json")
	post.Header.Set("X-Hag-Trace-Id", uuid.NewString())
	response, err := c.client.Do(post)
	if err != nil {
		return fmt.Errorf("push to Xiaoyi: %w", c.scrub(err, post.Header))
	}
	defer response.Body.Close()

	refusal := readRefusal(response.Body)
	if refusal == nil && response.StatusCode/100 == 2 {
		return nil
	}
	err = fmt.Errorf("HTTP %d", response.StatusCode)
	if refusal != nil {
		err = c.scrub(fmt.Errorf("%w, code %s: %s", err, refusal.Code, refusal.Message), post.Header)
	}
	switch {
	case response.StatusCode == http.StatusTooManyRequests || refusal != nil && refusal.Code == codeThrottled:
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After")) // zero if absent
		return wire.After(max(time.Duration(seconds)*time.Second, throttlePause), fmt.Errorf("push to Xiaoyi: %w", err))
	case response.StatusCode >= http.StatusInternalServerError:
		return fmt.Errorf("push to Xiaoyi: %w", err)
	}
	return unreachable(fmt.Errorf("a push was refused; check api_id, and that its trigger takes ak and sk: %w", err))
}

type outcome struct {
	Code    channels.ID `json:"code"`
	Message string      `json:"message"`
}

// readRefusal returns nil unless an answer names a failure, which it can in three places.
// A code that is not known for success counts as one: a repeat does less harm than a loss.
func readRefusal(body io.Reader) *outcome {
	var answer struct {
		outcome
		Result outcome  `json:"result"`
		Error  *outcome `json:"error"`
	}
	_ = json.NewDecoder(io.LimitReader(body, 16<<10)).Decode(&answer) // it fills in what it can, and the status says the rest
	for _, o := range []outcome{answer.outcome, answer.Result} {
		if !slices.Contains([]string{"", "200", "success", "ok"}, strings.ToLower(strings.TrimLeft(string(o.Code), "0"))) {
			return &o
		}
	}
	return answer.Error
}

package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/clawgate/clawgate/internal/secret"
	"github.com/clawgate/clawgate/store"
)

// Timeout is how long a tool may run, unless it has its own limit.
const Timeout = 300 * time.Second

// An Env is what a handler is given beside its arguments.
type Env struct {
	Scope
	// Mask is for a handler that cuts text, which must hide secrets first.
	// Whole results are masked by [Call.Run].
	Mask secret.Masker
}

// A Call is a tool with checked arguments, ready to be judged and run.
type Call struct {
	Tool  *Tool
	Reach Reach
	Paths []Access // one for each path parameter
	// Abroad says that the call writes to a chat that is neither its own nor open to it.
	Abroad bool
	// URL is the web address that the call requests, if the model chose one.
	URL string
	// Composed says that the model may have hidden private data in URL. The loop sets it.
	Composed bool
	// Confined says that the call's program cannot leave the workspace.
	Confined bool
	// Begun says that [Call.Run] got as far as the tool.
	Begun bool

	env  Env
	args any // a pointer to the tool's argument struct, or an Object
}

// An Argument is a parameter's value as an approver reads it.
type Argument struct{ Name, Value string }

// Arguments returns the effective value of every parameter, offered or not, in
// schema order. Strings are raw, and paths are resolved. Two calls of a tool
// with equal Arguments ask for the same thing.
func (c *Call) Arguments() []Argument {
	if object, ok := c.args.(Object); ok {
		return object.arguments()
	}
	params, args := c.Tool.signature(), reflect.ValueOf(c.args).Elem()
	arguments := make([]Argument, len(params))
	for i, p := range params {
		arguments[i] = Argument{p.name, show(args.FieldByIndex(p.index).Interface())}
	}
	return arguments
}

func show(value any) string {
	if v := reflect.ValueOf(value); v.Kind() == reflect.String {
		return v.String()
	}
	if list, ok := value.([]string); ok {
		return fmt.Sprintf("%q", list)
	}
	var shown strings.Builder
	encoder := json.NewEncoder(&shown)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it was decoded from JSON
	return strings.TrimSpace(shown.String())
}

// Scope returns where the call takes place.
func (c *Call) Scope() Scope { return c.env.Scope }

// OnHost reports whether the call runs a program that is not confined.
func (c *Call) OnHost() bool { return c.Reach == Host && !c.Confined }

// Writes reports whether the call may change files.
func (c *Call) Writes() bool {
	return c.Reach == Anything || c.Reach == Host ||
		slices.ContainsFunc(c.Paths, func(a Access) bool { return a.Write })
}

// ReadsPrivate reports whether the call's result may hold what is not public.
func (c *Call) ReadsPrivate() bool {
	return c.Tool.Private || c.Reach == Anything || c.Reach == Host ||
		slices.ContainsFunc(c.Paths, func(a Access) bool { return !a.Write && !a.Skill })
}

// Run carries out the call; the policy is the caller's to check. An error, a
// timeout or a panic is a failed result. The text is never empty, is valid
// UTF-8, holds no secret and, unless final, is at most [MaxResult] characters.
func (c *Call) Run(ctx context.Context) Result {
	if !c.Tool.OwnTimeout {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, Timeout)
		defer cancel()
	}
	result, err := c.handle(ctx)
	if err != nil {
		switch {
		case errors.Is(ctx.Err(), context.DeadlineExceeded):
			err = fmt.Errorf("%s ran out of time; ask for less at once", c.Tool.Name)
		case ctx.Err() != nil:
			err = fmt.Errorf("%s was stopped before it finished", c.Tool.Name)
		}
		result = Result{Text: "Error: " + err.Error(), Failed: true, Outage: errors.Is(err, store.ErrUnavailable)}
	}
	return c.env.finish(result)
}

func (c *Call) handle(ctx context.Context) (result Result, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("tool panicked", "tool", c.Tool.Name,
				"cause", c.env.Mask.Hide(fmt.Sprint(cause)), "stack", string(debug.Stack()))
			err = fmt.Errorf("%s hit an internal fault, and may have done part of its work", c.Tool.Name)
		}
	}()
	return c.exclusively(ctx, func() (Result, error) {
		if err := ctx.Err(); err != nil {
			return Result{}, err
		}
		c.Begun = true
		return c.Tool.handle(ctx, c.env, c.args)
	})
}

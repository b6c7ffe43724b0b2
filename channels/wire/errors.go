package wire

import (
	"errors"
	"fmt"
	"net/url"

	"github.com/clawgate/clawgate/channels"
)

// Refused returns an error for what no further attempt can cure. People may be shown its text.
func Refused(format string, args ...any) error {
	return &channels.SendError{Failure: channels.Refused, Err: fmt.Errorf(format, args...)}
}

// WithoutURL returns a transport error's cause, since URLs can hold tokens and signatures.
func WithoutURL(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err
	}
	return err
}

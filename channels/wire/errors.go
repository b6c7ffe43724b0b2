package wire

import (
	"fmt"

	"github.com/clawgate/clawgate/channels"
)

// Refused returns an error for what no further attempt can cure. People may be shown its text.
func Refused(format string, args ...any) error {
	return &channels.SendError{Failure: channels.Refused, Err: fmt.Errorf(format, args...)}
}

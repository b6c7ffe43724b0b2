package channels

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// patience is how long a call other than a send is tried again.
const patience = 2 * time.Minute

// patiently makes a call to a platform until it works, cannot work, or [patience] runs out.
func patiently(ctx context.Context, call func() error) error {
	_, err := backoff.Retry(ctx, func() (none struct{}, _ error) {
		err := call()
		if err == nil {
			return none, nil
		}
		_, ours := errors.AsType[*fs.PathError](err) // a local file is at fault
		switch failed := classify(err); {
		case failed.Failure == Throttled:
			return none, fmt.Errorf("%w: %w", err, &backoff.RetryAfterError{Duration: failed.RetryAfter})
		case failed.Failure == Transient && !ours:
			return none, err
		}
		return none, backoff.Permanent(err)
	}, backoff.WithMaxElapsedTime(patience))
	return err
}

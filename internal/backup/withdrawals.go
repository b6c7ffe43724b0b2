package backup

import (
	"errors"
	"log/slog"
	"os"
	"time"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/gateway"
	"github.com/clawgate/clawgate/store"
)

// Withdrawals are the rights that an installation has taken away since a backup, and the data that it has erased.
type Withdrawals struct {
	// Known says that the installation which is replaced could tell them all.
	Known bool
	// Kept describes those that hold in the restored one.
	Kept []string
}

// keepWithdrawals carries those of the installation in dir over to a staged store, whose settings are in settingsDir.
func keepWithdrawals(s *store.Store, staging, settingsDir, dir string, taken time.Time) (w Withdrawals, _ error) {
	then, err := store.RightsIn(staging)
	if err != nil {
		return w, err
	}
	now, err := store.RightsIn(dir)
	if err != nil || !now.DescendFrom(then, taken) {
		return w, nil //nolint:nilerr // a database that is lost or damaged is what backups are for
	}
	c, unreadable := config.Read(settingsDir)
	present, err := config.Read(dir)
	_, lost := os.Stat(config.Path(dir))
	w.Known = errors.Join(unreadable, err, lost) == nil
	inForce := gateway.Access(present).Listed(now.People...)
	for _, channel := range c.Channels.Narrow(present.Channels, inForce) {
		w.Kept = append(w.Kept, "the removals from the lists of people in channels."+channel)
	}
	if len(w.Kept) > 0 {
		if err := config.Write(settingsDir, c); err != nil {
			return w, err
		}
	}
	kept, err := bus.New(s, gateway.Access(c), slog.New(slog.DiscardHandler)).KeepWithdrawals(then, now, inForce)
	w.Kept = append(w.Kept, kept...)
	return w, err
}

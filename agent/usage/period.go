package usage

import (
	"fmt"
	"strings"
	"time"

	"github.com/clawgate/clawgate/store"
)

// A Period is the days from one to another, inclusive. An end that is empty is open.
type Period struct{ From, To store.Day }

func today() Period {
	day := store.Now().Day()
	return Period{day, day}
}

// ParsePeriod reads two dates, either of which may be empty.
func ParsePeriod(from, to string) (Period, error) {
	from, to = strings.TrimSpace(from), strings.TrimSpace(to)
	for _, date := range []string{from, to} {
		if _, err := time.Parse(time.DateOnly, date); date != "" && err != nil {
			return Period{}, fmt.Errorf("%.40q is not a date as YYYY-MM-DD, such as %s", date, today().From)
		}
	}
	if to != "" && from > to {
		return Period{}, fmt.Errorf("the range is reversed: %s is after %s", from, to)
	}
	return Period{store.Day(from), store.Day(to)}, nil
}

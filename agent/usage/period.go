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

// ParseMoment returns the start and the end of a day, a minute or a second in a zone, or zeros for no value.
func ParseMoment(value string, zone *time.Location) (start, end store.Instant, _ error) {
	if value == "" {
		return 0, 0, nil
	}
	for layout, length := range map[string]time.Duration{time.DateOnly: 0, "2006-01-02 15:04": time.Minute, time.DateTime: time.Second, "2006-01-02 15:04:05Z07:00": time.Second} {
		at, err := time.ParseInLocation(layout, strings.Replace(value, "T", " ", 1), zone)
		if err != nil {
			continue
		}
		next := at.Add(length)
		if length == 0 { // not every day has 24 hours
			next = at.AddDate(0, 0, 1)
		}
		return store.Instant(at.UnixMilli()), store.Instant(next.UnixMilli()), nil
	}
	return 0, 0, fmt.Errorf("%q is neither YYYY-MM-DD nor 'YYYY-MM-DD HH:MM'", value)
}

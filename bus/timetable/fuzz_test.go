package timetable

import (
	"path"
	"testing"
	"time"
)

// An expression that is taken is due at ever later times, which do not depend on when one asks.
func FuzzCron(f *testing.F) {
	for _, expression := range []string{"30 2 * * *", "*/20 1-3 29 feb,MAR sun-Tue", "0 0 9 ? * 2-6 2030", "@weekly", "“０ ９ L * ５#2”"} {
		f.Add(expression, uint32(1_772_900_000))
	}
	zone := Zone("America/New_York")
	f.Fuzz(func(t *testing.T, expression string, seconds uint32) {
		cron, err := ParseCron(expression, zone)
		if err != nil {
			return
		}
		for from, n := time.Unix(int64(seconds), 0), 0; n < 3; n++ {
			next := cron.Next(from)
			if next.IsZero() {
				return
			}
			if halfway := from.Add(next.Sub(from) / 2); !next.After(from) || !cron.Next(halfway).Equal(next) {
				t.Fatalf("after %v comes %v, and after %v comes %v", from, next, halfway, cron.Next(halfway))
			}
			from = next
		}
	})
}

// A zone that is taken has one tidy name, which gives it back.
func FuzzZone(f *testing.F) {
	for _, typed := range []string{"asia / shanghai", "new york", "UTC+8", "gmt−3:30", "+0545", "Etc/GMT-2", "北京"} {
		f.Add(typed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		name, err := ParseZone(typed)
		if err != nil {
			return
		}
		if again, err := ParseZone(name); again != name || load(name) == nil || path.Clean(name) != name {
			t.Fatalf("it gave %q, and then %q, %v", name, again, err)
		}
	})
}

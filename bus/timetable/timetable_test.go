package timetable

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "20250309") // the command line can still override it
	os.Exit(m.Run())
}

const stamp = "2006-01-02 15:04:05"

// series returns the next times of an expression after one in UTC, also in UTC.
func series(t *testing.T, expression, zone, after string, n int) string {
	t.Helper()
	table, err := ParseCron(expression, Zone(zone))
	if err != nil {
		t.Fatalf("%q: %v", expression, err)
	}
	at, err := time.Parse(stamp, after)
	if err != nil {
		t.Fatal(err)
	}
	var times []string
	for at = table.Next(at); len(times) < n && !at.IsZero(); at = table.Next(at) {
		times = append(times, strings.TrimSuffix(at.UTC().Format(stamp), ":00"))
	}
	return strings.Join(times, ", ")
}

func TestSyntax(t *testing.T) {
	for want, spellings := range map[string][]string{ // after Wednesday 2025-01-01 00:00
		"2025-01-01 08:30, 2025-01-02 08:30, 2025-01-03 08:30": {
			"30 8 * * *", " 30  08\t* * * ", "`30 8 * * *`", `"30 8 * * *"`, "３０　８　＊　＊　＊", "0 30 8 * * ?", "0 30 8 ? * * *", "30 8 * * 0-7", "0 30 8 ? * 1-7",
		},
		"2025-01-05 00:00, 2025-01-12 00:00, 2025-01-19 00:00":       {"0 0 * * 0", "0 0 * * 7", "0 0 * * sun", "0 0 * * Sunday", "0 0 0 ? * 1", "@weekly", "@Weekly"},
		"2025-01-04 00:00, 2025-01-05 00:00, 2025-01-11 00:00":       {"0 0 * * 6-7", "0 0 * * SAT-SUN", "0 0 * * 6, 0", "0 0 * * 6，7", "0 0 0 ? * 7-1", "0 0 0 ? * L,1"},
		"2025-01-03 00:00, 2025-01-06 00:00, 2025-01-08 00:00":       {"0 0 * * 1-5/2", "0 0 0 ? * 2/2", "0 0 * * mon,wed,fri"},
		"2025-01-03 00:00, 2025-01-05 00:00, 2025-01-10 00:00":       {"0 0 * * FRI-MON/2", "0 0 5 * FRI"},
		"2025-01-31 00:00, 2025-02-28 00:00, 2025-03-31 00:00":       {"0 0 0 L * ?", "0 0 l * *", "0 0 0 LW * ?"},
		"2025-01-29 00:00, 2025-02-26 00:00, 2025-03-29 00:00":       {"0 0 0 L-2 * ?"},
		"2025-01-31 00:00, 2025-02-28 00:00, 2025-03-28 00:00":       {"0 0 0 ? * 6L", "0 0 0 ? * FRIL", "0 0 * * 5L"},
		"2025-01-17 00:00, 2025-02-21 00:00, 2025-03-21 00:00":       {"0 0 0 ? * 6#3", "0 0 0 ? * fri#3"},
		"2025-01-15 00:00, 2025-02-14 00:00, 2025-03-14 00:00":       {"0 0 0 15W * ?"},
		"2025-02-03 00:00, 2025-03-03 00:00, 2025-04-01 00:00":       {"0 0 0 1W * ?"},
		"2025-02-01 00:00, 2025-03-01 00:00, 2025-04-01 00:00":       {"0 0 1 * */1", "@monthly"},
		"2028-02-29 00:00, 2032-02-29 00:00, 2036-02-29 00:00":       {"0 0 29 feb *"},
		"2026-01-01 00:00, 2028-01-01 00:00, 2030-01-01 00:00":       {"0 0 0 1 1 ? */2", "0 0 0 1 JAN ? 2026/2", "0 0 0 1 1 ? 2026,2028-2040/2"},
		"2025-01-01 00:00:20, 2025-01-01 00:00:40, 2025-01-01 00:01": {"*/20 * * * * ?", "0/20 * * * * *"},
		"2045-12-24 09:30": {"0 30 9 24 12 ? 2045"},
		"":                 {"0 0 30 2 *", "0 0 0 1 1 ? 2020", "0 0 0 31W 4 ?"},
	} {
		for _, expression := range spellings {
			if got := series(t, expression, "UTC", "2025-01-01 00:00:00", 3); got != want {
				t.Errorf("%q is due %s, want %s", expression, got, want)
			}
		}
	}
}

func TestBadExpressionsAreRefusedWithAGoodOne(t *testing.T) {
	for _, expression := range []string{
		"", "every day at 8", "every day at 8 am", "8:30", "每天八点", "30 8 * *", "60 8 * * *", "0 24 * * *", "0 0 0 * *", "0 0 * 13 *", "0 0 * * 8",
		"0 0 0 ? * 0", "0 0 0 ? * 6#6", "*/0 * * * *", "*/90 * * * *", "*-5 * * * *", ", * * * * *", "0 0 * * MO", "0 0 * * 1/0", "0 0 * * 1-", "H * * * *",
		"0 0 0 1 1 ? 2025-2000000000", "0 0 0 1 1 ? 25", "0 0 0 1 1 ? 2031-2030", "@every 1s", "@every", "@reboot", "TZ=UTC 0 8 * * *", "30 8 * * * echo hi", "30 8 * * * 2030",
		strings.Repeat("1,", 200) + "1 * * * *",
	} {
		if _, err := ParseCron(expression, time.UTC); err == nil || !strings.Contains(err.Error(), `"30 8 * * MON-FRI"`) {
			t.Errorf("%q: %v", expression, err)
		}
	}
}

func TestZonesAsPeopleTypeThem(t *testing.T) {
	for want, spellings := range map[string][]string{
		"America/New_York":               {"America/New_York", "america/new_york", "AMERICA/NEW YORK", " New York ", "America / New York", "`America/New_York`"},
		"Asia/Shanghai":                  {"shanghai", "Beijing", "Asia/Beijing", "北京时间", "Asia／Shanghai"},
		"UTC":                            {"utc", "GMT"},
		"UTC+08:00":                      {"UTC+8", "gmt+8", "UTC +8", "+08:00", "+0800", "UTC＋8", "UTC+08:00"},
		"UTC-03:30":                      {"UTC-3:30", "GMT−03:30"},
		"America/Port-au-Prince":         {"port-au-prince"},
		"America/Argentina/Buenos_Aires": {"america/argentina/buenos aires"},
		"US/Pacific":                     {"us/pacific"},
		"Europe/Rome":                    {"rome"},
		"Antarctica/McMurdo":             {"Antarctica/McMurdo"},
	} {
		for _, typed := range spellings {
			if got, err := ParseZone(typed); !strings.EqualFold(got, want) || Zone(got).String() != got {
				t.Errorf("%q is %q (%v), want %q", typed, got, err, want)
			}
		}
	}
	for _, typed := range []string{"", "CST", "EST", "pst", "Local", "Mars/Olympus", "Asia", "Asia/", "8", "UTC+25", "UTC+5.5", "../zone", "/", "Asia/Shangai"} {
		if got, err := ParseZone(typed); !errors.Is(err, ErrZone) {
			t.Errorf("%q is taken for %q", typed, got)
		}
	}
	if got := Show(time.Unix(0, 0), "UTC-03:30"); got != "Wed 1969-12-31 20:30 UTC-03:30" {
		t.Errorf("the epoch shows as %s", got)
	}
}

func TestClockChanges(t *testing.T) {
	for _, c := range []struct{ what, expression, zone, after, want string }{
		{"skipped", "30 2 * * *", "America/New_York", "2025-03-08 00:00:00", "2025-03-08 07:30, 2025-03-09 07:00, 2025-03-10 06:30"},
		{"repeated", "30 1 * * *", "America/New_York", "2025-11-01 00:00:00", "2025-11-01 05:30, 2025-11-02 05:30, 2025-11-03 06:30"},
		{"from within the repeat", "30 * * * *", "America/New_York", "2025-11-02 06:10:00", "2025-11-02 07:30, 2025-11-02 08:30, 2025-11-02 09:30"},
		{"several skipped", "*/20 2-3 * * *", "Europe/Berlin", "2025-03-30 00:00:00", "2025-03-30 01:00, 2025-03-30 01:20, 2025-03-30 01:40"},
		{"half an hour skipped", "15 2 * * *", "Australia/Lord_Howe", "2025-10-03 00:00:00", "2025-10-03 15:45, 2025-10-04 15:30, 2025-10-05 15:15"},
		{"half an hour repeated", "45 1 * * *", "Australia/Lord_Howe", "2025-04-04 00:00:00", "2025-04-04 14:45, 2025-04-05 14:45, 2025-04-06 15:15"},
		{"midnight skipped", "0 0 * * *", "America/Santiago", "2025-09-06 00:00:00", "2025-09-06 04:00, 2025-09-07 04:00, 2025-09-08 03:00"},
		{"midnight repeated", "0 0 * * *", "America/Havana", "2025-11-01 00:00:00", "2025-11-01 04:00, 2025-11-02 04:00, 2025-11-03 05:00"},
		{"a day skipped", "0 9 * * *", "Pacific/Apia", "2011-12-29 00:00:00", "2011-12-29 19:00, 2011-12-30 10:00, 2011-12-30 19:00"},
	} {
		if got := series(t, c.expression, c.zone, c.after, 3); got != c.want {
			t.Errorf("%s: due %s, want %s", c.what, got, c.want)
		}
	}
}

// The oracle watches a zone's clock minute by minute, and fires when that first passes a time which matches.
func TestNextAgreesWithWatchingTheClock(t *testing.T) {
	changes := map[string][]time.Time{}
	names := []string{"America/New_York", "Europe/London", "Australia/Lord_Howe", "America/St_Johns", "America/Santiago", "America/Havana", "Asia/Beirut", "Pacific/Chatham", "Antarctica/Troll"}
	for _, name := range names {
		for _, year := range []int{2024, 2025, 2044} { // the last comes from the zone's rule, not from its table
			for _, month := range []time.Month{time.February, time.July} {
				_, change := time.Date(year, month, 1, 0, 0, 0, 0, Zone(name)).ZoneBounds()
				changes[name] = append(changes[name], change)
			}
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		field := func(name string, first, last, shift int) (string, func(int) bool) {
			values := rapid.SliceOfN(rapid.IntRange(first, last), 0, 12).Draw(t, name)
			if len(values) == 0 {
				return "*", func(int) bool { return true }
			}
			return strings.Join(strings.Fields(strings.Trim(fmt.Sprint(values), "[]")), ","), func(v int) bool { return slices.Contains(values, v+shift) }
		}
		seconds, sunday := "", rapid.IntRange(0, 1).Draw(t, "sunday")
		if sunday == 1 {
			seconds = "0 "
		}
		minutes, minute := field("minutes", 0, 59, 0)
		hours, hour := field("hours", 0, 23, 0)
		days, day := field("days", 1, 31, 0)
		weekdays, weekday := field("weekdays", sunday, 6+sunday, sunday)
		matches := func(wall time.Time) bool {
			date := day(wall.Day()) && weekday(int(wall.Weekday()))
			if days != "*" && weekdays != "*" {
				date = day(wall.Day()) || weekday(int(wall.Weekday()))
			}
			return date && hour(wall.Hour()) && minute(wall.Minute())
		}
		expression := fmt.Sprintf("%s%s %s %s * %s", seconds, minutes, hours, days, weekdays)
		for _, name := range rapid.Permutation(names).Draw(t, "zones")[:2] {
			table, err := ParseCron(expression, Zone(name))
			if err != nil {
				t.Fatal(err)
			}
			for _, change := range changes[name] {
				var due []time.Time
				var latest time.Time
				start, end := change.Add(-26*time.Hour), change.Add(26*time.Hour)
				for now := start; now.Before(end); now = now.Add(time.Minute) {
					year, month, date := now.Date()
					wall, fires := time.Date(year, month, date, now.Hour(), now.Minute(), 0, 0, time.UTC), false
					if latest.IsZero() {
						latest = wall
					}
					for latest.Before(wall) {
						latest = latest.Add(time.Minute)
						fires = fires || matches(latest)
					}
					if fires {
						due = append(due, now)
					}
				}
				for _, from := range []time.Time{start, change.Add(time.Duration(rapid.IntRange(-7200, 7200).Draw(t, "from")) * time.Second)} {
					var got []time.Time
					for at := table.Next(from); at.Before(end); at = table.Next(at) {
						got = append(got, at)
					}
					if want := slices.DeleteFunc(slices.Clone(due), func(at time.Time) bool { return !at.After(from) }); !slices.EqualFunc(got, want, time.Time.Equal) {
						t.Fatalf("%q in %s after %s is due %v, want %v", expression, name, from, got, want)
					}
				}
			}
		}
	})
}

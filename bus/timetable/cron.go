package timetable

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"time"

	cron "github.com/netresearch/go-cron"
)

const (
	maxExpression = 256 // bytes
	// These are the years that Quartz knows.
	firstYear, lastYear = 1970, 2199
)

// A Cron is a cron expression in a zone.
type Cron struct {
	// wall runs in UTC, where no clock ever changes, and its times stand for those on the zone's clock.
	wall *cron.SpecSchedule
	zone *time.Location
}

// ParseCron reads five fields as crontab does, and six or seven as Quartz does. Its error shows a good expression.
func ParseCron(expression string, zone *time.Location) (Cron, error) {
	wall, err := parse(expression)
	if err != nil {
		return Cron{}, fmt.Errorf(`that is no valid cron expression (%w). Write minute, hour, day, month and weekday, as in "30 8 * * MON-FRI", `+
			`or Quartz's six or seven fields with seconds first, as in "0 0 18 L * ?"`, err)
	}
	wall.Location = time.UTC
	return Cron{wall, zone}, nil
}

// Tidy returns an expression without the quotes, spaces and full-width signs that it may have been typed with.
func Tidy(expression string) string {
	narrow := strings.Map(func(r rune) rune {
		if '！' <= r && r <= '～' {
			return r - '！' + '!'
		}
		return r
	}, expression)
	return strings.ReplaceAll(strings.Join(strings.Fields(strings.Trim(narrow, "\"'`“” \t\r\n")), " "), ", ", ",")
}

func parse(expression string) (*cron.SpecSchedule, error) {
	if len(expression) > maxExpression {
		return nil, fmt.Errorf("it is longer than %d characters", maxExpression)
	}
	fields := strings.Fields(strings.ToUpper(Tidy(expression)))
	if len(fields) == 1 && fields[0][0] == '@' {
		return parseWith(cron.Descriptor, strings.ToLower(fields[0]))
	}
	for _, field := range fields {
		// The library would read these as something that was not meant.
		if slices.Contains(strings.Split(field, ","), "") || strings.Contains(field, "*-") || strings.Contains(field, "?-") || strings.Contains(field, "=") {
			return nil, fmt.Errorf("%q is no field", field)
		}
	}
	sunday := 1
	switch len(fields) {
	case 5:
		fields, sunday = slices.Concat([]string{"0"}, fields, []string{"*"}), 0
	case 6:
		fields = append(fields, "*")
	case 7:
	default:
		return nil, fmt.Errorf("it has %d fields", len(fields))
	}
	var badDay, badYear error
	fields[5], badDay = rewrite(fields[5], func(item string) (string, error) { return weekdays(item, sunday) })
	fields[6], badYear = rewrite(fields[6], years)
	if err := errors.Join(badDay, badYear); err != nil {
		return nil, err
	}
	const syntax = cron.Second | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Year | cron.Extended | cron.DowOrDom
	return parseWith(syntax, strings.Join(fields, " "))
}

func parseWith(syntax cron.ParseOption, expression string) (*cron.SpecSchedule, error) {
	schedule, err := cron.MustNewParser(syntax).WithMaxSearchYears(lastYear - firstYear).Parse(expression)
	if err != nil {
		return nil, err
	}
	return schedule.(*cron.SpecSchedule), nil // all but @every, which takes a second field
}

// rewrite puts each item of a restricted field into the library's dialect.
func rewrite(field string, item func(string) (string, error)) (_ string, err error) {
	if field == "*" || field == "?" || field == "*/1" {
		return "*", nil
	}
	items := strings.Split(field, ",")
	for i := range items {
		if items[i], err = item(items[i]); err != nil {
			return "", err
		}
	}
	return strings.Join(items, ","), nil
}

// span reads *, N and N-M, each with or without /STEP. N/STEP runs to last.
func span(item string, first, last int, value func(string) (int, error)) (from, to, step int, err error) {
	bounds, by, stepped := strings.Cut(item, "/")
	if step = 1; stepped {
		if step, err = strconv.Atoi(by); err != nil || step < 1 || step > last {
			return 0, 0, 0, fmt.Errorf("%q has a bad step", item)
		}
	}
	if bounds == "*" {
		return first, last, step, nil
	}
	low, high, ranged := strings.Cut(bounds, "-")
	if from, err = value(low); err == nil && ranged {
		to, err = value(high)
	} else if to = from; stepped {
		to = max(from, last)
	}
	return from, to, step, err
}

// weekdays lists an item's days from Sunday as 0, which is how the library counts. It writes Quartz's 6L as 5#L.
func weekdays(item string, sunday int) (string, error) {
	day := func(s string) (int, error) {
		for d := range time.Weekday(7) {
			if len(s) >= 3 && strings.HasPrefix(strings.ToUpper(d.String()), s) {
				return int(d), nil
			}
		}
		if n, err := strconv.Atoi(s); err == nil && sunday <= n && n <= 7 {
			return n - sunday, nil
		}
		return 0, fmt.Errorf("%q is no weekday: with this many fields they are SUN to SAT, or %d to 7 from Sunday", s, sunday)
	}
	if item == "L" {
		return "6", nil
	}
	if name, last := strings.CutSuffix(item, "L"); last {
		item = strings.TrimSuffix(name, "#") + "#L"
	}
	if name, nth, ok := strings.Cut(item, "#"); ok {
		d, err := day(name)
		return fmt.Sprint(d, "#", nth), err
	}
	from, to, step, err := span(item, 0, 6, day)
	if err != nil {
		return "", err
	}
	if to < from { // over the weekend
		to += 7
	}
	var days []string
	for d := from; d <= to; d += step {
		days = append(days, strconv.Itoa(d%7))
	}
	return strings.Join(days, ","), nil
}

// years closes an item's range. The library takes no open one, and keeps every year of one in memory.
func years(item string) (string, error) {
	from, to, step, err := span(item, firstYear, lastYear, func(s string) (int, error) {
		if year, err := strconv.Atoi(s); err == nil && firstYear <= year && year <= lastYear {
			return year, nil
		}
		return 0, fmt.Errorf("%q is no year from %d to %d", s, firstYear, lastYear)
	})
	return fmt.Sprintf("%d-%d/%d", from, to, step), err
}

// Next is [Timetable.Next].
func (c Cron) Next(t time.Time) time.Time {
	for wall := c.wall.Next(t.Add(c.offset(t)).UTC()); !wall.IsZero(); wall = c.wall.Next(wall) {
		if due := c.reaches(wall); due.After(t) { // unless the clock has shown it before, and been put back
			return due
		}
	}
	return time.Time{}
}

// Often is [Timetable.Often].
func (c Cron) Often() bool { return bits.OnesCount64(c.wall.Second&(1<<60-1)) > 1 }

// reaches returns the first instant at which the zone's clock shows a time, or a later one.
func (c Cron) reaches(wall time.Time) time.Time {
	before, after := c.offset(wall.Add(-24*time.Hour)), c.offset(wall.Add(24*time.Hour))
	for _, offset := range []time.Duration{before, after} {
		if t := wall.Add(-offset); c.offset(t) == offset {
			return t.In(c.zone)
		}
	}
	change, _ := wall.Add(-before).In(c.zone).ZoneBounds()
	return change
}

func (c Cron) offset(t time.Time) time.Duration {
	_, seconds := t.In(c.zone).Zone()
	return time.Duration(seconds) * time.Second
}

package timetable

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // for hosts without zone data of their own

	"github.com/clawgate/clawgate/internal/locale"
)

// ErrZone says that a time zone is unknown, and shows good ones.
var ErrZone = errors.New(locale.Phrase("that is no time zone that I know. Name a region and city, as in Asia/Shanghai or America/New_York, or an offset, as in UTC+8"))

const (
	offsetFormat = "UTC-07:00"
	maxZoneName  = 64 // bytes
	regions      = "Asia Europe America Africa Australia Pacific Atlantic Indian America/Argentina"
)

// zones holds each zone that has been loaded, by its name.
var zones sync.Map

// Zone returns the zone with a name that [ParseZone] gave. For any other, and for none, it returns the server's.
func Zone(name string) *time.Location {
	if zone := load(name); zone != nil {
		return zone
	}
	return time.Local
}

func load(name string) *time.Location {
	if name == "" {
		return nil
	}
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location)
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		t, err := time.Parse(offsetFormat, name)
		if err != nil {
			return nil
		}
		_, offset := t.Zone()
		zone = time.FixedZone(name, offset)
	}
	zones.Store(name, zone)
	return zone
}

// ParseZone returns the name of the zone that someone means by an IANA name, its city or an offset
// from UTC, in any case. Abbreviations are refused: CST is three zones, and EST has no summer time.
func ParseZone(typed string) (string, error) {
	typed = strings.NewReplacer(" / ", "/", "−", "-", " ", "_").Replace(Tidy(typed))
	upper := strings.ToUpper(typed)
	switch {
	case len(typed) > maxZoneName || strings.ContainsAny(typed, `.\`):
		return "", ErrZone
	case slices.Contains([]string{"UTC", "GMT", "Z", "ETC/UTC"}, upper):
		return "UTC", nil
	case slices.Contains([]string{"BEIJING", "ASIA/BEIJING", "CHINA", "北京", "北京时间", "上海", "中国", "东八区"}, upper):
		return "Asia/Shanghai", nil
	}
	if name := parseOffset(upper); name != "" {
		return name, nil
	}
	names := []string{titled(typed), typed}
	if !strings.Contains(typed, "/") {
		names = nil
		for region := range strings.FieldsSeq(regions) {
			names = append(names, region+"/"+titled(typed))
		}
	}
	if i := slices.IndexFunc(names, func(name string) bool { return load(name) != nil }); i >= 0 {
		return names[i], nil
	}
	return "", ErrZone
}

// parseOffset reads UTC+8, GMT-3:30 and +0545, or returns nothing.
func parseOffset(s string) string {
	s = strings.TrimPrefix(strings.TrimPrefix(strings.ReplaceAll(s, "_", ""), "UTC"), "GMT")
	if hours, _, _ := strings.Cut(s, ":"); len(hours) == 2 {
		s = s[:1] + "0" + s[1:]
	}
	for _, layout := range []string{"-07", "-07:00", "-0700"} {
		if t, err := time.Parse(layout, s); err == nil {
			if _, offset := t.Zone(); -12*3600 <= offset && offset <= 14*3600 {
				return t.Format(offsetFormat)
			}
		}
	}
	return ""
}

// titled spells a name as the zone database mostly does.
func titled(name string) string {
	letters := []byte(strings.ToLower(name))
	for i, c := range letters {
		if 'a' <= c && c <= 'z' && (i == 0 || strings.IndexByte("/_-", letters[i-1]) >= 0) {
			letters[i] = c - 'a' + 'A'
		}
	}
	return strings.NewReplacer("Us/", "US/", "/Gmt", "/GMT", "_Of_", "_of_", "_Es_", "_es_", "-Au-", "-au-").Replace(string(letters))
}

// Show writes a time as a zone's clock shows it, with the zone's name.
func Show(t time.Time, zone string) string {
	t = t.In(Zone(zone))
	layout := "Mon 2006-01-02 15:04 "
	if t.Second() != 0 {
		layout = "Mon 2006-01-02 15:04:05 "
	}
	return t.Format(layout) + Name(zone, t)
}

// Name returns what to call a zone. The server's may have no name but its offset at some time.
func Name(zone string, at time.Time) string {
	if name := Zone(zone).String(); name != "Local" {
		return name
	}
	return at.Local().Format(offsetFormat)
}

package monitor

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/clawgate/clawgate/store"
)

// A chart has stacked bars. They are drawn in a box that is one unit wide for each and 100 high, and
// is stretched to fit. Its labels are placed by percentages outside that box, so that they keep their size.
type chart struct {
	Title string
	// Paths has the outline of each series, and Tips the tooltip of each bar.
	Paths, Tips  []string
	Levels, Days []tick
}

type tick struct {
	At    float64 // percent
	Label string
}

func (p *usagePage) chart(title string, measure func(store.UsageTotal) int) chart {
	highest := 0
	for _, b := range p.Bars {
		highest = max(highest, measure(store.SumOf(b.Totals[:])))
	}
	step := roundStep(highest)
	top := max(1, (highest+step-1)/step) * step
	height := func(n int) float64 { return 100 - 100*float64(n)/float64(top) }

	c, paths := chart{Title: title}, make([]strings.Builder, len(p.Series))
	for level := 0; level <= top; level += step {
		c.Levels = append(c.Levels, tick{height(level), brief(level)})
	}
	every := (len(p.Bars) + 5) / 6
	for x, b := range p.Bars {
		sum, parts := 0, ""
		for i, name := range p.Series {
			if n := measure(b.Totals[i]); n > 0 {
				fmt.Fprintf(&paths[i], "M%d.14 %.2fh.72V%.2fh-.72z", x, height(sum), height(sum+n))
				sum, parts = sum+n, parts+"\n"+name+": "+humanize.Comma(int64(n))
			}
		}
		if c.Tips = append(c.Tips, b.Label()+": "+humanize.Comma(int64(sum))+parts); x%every == every/2 {
			label := string(b.From[len("2006-"):])
			if p.Step > 1 && len(p.Bars)*p.Step > 200 {
				label = string(b.From[:len("2006-01")])
			}
			c.Days = append(c.Days, tick{100 * (float64(x) + .5) / float64(len(p.Bars)), label})
		}
	}
	for i := range paths {
		c.Paths = append(c.Paths, paths[i].String())
	}
	return c
}

// roundStep returns the least of 1, 2, 5, 10, 20 and so on of which four reach n.
func roundStep(n int) int {
	for power := 1; ; power *= 10 {
		for _, digit := range []int{1, 2, 5} {
			if 4*digit*power >= n {
				return digit * power
			}
		}
	}
}

// brief writes a count in a few characters, such as 1.2M.
func brief(n int) string {
	value, units := float64(n), []string{"", "k", "M", "B", "T"}
	for value >= 999.95 && len(units) > 1 {
		value, units = value/1000, units[1:]
	}
	return strconv.FormatFloat(math.Round(value*10)/10, 'f', -1, 64) + units[0]
}

package maixcam

import (
	"fmt"
	"slices"
	"time"
)

const lastOfTheHour = " The camera has used up its events for this hour, so what appears next may go unreported."

func appeared(d detection) string { return fmt.Sprintf("%q appeared%s.", d.Label, d.details()) }

func stillThere(d detection, stay time.Duration) string {
	return fmt.Sprintf("%q is still there after %v%s.", d.Label, stay.Round(time.Second), d.details())
}

func gone(label string, online bool) string {
	if !online {
		return fmt.Sprintf("%q is gone, or the camera cannot tell: it is offline.", label)
	}
	return fmt.Sprintf("%q is gone.", label)
}

func (d detection) details() (text string) {
	if d.Score != nil {
		text = fmt.Sprintf(", confidence %.0f%%", 100*min(*d.Score, 1))
	}
	if d.W > 0 && d.H > 0 {
		pixels := func(n number) int { return int(min(max(n, -99_999), 99_999)) }
		text += fmt.Sprintf(", box %dx%d at (%d, %d)", pixels(d.W), pixels(d.H), pixels(d.X), pixels(d.Y))
	}
	return text
}

// eventText tells the model the news, and who hears what. It names only tools that the turn has.
func (c Config) eventText(device, news string, snapshot bool) string {
	text := fmt.Sprintf("Camera %s: %s Your reply goes only to the camera's small screen.", device, news)
	if slices.Contains(c.ToolNames(), "message") {
		text += " To alert the owner, use the message tool."
	}
	if snapshot && slices.Contains(c.ToolNames(), "send_file") {
		text += " send_file passes the snapshot on to the owner."
	}
	return text
}

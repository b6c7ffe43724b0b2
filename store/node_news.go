package store

import (
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
)

// newsPart is how many bytes fit, as Base64 and with their number, into PostgreSQL's 8,000 for a notification.
const newsPart = 5900

// Say sends news to every seat, this one too. It arrives whole, and in the order in which it was said.
func (s *Seat) Say(news []byte) error {
	var payloads []string
	left := (len(news) + newsPart - 1) / newsPart
	for part := range slices.Chunk(news, newsPart) {
		left-- // which also keeps PostgreSQL from folding equal parts into one
		payloads = append(payloads, fmt.Sprint(left, " ", base64.StdEncoding.EncodeToString(part)))
	}
	return s.query(`SELECT count(pg_notify($1, payload)) FROM unnest($2::text[]) AS payload`, []any{newsChannel, payloads}, nil)
}

// Hear waits for news. It is empty if a write has changed something that nodes keep in memory. Only one goroutine may call it.
func (s *Seat) Hear() (news []byte, _ error) {
	for {
		notification, err := s.listener.WaitForNotification(context.Background())
		if err != nil {
			return nil, outage{err}
		}
		left, part, more := strings.Cut(notification.Payload, " ")
		if news, err = base64.StdEncoding.AppendDecode(news, []byte(part)); err != nil || !more || left == "0" {
			return news, err
		}
	}
}

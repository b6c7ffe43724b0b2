package feishu

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"

	"github.com/clawgate/clawgate/internal/emulator/must"
)

// WebhooksAt implements [platform.Driver].
func (s *Server) WebhooksAt(url string) { s.change(func() { s.webhook = url + "/feishu" }) }

// Seal returns the body and the headers with which the platform posts a payload to an app that has this key.
func Seal(payload []byte, key string, at time.Time) (body string, header http.Header) {
	encrypted, err := larkcore.EncryptedEventMsg(context.Background(), payload, key)
	if err != nil {
		panic(err)
	}
	body = must.JSON(object{"encrypt": encrypted})
	stamp, nonce := strconv.FormatInt(at.Unix(), 10), rand.Text()
	return body, http.Header{
		"Content-Type": {"application/json"}, "X-Lark-Request-Timestamp": {stamp}, "X-Lark-Request-Nonce": {nonce},
		"X-Lark-Signature": {fmt.Sprintf("%x", sha256.Sum256([]byte(stamp+nonce+key+body)))},
	}
}

func (s *Server) offerToWebhook(d *delivery) (acknowledged func() bool) {
	answer, ok := s.post(d)
	if ok {
		s.checkResponse(d, answer)
	}
	if look(s, func() bool { return s.hookUp != ok }) {
		s.change(func() { s.hookUp = ok })
	}
	return func() bool { return ok }
}

func (s *Server) post(d *delivery) (answer []byte, ok bool) {
	address := look(s, func() string { return s.webhook })
	if address == "" {
		return nil, false
	}
	body, header := Seal(s.envelope(d), EncryptKey, time.Now())
	request, err := http.NewRequest(http.MethodPost, address, strings.NewReader(body))
	if err != nil {
		return nil, false
	}
	request.Header = header
	response, err := s.poster.Do(request)
	if err != nil {
		return nil, false
	}
	defer response.Body.Close()
	answer, err = io.ReadAll(response.Body)
	return answer, err == nil && response.StatusCode == http.StatusOK
}

// probe finds out whether the webhook takes events, with one that asks nothing of a bot.
func (s *Server) probe() bool {
	return s.offerToWebhook(&delivery{kind: "im.message.message_read_v1", event: object{"message_id_list": []string{}}})()
}

// watchWebhook makes a change of the webhook coming up.
func (s *Server) watchWebhook() {
	for s.sleep(insistEvery) {
		if !look(s, func() bool { return s.hookUp }) {
			s.probe()
		}
	}
}

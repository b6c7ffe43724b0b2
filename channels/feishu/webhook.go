package feishu

import (
	"cmp"
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	larkevent "github.com/larksuite/oapi-sdk-go/v3/event"
	"golang.org/x/time/rate"

	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/internal/text"
)

const (
	// maxRequestAge outlasts the platform's 7.1 hours of retries, in case they keep
	// their first signature. A replay within it is dropped by its event's key.
	maxRequestAge = 8 * time.Hour
	// maxUnsigned is room for the address check, the one request that is not signed.
	maxUnsigned = 1 << 10
)

// hook is what the webhook's handler shares with Run.
type hook struct {
	intake     atomic.Pointer[intake] // nil until events can be taken
	complaints rate.Sometimes
}

// listenOnHook lets the handler take events until ctx ends.
func (c *Channel) listenOnHook(ctx context.Context, sink channels.Sink) error {
	in, err := c.newIntake(ctx)
	if err != nil {
		return err
	}
	c.hook.intake.Store(in)
	defer c.hook.intake.Store(nil)
	sink.Report(nil)
	in.run(ctx, sink)
	return nil
}

// Webhook returns the handler of events and card callbacks, or nil without an encrypt_key.
func (c *Channel) Webhook(sink channels.Sink) http.Handler {
	if !c.config.hooked() {
		return nil
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		e, err := c.authenticate(r.Header, http.MaxBytesReader(w, r.Body, maxEvent))
		if err != nil {
			c.hook.complaints.Do(func() { c.log.Warn("a webhook request was refused", "error", err) })
			http.Error(w, "refused", http.StatusBadRequest) // the caller learns nothing of why
			return
		}
		answer := object{}
		if e.Type == addressCheck {
			answer["challenge"] = e.Challenge
		} else if in := c.hook.intake.Load(); in == nil || in.enqueue(e)(r.Context(), sink) != nil {
			http.Error(w, "not stored", http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, encode(answer)) // if it is lost, the event comes again
	})
}

// authenticate returns the event in a request that is the platform's.
func (c *Channel) authenticate(header http.Header, body io.Reader) (*event, error) {
	signature, stamp := header.Get(larkevent.EventSignature), header.Get(larkevent.EventRequestTimestamp)
	if signature == "" {
		body = io.LimitReader(body, maxUnsigned)
	}
	raw, err := io.ReadAll(body)
	if err != nil {
		return nil, err
	}
	if signature != "" && !same(signature, larkevent.Signature(stamp, header.Get(larkevent.EventRequestNonce), c.config.EncryptKey, string(raw))) {
		return nil, errors.New("its signature is wrong: check encrypt_key")
	}
	e, ok := c.decrypt(raw)
	switch {
	case !ok:
		return nil, errors.New("it is not encrypted with encrypt_key: set the same Encrypt Key in the developer console")
	case c.config.VerificationToken != "" && !same(cmp.Or(e.Header.Token, e.Token), c.config.VerificationToken):
		return nil, errors.New("its token is wrong: check verification_token")
	case e.Type == addressCheck:
	case signature == "":
		return nil, errors.New("it is not signed: let the X-Lark headers through the proxy")
	case !isRecent(stamp, e.Header.Created):
		return nil, errors.New("it is too old: check this machine's clock")
	}
	return e, nil
}

func (c *Channel) decrypt(body []byte) (_ *event, ok bool) {
	// The SDK panics if the last } of what it decrypts comes before the first {, as it can with a wrong key.
	defer func() { ok = recover() == nil && ok }()
	var sealed struct{ Encrypt string }
	if json.Unmarshal(body, &sealed) != nil {
		return nil, false
	}
	payload, err := larkevent.EventDecrypt(sealed.Encrypt, c.config.EncryptKey)
	if err != nil || !json.Valid(payload) {
		return nil, false
	}
	return c.decode(payload), true
}

// isRecent judges by the first of some times that is a number, whether of seconds or of a finer unit.
func isRecent(times ...string) bool {
	for _, t := range times {
		if seconds, err := strconv.ParseInt(text.Head(t, len("1700000000")), 10, 64); err == nil {
			return time.Since(time.Unix(seconds, 0)).Abs() < maxRequestAge
		}
	}
	return false
}

func same(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

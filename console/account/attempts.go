package account

import (
	"errors"
	"math"
	"net/http"
	"net/netip"
	"strconv"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/time/rate"

	"github.com/clawgate/clawgate/console/web"
)

// An address may guess wrong five times, and then once in twelve seconds. All together get ten times that.
const (
	freeGuesses = 5
	guessEvery  = 12 * time.Second
	crowd       = 10
)

// attempts limits wrong guesses, on each node by itself.
type attempts struct {
	// mu is held through an attempt, so that guesses sent together are counted one by one.
	mu        sync.Mutex
	all       *rate.Limiter
	byNetwork *simplelru.LRU[netip.Prefix, *rate.Limiter]
}

func newAttempts() *attempts {
	byNetwork, _ := simplelru.NewLRU[netip.Prefix, *rate.Limiter](1024, nil) // the size is positive
	return &attempts{all: rate.NewLimiter(rate.Every(guessEvery/crowd), freeGuesses*crowd), byNetwork: byNetwork}
}

// wrong refuses a guess, which counts against the limit.
func wrong(field, message string) error {
	return &web.Refusal{Status: http.StatusForbidden, Field: field, Message: message}
}

func (a *attempts) limit(serve func(*web.Request) error) func(*web.Request) error {
	return func(r *web.Request) error {
		a.mu.Lock()
		defer a.mu.Unlock()
		limits := []*rate.Limiter{a.of(r.RemoteAddr), a.all}
		for _, limit := range limits {
			if lacking := 1 - limit.Tokens(); lacking > 0 {
				seconds := int(math.Ceil(lacking / float64(limit.Limit())))
				r.W.Header().Set("Retry-After", strconv.Itoa(seconds))
				return web.Refuse(http.StatusTooManyRequests, r.Say("Too many wrong attempts. Try again in %d s.", seconds))
			}
		}
		err := serve(r)
		if refusal, ok := errors.AsType[*web.Refusal](err); ok && refusal.Status == http.StatusForbidden {
			for _, limit := range limits {
				limit.Allow()
			}
		}
		return err
	}
}

// of counts an IPv6 network as one address, since its owner has them all.
func (a *attempts) of(remote string) *rate.Limiter {
	from, _ := netip.ParseAddrPort(remote) // those that are no address share a limit
	address := from.Addr().Unmap()
	network, _ := address.Prefix(min(address.BitLen(), 64))
	limit, known := a.byNetwork.Get(network)
	if !known {
		limit = rate.NewLimiter(rate.Every(guessEvery), freeGuesses)
		a.byNetwork.Add(network, limit)
	}
	return limit
}

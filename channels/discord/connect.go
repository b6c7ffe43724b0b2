package discord

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/gorilla/websocket"
	"golang.org/x/time/rate"

	"github.com/clawgate/clawgate/channels/wire"
	"github.com/clawgate/clawgate/internal/await"
)

const (
	// Discord resets a bot's token at 1,000 identifies in a day. The budget allows
	// 300 at once and 600 more a day, so only a crash loop ever waits for it.
	identifyBurst = 300
	identifyCost  = 24 * time.Hour / 600
	// identifyGap is the least time that Discord wants between two identifies.
	identifyGap = 5 * time.Second
	// operatorPause spaces the checks on a fault that only a person can mend. It is longer than identifyCost.
	operatorPause = 3 * time.Minute

	readyTimeout = time.Minute
	// maxResumes is how often a session is tried, with no clear answer, before it is given up.
	maxResumes = 3
)

// errAgain ends a connection after which the next one is expected to work.
var errAgain = errors.New("asked by Discord to connect again")

var errNoContentIntent = errors.New("require_mention is false, which needs the Message Content intent: turn that on, on the Bot page of Discord's developer portal, or set require_mention to true")

// A fatalClose is Discord's word that no new session can work as things are.
type fatalClose struct {
	error
	// mendable says that the application's settings will show when one can.
	mendable bool
}

// stayConnected holds one connection after another until ctx ends.
func (r *receiver) stayConnected(ctx context.Context) {
	routine := rate.NewLimiter(rate.Every(time.Minute), 3) // reconnections that are made at once, and not reported
	wire.Persist(ctx, r.health.ofSocket, func() error {
		for {
			err := r.connect(ctx)
			if fatal, ok := errors.AsType[fatalClose](err); ok && r.awaitRemedy(ctx, fatal) {
				continue
			}
			if !errors.Is(err, errAgain) || !routine.Allow() {
				return err
			}
		}
	})
}

// awaitRemedy opens no socket until the REST API says that the token and its intents
// will do, and is false if ctx ends first. A change of the settings ends it too.
func (r *receiver) awaitRemedy(ctx context.Context, fatal fatalClose) bool {
	r.health.ofSocket(fatal)
	for await.Sleep(ctx, operatorPause) {
		if !fatal.mendable {
			continue
		}
		if app, err := r.api.application(ctx); err == nil && app.serves(r.config) {
			return true
		}
	}
	return false
}

// connect holds one connection for as long as it can, and returns why it ended.
func (r *receiver) connect(ctx context.Context) error {
	if r.resumes >= maxResumes {
		r.forgetSession()
	}
	s, now, err := r.open(ctx)
	if err != nil {
		return err
	}
	defer s.close()
	unready := time.AfterFunc(readyTimeout, func() { s.end(errSilent) })
	defer unready.Stop()

	for resuming := r.at.ID != ""; ; {
		f, err := s.next()
		switch {
		case err != nil:
			return r.explain(err)
		case f.Op == opHello && resuming:
			r.resumes++
			s.send(opResume, map[string]any{"token": r.config.token(), "session_id": r.at.ID, "seq": r.at.Seq})
		case f.Op == opHello:
			properties := map[string]string{"os": runtime.GOOS, "browser": "clawgate", "device": "clawgate"}
			s.send(opIdentify, map[string]any{"token": r.config.token(), "intents": r.intents(), "properties": properties})
		case f.Op == opReconnect, f.Op == opInvalidSession && string(f.Data) == "true":
			return errAgain
		case f.Op == opInvalidSession && r.at.ID == "":
			return wire.After(identifyGap, errors.New("a new session was refused, as it is within 5 seconds of the last; if this repeats, another program holds the token"))
		case f.Op == opInvalidSession, f.Op == opDispatch && resuming && f.Seq > r.at.Seq+1:
			// A replay that skips events is no better than none.
			r.forgetSession()
			return errAgain
		case f.Op == opDispatch:
			r.dispatch(ctx, f, now)
			if f.Kind == "READY" || f.Kind == "RESUMED" {
				resuming, r.resumes = false, 0
				unready.Stop()
				r.health.ofSocket(nil)
				r.connected()
			}
		}
	}
}

// open dials the session's own address if there is one, and else the common one,
// with which it learns the time by Discord's clock. It pays for an Identify if one must follow.
func (r *receiver) open(ctx context.Context) (s *socket, now time.Time, err error) {
	gateway := struct {
		URL string `json:"url"`
	}{r.at.URL}
	if gateway.URL == "" {
		header, err := r.api.do(ctx, call{doing: "find the gateway", method: http.MethodGet, endpoint: discordgo.EndpointGateway, into: &gateway})
		if err != nil {
			return nil, now, unreachable(err)
		}
		if now, err = http.ParseTime(header.Get("Date")); err != nil {
			now = time.Now()
		}
	}
	if wait := r.ledger.debt() - (identifyBurst-1)*identifyCost; wait > 0 && r.at.ID == "" {
		return nil, now, wire.After(wait, errors.New("holding back a new session, since Discord resets a token that starts 1,000 in a day: find out why the gateway or its connection restarts so often"))
	}
	if s, err = dial(ctx, r.api.client, gateway.URL); err != nil {
		r.at.URL = ""
		return nil, now, unreachable(err)
	}
	if r.at.ID == "" {
		if err := r.payForIdentify(now); err != nil {
			s.close()
			return nil, now, err
		}
	}
	return s, now, nil
}

func unreachable(err error) error {
	return fmt.Errorf("cannot reach Discord; check the network, and set proxy where Discord is blocked: %w", err)
}

// payForIdentify records an Identify before it is sent, so that a crash loop is counted too.
func (r *receiver) payForIdentify(now time.Time) error {
	paid := r.ledger
	paid.Setup, paid.Repaid = r.setup(), time.Now().Add(paid.debt()+identifyCost)
	if paid.Began == 0 {
		paid.Began = idAt(now)
	}
	// The stored cursor may name a session of another setup.
	if err := r.notes.save(ledgerKey, wire.JSON(paid), cursorKey, wire.JSON(r.queue.cursor(nil))); err != nil {
		return err
	}
	r.ledger = paid
	return nil
}

func (r *receiver) intents() discordgo.Intent {
	intents := discordgo.IntentGuilds | discordgo.IntentGuildMessages | discordgo.IntentDirectMessages
	if !r.config.requireMention() {
		intents |= discordgo.IntentMessageContent
	}
	return intents
}

func (r *receiver) setup() string { return fmt.Sprint(r.config.baseURL(), " ", r.intents()) }

func (r *receiver) forgetSession() {
	r.at.session, r.resumes = session{}, 0
	r.advance()
}

// explain acts on the code with which Discord closed the socket, if it did, and names the remedy.
func (r *receiver) explain(err error) error {
	closed, ok := errors.AsType[*websocket.CloseError](err)
	if !ok {
		return err
	}
	switch closed.Code {
	case 4003, 4007, 4009: // the session is gone
		r.forgetSession()
		return errAgain
	case 4004:
		err = errors.New(tokenRemedy)
	case 4014:
		err = errNoContentIntent
	case 4010, 4011:
		err = errors.New("the bot is in so many servers that Discord wants shards, which are not supported: use a bot that is in fewer than 2,500, and restart the gateway")
	case 4012, 4013:
		err = fmt.Errorf("this version of Discord's API or its intents is no longer accepted (%d): update Clawgate", closed.Code)
	default:
		return err
	}
	r.forgetSession()
	return fatalClose{err, closed.Code == 4004 || closed.Code == 4014}
}

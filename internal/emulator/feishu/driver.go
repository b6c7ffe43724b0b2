package feishu

import (
	"fmt"
	"slices"

	"github.com/clawgate/clawgate/internal/emulator/platform"
)

// NewDriver returns the platform as an app on the long connection sees it.
func NewDriver() platform.Driver { return New(Options{Insistent: true}) }

// NewWebhookDriver returns the platform as an app with a webhook sees it.
func NewWebhookDriver() platform.Driver { return New(Options{Insistent: true, Webhook: true}) }

// Name implements [platform.Driver].
func (*Server) Name() string { return "feishu" }

// Settings implements [platform.Driver].
func (s *Server) Settings() map[string]any {
	settings := object{"app_id": AppID, "app_secret": AppSecret, "base_url": s.URL}
	if s.options.Webhook {
		settings["encrypt_key"], settings["verification_token"] = EncryptKey, VerificationToken
	}
	return settings
}

// Secrets implements [platform.Driver].
func (s *Server) Secrets() []string {
	return look(s, func() []string { return append([]string{AppSecret, EncryptKey, VerificationToken}, s.handedOut...) })
}

// Traits implements [platform.Driver].
func (*Server) Traits() platform.Traits {
	return platform.Traits{Groups: true, Buttons: true, Edits: true, FilesIn: true, FilesOut: true, KeepsMessages: true, Idempotent: true, RateLimits: true}
}

// UserID implements [platform.Driver].
func (*Server) UserID(person int) string { return fmt.Sprintf("ou_person%d", person) }

// Direct implements [platform.Driver].
func (s *Server) Direct(person int) platform.Seat { return s.Seat(0, 0, person) }

// Group implements [platform.Driver].
func (s *Server) Group(group, thread, person int) platform.Seat {
	return s.seat(fmt.Sprintf("oc_group%d", group), thread, person)
}

// HangUp closes the idle connections.
func (s *Server) HangUp() { platform.HangUp(s.web.Config) }

// Violations implements [platform.Driver].
func (s *Server) Violations() []string {
	return look(s, func() []string { return slices.Clone(s.violations) })
}

// Changed implements [platform.Driver].
func (s *Server) Changed() <-chan struct{} {
	return look(s, func() chan struct{} { return s.changed })
}

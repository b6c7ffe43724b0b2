// Package stage runs a gateway's binary between the Telegram and model
// emulators, on loopback, for the demo, the tests and the benchmarks.
package stage

import (
	"errors"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/channels"
	adapter "github.com/clawgate/clawgate/channels/telegram"
	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/platform"
	"github.com/clawgate/clawgate/internal/emulator/telegram"
)

const (
	// Admin is the Telegram id of the gateway's admin. Everyone else is a member.
	Admin = 1
	// APIKey is the made-up key of the model.
	APIKey = "sk-emulated-key-that-opens-nothing"
)

// Settings returns the configuration of a gateway whose emulators are at the given URLs.
func Settings(telegramURL, modelURL string) config.Config {
	var c config.Config
	c.Models = map[string]llm.Config{config.MainModel: {BaseURL: modelURL + "/v1", APIKey: APIKey, Model: "scripted"}}
	c.Channels.Telegram = &adapter.Config{
		Token: telegram.Token, BaseURL: telegramURL,
		Access: channels.Access{AllowFrom: []channels.ID{"*"}, Admins: []channels.ID{channels.ID(strconv.Itoa(Admin))}},
	}
	c.Console.Listen = "127.0.0.1:0"
	c.Limits.DailyTokens.Member, c.Limits.DailyTokens.Members = new(0), new(0) // a long story spends a member's day in seconds
	return c
}

// A Stage is a data directory, the two emulators, and at most one gateway process.
type Stage struct {
	Telegram *telegram.Server
	Model    *model.Server
	Dir      string
	// Config and Env, which adds to PATH alone, take effect at the next Start.
	Config config.Config
	Env    []string

	binary  string
	servers []*http.Server
	process *exec.Cmd
}

// New starts the emulators, but not the gateway.
func New(binary, dir string, chats *telegram.Server, provider *model.Server) (*Stage, error) {
	s := &Stage{Telegram: chats, Model: provider, Dir: dir, binary: binary}
	var urls []string
	for _, handler := range []http.Handler{chats, provider} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			s.Close()
			return nil, err
		}
		server := &http.Server{Handler: handler}
		go func() { _ = server.Serve(listener) }() // until Close
		s.servers, urls = append(s.servers, server), append(urls, "http://"+listener.Addr().String())
	}
	s.Config = Settings(urls[0], urls[1])
	return s, nil
}

// Node returns a stage for one more process between the same emulators, on the same data directory and settings.
func (s *Stage) Node(name string, env ...string) *Stage {
	return &Stage{Telegram: s.Telegram, Model: s.Model, Dir: s.Dir, Config: s.Config, Env: append(env, "CLAWGATE_NODE="+name), binary: s.binary}
}

// Command returns a run of the binary on the stage's data directory.
func (s *Stage) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(s.binary, args...)
	cmd.Env = append([]string{"CLAWGATE_DATA_DIR=" + s.Dir, "PATH=" + os.Getenv("PATH")}, s.Env...)
	return cmd
}

// Start runs the gateway, without waiting for it to be ready.
func (s *Stage) Start() error {
	if err := config.Write(s.Dir, s.Config); err != nil {
		return err
	}
	log, err := os.OpenFile(s.logPath(), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	process := s.Command("gateway")
	process.Stdout, process.Stderr = log, log
	if err := process.Start(); err != nil {
		return err
	}
	s.process = process
	return nil
}

// PID returns the id of the running gateway.
func (s *Stage) PID() int { return s.process.Process.Pid }

// Stop sends the gateway a signal, waits for it to end, and returns how it did.
func (s *Stage) Stop(signal os.Signal) error {
	process := s.process
	if process == nil {
		return nil
	}
	s.process = nil
	return errors.Join(process.Process.Signal(signal), process.Wait())
}

// Kill ends the gateway as kill -9 does.
func (s *Stage) Kill() { _ = s.Stop(os.Kill) } // its error says that it was killed

// HangUp closes the connections to the emulators that are idle.
func (s *Stage) HangUp() {
	for _, server := range s.servers {
		platform.HangUp(server)
	}
}

// Log returns all that the gateway's processes have printed.
func (s *Stage) Log() string {
	output, _ := os.ReadFile(s.logPath()) // none before the first start
	return string(output)
}

func (s *Stage) logPath() string { return filepath.Join(s.Dir, "gateway.log") }

// Close ends the gateway and the emulators.
func (s *Stage) Close() {
	s.Kill()
	for _, server := range s.servers {
		server.Close()
	}
}

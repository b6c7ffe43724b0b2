package mcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/clawgate/clawgate/internal/secret"
	"github.com/clawgate/clawgate/internal/text"
)

const (
	keptOutput  = 16 << 10 // bytes; far more than is shown, so that no secret is shown in part
	shownOutput = 700      // characters
	// drainTime is how long output may still arrive, from a child, once a program has exited.
	drainTime = 200 * time.Millisecond
)

// A program is a running stdio server.
type program struct {
	cmd    *exec.Cmd
	exited chan struct{} // closed once it has exited and its output has been read
	output tail          // all that it wrote but messages
	mask   secret.Masker
}

// startProgram stands in for the SDK's CommandTransport, which would leave the
// program's children running, and would fail at any line that is not a message.
func (s *session) startProgram(server *Server, mask secret.Masker) (sdk.Transport, error) {
	if info, err := os.Stat(server.Dir); server.Dir != "" && (err != nil || !info.IsDir()) {
		return nil, fmt.Errorf("its cwd, %s, is not a folder", server.Dir)
	}
	p := &program{cmd: exec.Command(locate(server), server.Args...), exited: make(chan struct{}), mask: mask}
	messages, sink := io.Pipe()
	p.cmd.Dir, p.cmd.Env, p.cmd.WaitDelay = server.Dir, environment(server), drainTime
	p.cmd.Stdout, p.cmd.Stderr = &sieve{messages: sink, rest: &p.output, end: s.end}, &p.output
	input, err := p.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	family, err := startFamily(p.cmd)
	if err != nil {
		input.Close()
		if strings.Contains(server.Command, " ") && (errors.Is(err, exec.ErrNotFound) || errors.Is(err, os.ErrNotExist)) {
			return nil, errors.New("its command was not found: that must be one program, with the rest of the line in args")
		}
		return nil, fmt.Errorf("it could not be started: %w", err)
	}
	go func() {
		_ = p.cmd.Wait() // the outcome is in cmd.ProcessState
		close(p.exited)
		sink.Close()
	}()
	s.program = p
	s.release = append(s.release, func() {
		input.Close() // the protocol's request to exit
		messages.Close()
		waitFor(p.exited, grace)
		family.end(p.exited)
	})
	return &sdk.IOTransport{Reader: messages, Writer: input, MaxLineLength: -1}, nil // the sieve bounds lines
}

// locate looks for a bare command on the server's own PATH, if it is given one.
func locate(server *Server) string {
	if filepath.Base(server.Command) == server.Command {
		for _, dir := range filepath.SplitList(server.Env["PATH"]) {
			if path, err := exec.LookPath(filepath.Join(dir, server.Command)); err == nil && filepath.IsAbs(path) {
				return path
			}
		}
	}
	return server.Command
}

func environment(server *Server) []string {
	variables := []string{} // nil would mean the gateway's whole environment
	for _, name := range usualVariables {
		if value, ok := os.LookupEnv(name); ok {
			variables = append(variables, name+"="+value)
		}
	}
	for name, value := range server.Env {
		variables = append(variables, name+"="+value)
	}
	return variables
}

// hasExited knows that before the session does, which still reads the last messages. A nil program has not.
func (p *program) hasExited() bool {
	if p == nil {
		return false
	}
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// explain adds to an error what the program said last, or replaces it with how the program exited.
func (p *program) explain(err error) error {
	if _, silent := errors.AsType[silence](err); !silent && waitFor(p.exited, 2*drainTime) {
		err = fmt.Errorf("its program ended (%s)", p.cmd.ProcessState)
	}
	if said := strings.TrimSpace(p.mask.Hide(p.output.String())); said != "" {
		return fmt.Errorf("%w; its last output: %s", err, text.Tail(said, shownOutput))
	}
	return err
}

// A sieve parts a program's messages from the banners and logs that many write
// among them. It never fails, so that the program is not ended by a broken pipe.
type sieve struct {
	messages, rest io.Writer
	end            context.CancelCauseFunc // the session
	line           []byte
}

func (s *sieve) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		if s.line = append(s.line, part...); len(s.line) > maxMessage {
			s.end(errTooLarge)
			s.line = nil
		}
		if !bytes.HasSuffix(s.line, []byte("\n")) {
			continue
		}
		if line := bytes.TrimSpace(s.line); isMessage(line) {
			_, _ = s.messages.Write(append(line, '\n'))
		} else {
			_, _ = s.rest.Write(s.line)
		}
		s.line = nil
	}
	return len(p), nil
}

func isMessage(line []byte) bool {
	return bytes.HasPrefix(bytes.TrimPrefix(line, []byte("[")), []byte("{")) && bytes.Contains(line, []byte(`"jsonrpc"`))
}

// A tail keeps the end of what is written to it. It is safe for concurrent use.
type tail struct {
	mu   sync.Mutex
	kept []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, p[max(0, len(p)-keptOutput):]...)
	t.kept = t.kept[max(0, len(t.kept)-keptOutput):]
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.kept)
}

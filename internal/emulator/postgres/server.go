// Package postgres starts real, temporary PostgreSQL servers for tests, on loopback, from the installed binaries.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
)

// Password is that of the user in every URL, for tests that look for it in logs.
const Password = "pg-secret-4f9a"

// nobody is the user as whom a server runs for root, whom PostgreSQL refuses.
const nobody = 65534

var errAbsent = errors.New("PostgreSQL is not installed (on Debian: apt-get install postgresql)")

// A Server is one PostgreSQL with its files.
type Server struct {
	bin, dir string
	port     int
	synced   bool
	// The janitor stops the server and removes its files once the leash is closed, as it is however the process ends.
	janitor   *exec.Cmd
	leash     io.Closer
	databases atomic.Int64
}

var shared = sync.OnceValues(func() (*Server, error) { return start(false) })

// Database returns the URL of a new, empty database on a server that the process's tests share, and that never waits for the disk.
// Without PostgreSQL it skips the test or, where CI is set, fails it.
func Database(t testing.TB) string {
	t.Helper()
	s, err := shared()
	check(t, err)
	return s.Database(t)
}

// Start returns a server for one test or benchmark, which syncs as any other does. Without PostgreSQL it is like [Database].
func Start(t testing.TB) *Server {
	t.Helper()
	s, err := start(true)
	check(t, err)
	t.Cleanup(s.remove)
	return s
}

func check(t testing.TB, err error) {
	t.Helper()
	if errors.Is(err, errAbsent) && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func start(synced bool) (_ *Server, err error) {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if onPath, err := exec.LookPath("initdb"); err == nil {
		found = append(found, onPath)
	}
	if found == nil {
		return nil, errAbsent
	}
	s := &Server{bin: filepath.Dir(found[len(found)-1]), synced: synced}
	if s.dir, err = os.MkdirTemp("", "clawgate-postgres-"); err != nil {
		return nil, err
	}
	if os.Geteuid() == 0 {
		if err := os.Chown(s.dir, nobody, nobody); err != nil {
			return nil, err
		}
	}
	s.janitor = s.command("sh", "-c", `trap '' INT TERM; read _; "$0" stop -D data -m immediate; rm -rf "$1"`, filepath.Join(s.bin, "pg_ctl"), s.dir)
	if s.leash, err = s.janitor.StdinPipe(); err != nil {
		return nil, err
	}
	if err := s.janitor.Start(); err != nil {
		return nil, err
	}
	// The collation is a language's, as on most servers, so that a query which counts on the order of bytes fails.
	err = s.run("initdb", "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync", "--locale=C", "--locale-provider=icu", "--icu-locale=en-US")
	if err != nil {
		return nil, err
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s.port = free.Addr().(*net.TCPAddr).Port
	free.Close()
	if err := s.launch(); err != nil {
		return nil, err
	}
	return s, s.exec(`CREATE ROLE clawgate LOGIN PASSWORD '` + Password + `'`)
}

func (s *Server) remove() {
	s.leash.Close()
	_ = s.janitor.Wait() // the server may be stopped already
}

func (s *Server) command(args ...string) *exec.Cmd {
	if os.Geteuid() == 0 {
		args = append([]string{"setpriv", "--reuid", strconv.Itoa(nobody), "--regid", strconv.Itoa(nobody), "--clear-groups"}, args...)
	}
	command := exec.Command(args[0], args[1:]...)
	command.Dir = s.dir
	return command
}

func (s *Server) run(program string, args ...string) error {
	if output, err := s.command(append([]string{filepath.Join(s.bin, program)}, args...)...).CombinedOutput(); err != nil {
		log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
		return fmt.Errorf("%s: %w\n%s%s", program, err, output, log)
	}
	return nil
}

func (s *Server) launch() error {
	return s.run("pg_ctl", "start", "-D", "data", "-l", "log", "-o",
		fmt.Sprintf("-h 127.0.0.1 -p %d -c unix_socket_directories= -c max_connections=300 -c fsync=%t -c full_page_writes=%[2]t", s.port, s.synced))
}

func (s *Server) exec(statement string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, fmt.Sprintf("postgres://postgres@127.0.0.1:%d/postgres?sslmode=disable", s.port))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}

// Database returns the URL of a new, empty database. Its user owns it, and has no other rights.
func (s *Server) Database(t testing.TB) string {
	t.Helper()
	name := fmt.Sprint("test", s.databases.Add(1))
	check(t, s.exec(`CREATE DATABASE `+name+` OWNER clawgate`))
	return fmt.Sprintf("postgres://clawgate:%s@127.0.0.1:%d/%s?sslmode=disable", Password, s.port, name)
}

// Stop ends every session, and the server.
func (s *Server) Stop(t testing.TB) {
	t.Helper()
	check(t, s.run("pg_ctl", "stop", "-D", "data", "-m", "fast"))
}

// Crash ends the server with no checkpoint, so that it must recover from its log.
func (s *Server) Crash(t testing.TB) {
	t.Helper()
	check(t, s.run("pg_ctl", "stop", "-D", "data", "-m", "immediate"))
}

// Resume starts the server again, at the same address, and returns once it takes connections.
func (s *Server) Resume(t testing.TB) {
	t.Helper()
	check(t, s.launch())
}

// Restart is Stop and then Resume.
func (s *Server) Restart(t testing.TB) {
	t.Helper()
	s.Stop(t)
	s.Resume(t)
}

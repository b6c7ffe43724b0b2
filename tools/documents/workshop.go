package documents

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/files"
)

// The files in a job's folder.
const (
	inputFile    = "input"    // what is read, or written from
	previousFile = "previous" // what the output is to replace, if anything of it is kept
	outputFile   = "output"
)

// A workshop runs jobs, a few at a time. It is the gateway's side of the work.
type workshop struct {
	cache    string
	programs string // the PATH in which converters are looked for
	slots    chan struct{}
	limits   limits
}

type limits struct {
	Time   time.Duration
	Memory uint64 // bytes
	Text   int    // characters
}

// An order is a job with its files. All paths are resolved arguments, and optional.
type order struct {
	job
	input    string
	inline   string // the input, if that has no path
	previous string
	output   string
}

// run carries out an order, and replaces its output only if all went well.
func (w *workshop) run(ctx context.Context, env tools.Env, o order) (tools.Result, error) {
	select {
	case w.slots <- struct{}{}:
		defer func() { <-w.slots }()
	case <-ctx.Done():
		return tools.Result{}, ctx.Err()
	}
	dir, err := w.newFolder()
	if err != nil {
		return tools.Result{}, fmt.Errorf("the gateway has no room to work on documents: %w", err)
	}
	defer os.RemoveAll(dir)
	if err := o.stage(ctx, env, dir); err != nil {
		return tools.Result{}, err
	}
	report, err := w.delegate(ctx, env, dir, o.job)
	if err != nil || o.output == "" {
		return tools.Result{Text: report}, err
	}
	output, err := os.Open(filepath.Join(dir, outputFile))
	if err != nil {
		return tools.Result{}, err
	}
	defer output.Close()
	return tools.Result{Text: report}, files.Replace(env, o.output, output)
}

// newFolder makes a job's folder, and removes any that a power cut has left.
func (w *workshop) newFolder() (string, error) {
	jobs := filepath.Join(w.cache, "jobs")
	if err := os.MkdirAll(jobs, 0o700); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(jobs, "")
	if err != nil {
		return "", err
	}
	made, err := os.Stat(dir) // ages go by the disk's clock
	if err != nil {
		return "", err
	}
	others, _ := os.ReadDir(jobs) // tidying is best effort
	for _, other := range others {
		if info, err := other.Info(); err == nil && made.ModTime().Sub(info.ModTime()) > 2*tools.Timeout {
			_ = os.RemoveAll(filepath.Join(jobs, other.Name()))
		}
	}
	return dir, nil
}

// stage puts the order's files in dir.
func (o order) stage(ctx context.Context, env tools.Env, dir string) error {
	fetch := func(path, name string) error {
		return files.Read(ctx, env, path, func(content io.Reader, size int64) error {
			if size > maxFile {
				return fmt.Errorf("%s has %d bytes, over the limit of %d MB; ask for it in parts", files.Display(env, path), size, maxFile>>20)
			}
			return create(filepath.Join(dir, name), func(w io.Writer) error {
				_, err := io.Copy(w, content)
				return err
			})
		})
	}
	if o.previous != "" {
		if err := fetch(o.previous, previousFile); err != nil {
			return err
		}
	}
	if o.input == "" {
		return os.WriteFile(filepath.Join(dir, inputFile), []byte(o.inline), 0o600)
	}
	return fetch(o.input, inputFile)
}

func create(path string, fill func(io.Writer) error) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(fill(f), f.Close())
}

// delegate has a worker do the job in dir, and returns its report.
func (w *workshop) delegate(ctx context.Context, env tools.Env, dir string, j job) (string, error) {
	limited, cancel := context.WithTimeout(ctx, w.limits.Time)
	defer cancel()
	var report strings.Builder
	var complaint bytes.Buffer
	cmd := Role.Command(limited)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + w.programs}
	cmd.Stdout, cmd.Stderr = &report, &complaint
	isolate(cmd)
	lifeline, err := cmd.StdinPipe() // open until the worker has ended, or the gateway has
	if err != nil {
		return "", err
	}
	if err := cmd.Start(); err != nil {
		return "", fmt.Errorf("start a document worker: %w", err)
	}
	j.Limits, j.Cache = w.limits, w.cache
	_ = gob.NewEncoder(lifeline).Encode(j) // it fails only if the worker has, which Wait reports
	err = cmd.Wait()
	exit, _ := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		return report.String(), nil
	case limited.Err() != nil:
		return "", fmt.Errorf("%s takes longer than the limit of %v; ask for less of it, or for another copy", j.Input, w.limits.Time)
	case exit != nil && exit.ExitCode() == 1:
		return "", errors.New(strings.TrimSpace(complaint.String()))
	}
	slog.Warn("document worker crashed", "error", err)
	slog.Debug("the worker's last words, which can quote the document", "output", text.Head(env.Mask.Hide(complaint.String()), 2000))
	return "", fmt.Errorf("%s could not be handled, and is probably damaged; ask for another copy", j.Input)
}

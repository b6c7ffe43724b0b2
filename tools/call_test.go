package tools_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/clawgate/clawgate/internal/secret"
	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/internal/tooltest"
)

// runHandler runs a tool that consists of handle.
func runHandler(ctx context.Context, handle func(context.Context) (tools.Result, error)) tools.Result {
	tool := tools.New(tools.Tool{Name: "probe"}, struct{}{},
		func(ctx context.Context, _ tools.Env, _ struct{}) (tools.Result, error) { return handle(ctx) })
	call, err := tools.NewRegistry(secret.NewMasker(tooltest.Secret), tool).Prepare("probe", "", tools.Scope{})
	if err != nil {
		panic(err)
	}
	return call.Run(ctx)
}

func returning(text string) string {
	return runHandler(context.Background(), func(context.Context) (tools.Result, error) { return tools.Result{Text: text}, nil }).Text
}

func TestC41ResultIsCutAtACharacterAfterMasking(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		piece := rapid.SampledFrom([]string{"a", "é", "中", "😀", tooltest.Secret})
		whole := strings.Repeat(rapid.SampledFrom([]string{"a", "中", "😀"}).Draw(t, "filler"), tools.MaxBody-rapid.IntRange(0, 30).Draw(t, "short")) +
			strings.Join(rapid.SliceOfN(piece, 30, 30).Draw(t, "edge"), "") +
			strings.Repeat("z", rapid.IntRange(0, 1000).Draw(t, "more"))
		masked := strings.ReplaceAll(whole, tooltest.Secret, secret.Mask)
		length := utf8.RuneCountInString(masked)

		got := returning(whole)
		head, marker, cut := strings.Cut(got, "\n[Cut")
		switch {
		case !utf8.ValidString(got) || utf8.RuneCountInString(got) > tools.MaxResult:
			t.Fatalf("not valid UTF-8, or too long at %d characters", utf8.RuneCountInString(got))
		case cut != (length > tools.MaxResult) || !cut && got != masked:
			t.Fatalf("cut is %t for %d characters", cut, length)
		case !strings.HasPrefix(masked, head) || cut && !strings.Contains(marker, fmt.Sprint(length)):
			t.Fatalf("not the masked start with its length: %q", got[len(got)-300:])
		}
	})
}

func TestResultIsValidAndNeverEmpty(t *testing.T) {
	for text, want := range map[string]string{"": "(no output)", "\n\n": "(no output)", "中\xe4\xb8\x00�": `中\xe4\xb8\x00�`} {
		if got := returning(text); !reflect.DeepEqual(got, want) {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestErrorsAndPanicsBecomeFailedResults(t *testing.T) {
	var log strings.Builder
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))

	got := runHandler(t.Context(), func(context.Context) (tools.Result, error) { panic(tooltest.Secret) })
	if !got.Failed || !strings.Contains(got.Text, "internal fault") || !strings.Contains(log.String(), "cause=[secret]") {
		t.Errorf("got %+v and the log %s", got, &log)
	}
	got = runHandler(t.Context(), func(context.Context) (tools.Result, error) {
		return tools.Result{WorkDir: "/"}, errors.New("bad key " + tooltest.Secret)
	})
	if want := (tools.Result{Text: "Error: bad key [secret]", Failed: true}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestSlowToolTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		got := runHandler(t.Context(), func(ctx context.Context) (tools.Result, error) {
			<-ctx.Done()
			return tools.Result{}, ctx.Err()
		})
		if took := time.Since(start); !got.Failed || !strings.Contains(got.Text, "out of time") || took != 300*time.Second {
			t.Errorf("got %+v after %s", got, took)
		}
	})
}

func TestCancelledCallDoesNotStart(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if got := runHandler(ctx, func(context.Context) (tools.Result, error) { return tools.Result{Text: "ran"}, nil }); !got.Failed {
		t.Errorf("got %+v", got)
	}
}

func TestMaskedStreamEqualsMaskedWhole(t *testing.T) {
	const inner = "made¤up" // a secret inside another
	env := tools.Env{Mask: secret.NewMasker(tooltest.Secret, inner)}
	rapid.Check(t, func(t *rapid.T) {
		pattern := strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{tooltest.Secret, inner, "x", "中"}), 1, 8).Draw(t, "pattern"), "")
		whole := strings.Repeat("-", rapid.IntRange(0, 50).Draw(t, "shift")) + strings.Repeat(pattern, 150_000/len(pattern))
		got, err := io.ReadAll(env.Masked(io.MultiReader(iotest.HalfReader(strings.NewReader(whole)), iotest.ErrReader(io.ErrClosedPipe))))
		if !errors.Is(err, io.ErrClosedPipe) || string(got) != env.Mask.Hide(whole) {
			t.Fatalf("the stream differs, or lost its error (%v)", err)
		}
	})
}

// Package browser drives Chromium for tests, as a person would. All tests of a package share one process.
package browser

import (
	"context"
	"flag"
	"os"
	"os/exec"
	"slices"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
)

var screenshots = flag.String("screenshots", "", "save a picture of each page in this `folder`, at desktop and phone widths, light and dark")

var shared struct {
	once sync.Once
	ctx  context.Context
	err  error
	stop func()
}

// Close ends the browser, if a test has started it. TestMain calls it.
func Close() {
	if shared.stop != nil {
		shared.stop()
	}
}

func start(t testing.TB) context.Context {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil {
		path, err = exec.LookPath("chromium-browser")
	}
	if err != nil && os.Getenv("CI") != "" {
		t.Fatal("CI needs chromium on PATH")
	} else if err != nil {
		t.Skip("this test needs chromium on PATH")
	}
	shared.once.Do(func() {
		options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
			chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.Flag("no-sandbox", os.Geteuid() == 0),
			chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
			chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"),
			chromedp.Flag("use-fake-device-for-media-stream", true), chromedp.Flag("use-fake-ui-for-media-stream", true),
			chromedp.Flag("accept-lang", "en-GB"), chromedp.Flag("hide-scrollbars", true),
		})
		allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
		ctx, cancel := chromedp.NewContext(allocator)
		shared.ctx, shared.err, shared.stop = ctx, chromedp.Do(ctx), func() { cancel(); release() }
	})
	if shared.err != nil {
		t.Fatalf("start Chromium: %v", shared.err)
	}
	return shared.ctx
}

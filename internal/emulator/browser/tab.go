package browser

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/clawgate/clawgate/internal/emulator/must"
)

const patience = 30 * time.Second

// A Tab has cookies of its own. Its methods wait for what they need, and end the test if that does not come.
// Any error of a script, and anything that a content security policy blocks, fails the test too.
//
// A selector is CSS, and means the first such element that shows. "CSS >> words" means the first that holds the words.
type Tab struct {
	t    testing.TB
	ctx  context.Context
	base string
}

// Open returns an empty tab of desktop size, whose paths are relative to base.
func Open(t testing.TB, base string) *Tab {
	t.Helper()
	ctx, cancel := chromedp.NewContext(start(t), chromedp.WithNewBrowserContext())
	tab, heard := &Tab{t, ctx, base}, make(chan struct{})
	if err := chromedp.Do(ctx); err != nil {
		cancel()
		t.Fatalf("open a tab: %v", err)
	}
	messages := chromedp.Console(ctx)
	go func() {
		defer close(heard)
		for m, err := range messages {
			if err != nil {
				return
			}
			if m.IsException() || m.Type == "error" && m.Source != "network" { // a refused form is no fault
				t.Errorf("the browser reports: %v", m)
			}
		}
	}()
	t.Cleanup(func() { cancel(); <-heard })
	tab.Resize(1280, 800)
	return tab
}

func (tab *Tab) check(err error) {
	tab.t.Helper()
	if err != nil {
		tab.t.Fatal(err)
	}
}

// Do runs any of chromedp's actions.
func (tab *Tab) Do(actions ...chromedp.Action[chromedp.Void]) {
	tab.t.Helper()
	ctx, cancel := context.WithTimeout(tab.ctx, patience)
	defer cancel()
	tab.check(chromedp.Do(ctx, actions...))
}

// Resize sets the size of the window.
func (tab *Tab) Resize(width, height int64) { tab.Do(chromedp.EmulateViewport(width, height)) }

// Go opens a path, or a whole address.
func (tab *Tab) Go(address string) {
	tab.t.Helper()
	if strings.HasPrefix(address, "/") {
		address = tab.base + address
	}
	tab.Do(chromedp.Navigate(address))
}

// Reload loads the page again.
func (tab *Tab) Reload() { tab.t.Helper(); tab.Do(chromedp.Reload()) }

// Eval returns the value of an expression, as text. It waits for a promise.
func (tab *Tab) Eval(expression string) string {
	tab.t.Helper()
	value, err := tab.eval(expression)
	tab.check(err)
	return value
}

func (tab *Tab) eval(expression string) (string, error) {
	ctx, cancel := context.WithTimeout(tab.ctx, patience)
	defer cancel()
	return chromedp.Run(ctx, chromedp.Evaluate[string](`(async () => String(await (`+expression+`) ?? ""))()`, chromedp.EvalAwaitPromise))
}

// Until waits for an expression to be true, across page loads, and returns its value.
func (tab *Tab) Until(expression string) string {
	tab.t.Helper()
	return tab.until(expression, expression)
}

func (tab *Tab) until(what, expression string) string {
	tab.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(15 * time.Millisecond) {
		value, err := tab.eval(`document.readyState === "complete" && (` + expression + `) || ""`)
		if err == nil && value != "" {
			return value
		}
		if time.Now().After(deadline) {
			page, _ := tab.eval(`location.href + "\n" + document.body.innerText`)
			tab.t.Fatalf("waited in vain for %s (%v) at %.3000s", what, err, page)
		}
	}
}

// element returns an expression for what a selector means.
func element(selector string) string {
	css, words, _ := strings.Cut(selector, " >> ")
	return fmt.Sprintf(`[...document.querySelectorAll(%s)].find(e => e.checkVisibility() && e.textContent.includes(%s))`, must.JSON(css), must.JSON(words))
}

// Wait waits for an element to show.
func (tab *Tab) Wait(selector string) { tab.t.Helper(); tab.until(selector, element(selector)) }

// WaitGone waits until no such element shows.
func (tab *Tab) WaitGone(selector string) {
	tab.t.Helper()
	tab.until("the end of "+selector, "!"+element(selector))
}

// Text returns the text that an element shows.
func (tab *Tab) Text(selector string) string {
	tab.t.Helper()
	return strings.TrimSpace(tab.until(selector, element(selector)+`?.innerText.concat(" ")`))
}

// Click clicks an element with the mouse, once it is enabled and nothing covers it.
// If the page changes under the mouse, that click does nothing and another is made.
func (tab *Tab) Click(selector string) {
	tab.t.Helper()
	for range 5 {
		var x, y float64
		_, err := fmt.Sscan(tab.until(selector+" to take a click", `(find => {
			const e = find();
			if (!e || e.disabled) return;
			e.scrollIntoView({block: "nearest"});
			const box = e.getClientRects()[0], x = box.x + box.width/2, y = box.y + box.height/2;
			if (!e.contains(document.elementFromPoint(x, y))) return;
			window.aim?.abort();
			const aim = window.aim = new AbortController();
			addEventListener("click", event => {
				if (e.contains(event.target) || find()?.contains(event.target)) return aim.abort();
				event.preventDefault();
				event.stopImmediatePropagation();
			}, {capture: true, signal: aim.signal});
			return x + " " + y;
		})(() => `+element(selector)+`)`), &x, &y)
		tab.check(err)
		tab.Do(chromedp.MouseClickXY(x, y))
		if missed, _ := tab.eval(`window.aim?.signal.aborted === false ? "yes" : ""`); missed == "" { // it fails while the click leads to another page
			return
		}
	}
	tab.t.Fatalf("%s does not keep still for a click", selector)
}

// Type replaces the text of a field.
func (tab *Tab) Type(selector, text string) {
	tab.t.Helper()
	tab.until(selector, `(e => e && (e.focus(), e.select(), true))(`+element(selector)+`)`)
	_, err := chromedp.Call(tab.ctx, input.InsertText, input.InsertTextParams{Text: text})
	tab.check(err)
}

// Press presses keys, such as "y" or kb.Enter.
func (tab *Tab) Press(keys string) { tab.t.Helper(); tab.Do(chromedp.KeyEvent(keys)) }

// Choose sets the value of a list or a slider.
func (tab *Tab) Choose(selector, value string) {
	tab.t.Helper()
	tab.until(selector+" to take "+value, fmt.Sprintf(`(e => e && (e.value = %[1]s, e.value === %[1]s) &&
		["input", "change"].map(name => e.dispatchEvent(new Event(name, {bubbles: true}))))(%[2]s)`, must.JSON(value), element(selector)))
}

// Upload gives a file to a file input, which may be hidden. The selector is plain CSS.
func (tab *Tab) Upload(selector, name string, content []byte) {
	tab.t.Helper()
	path := filepath.Join(tab.t.TempDir(), name)
	tab.check(os.WriteFile(path, content, 0o600))
	tab.until(selector, "document.querySelector("+must.JSON(selector)+")") // and for the script that hears of the choice
	tab.Do(chromedp.SetUploadFiles(chromedp.CSS(selector), []string{path}))
}

// Download clicks an element, and returns the file that the browser then saves.
func (tab *Tab) Download(selector string) (name string, content []byte) {
	tab.t.Helper()
	dir := tab.t.TempDir()
	_, err := chromedp.CallBrowser(tab.ctx, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{
		Behavior: "allow", DownloadPath: dir, BrowserContextID: chromedp.FromContext(tab.ctx).BrowserContextID,
	})
	tab.check(err)
	tab.Click(selector)
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(15 * time.Millisecond) {
		saved, _ := os.ReadDir(dir)
		if len(saved) == 1 && !strings.HasSuffix(saved[0].Name(), ".crdownload") && !strings.HasPrefix(saved[0].Name(), ".") {
			content, err = os.ReadFile(filepath.Join(dir, saved[0].Name()))
			tab.check(err)
			return saved[0].Name(), content
		}
	}
	tab.t.Fatalf("%s saved no file", selector)
	return "", nil
}

// Shot saves NAME-desktop-light.png and its three siblings, if -screenshots asks for them.
func (tab *Tab) Shot(name string) {
	tab.t.Helper()
	if *screenshots == "" {
		return
	}
	tab.check(os.MkdirAll(*screenshots, 0o750))
	for device, size := range map[string][2]int64{"desktop": {1280, 800}, "phone": {390, 800}} {
		tab.Resize(size[0], size[1])
		for _, theme := range []string{"dark", "light"} {
			_, err := chromedp.Call(tab.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
				Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}},
			})
			tab.check(err)
			tab.Eval(`new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))`)
			picture, err := chromedp.Run(tab.ctx, chromedp.FullScreenshot(100))
			tab.check(err)
			tab.check(os.WriteFile(filepath.Join(*screenshots, name+"-"+device+"-"+theme+".png"), picture, 0o600))
		}
		if tab.Eval(`document.documentElement.scrollWidth > innerWidth`) == "true" {
			tab.t.Errorf("%s is wider than a %s", name, device)
		}
	}
	tab.Resize(1280, 800)
}

package console_test

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/clawgate/clawgate/internal/consoletest"
)

func TestFirstLoginInChromium(t *testing.T) {
	t.Parallel()
	g := consoletest.New(t)
	g.Run()
	tab := g.Browser("/")
	tab.Type("[name=code]", "AAAA-AAAA-AAAA-AAAA")
	tab.Type("[name=password]", consoletest.Password)
	tab.Type("[name=again]", consoletest.Password)
	tab.Press(kb.Enter)
	tab.Wait(".field .form-error >> That code is wrong")
	tab.Shot("setup")
	tab.Type("[name=code]", " "+strings.ToLower(g.Code))
	tab.Press(kb.Enter) // the passwords are still there
	tab.Click("#sidebar a >> admin")
	tab.Wait("h1 >> Account")
	tab.Shot("account")
	if cookies := tab.Eval("document.cookie"); cookies != "" {
		t.Errorf("a script can read %s", cookies)
	}

	tab.Click("button >> Sign out")
	tab.Wait("h1 >> Sign in")
	tab.Go("/account")
	tab.Click("[name=language]")
	tab.Wait("h1 >> 登录")
	tab.Shot("login")
	tab.Type("[name=name]", "Admin")
	tab.Type("[name=password]", consoletest.Password)
	tab.Press(kb.Enter)
	tab.Wait("h1 >> 账户")
}

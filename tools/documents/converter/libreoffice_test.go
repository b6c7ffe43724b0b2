//go:build unix

package converter

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/clawgate/clawgate/tools/internal/tooltest"
)

// The settings are tried without Landlock, which would hide their failure.
func TestSettingsKeepLibreOfficeFromFetchingLinkedPictures(t *testing.T) {
	if _, err := exec.LookPath("soffice"); err != nil {
		t.Skip("soffice is not installed")
	}
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.NotFound(w, r)
	}))
	defer server.Close()
	dir := t.TempDir()
	t.Chdir(dir)
	convert := func(name, format string) int32 {
		tooltest.Check(t, exec.Command("soffice", "-env:UserInstallation=file://"+dir+"/profile", "--headless", "--convert-to", format, name).Run())
		_, err := os.Stat("linked." + format)
		tooltest.Check(t, err)
		return requests.Swap(0)
	}
	const space = "urn:oasis:names:tc:opendocument:xmlns:"
	tooltest.Check(t, os.WriteFile("linked.fodt", []byte(`<?xml version="1.0"?><office:document office:mimetype="application/vnd.oasis.opendocument.text"
		xmlns:office="`+space+`office:1.0" xmlns:text="`+space+`text:1.0" xmlns:draw="`+space+`drawing:1.0" xmlns:xlink="http://www.w3.org/1999/xlink">
		<office:body><office:text><text:p><draw:frame text:anchor-type="paragraph"><draw:image xlink:href="`+server.URL+`/a.png"/></draw:frame>
		</text:p></office:text></office:body></office:document>`), 0o600))
	if convert("linked.fodt", "doc") == 0 {
		t.Skip("this LibreOffice fetches nothing even by default")
	}
	tooltest.Check(t, os.WriteFile(filepath.Join("profile", "user", "registrymodifications.xcu"), settings, 0o600))
	if n := convert("linked.doc", "docx"); n > 0 {
		t.Errorf("it made %d requests", n)
	}
}

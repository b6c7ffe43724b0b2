package converter

import (
	_ "embed"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

//go:embed libreoffice.xcu
var settings []byte

// launchers are LibreOffice's names, and its places on systems that leave it out of PATH.
var launchers = []string{
	"soffice", "libreoffice",
	"/Applications/LibreOffice.app/Contents/MacOS/soffice",
	`C:\Program Files\LibreOffice\program\soffice.com`,
}

// LibreOffice reads a file with the named import filter and no other, and saves it
// in a format such as "docx". The file's name has no extension; the result's has the format.
func LibreOffice(name, filter, format string) (string, error) {
	profile, err := filepath.Abs("profile")
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Join(profile, "user"), 0o700); err != nil {
		return "", err
	}
	if err := os.WriteFile(filepath.Join(profile, "user", "registrymodifications.xcu"), settings, 0o600); err != nil {
		return "", err
	}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(profile), "/")}
	for _, launcher := range launchers {
		_, complaints, err := Run(launcher, "-env:UserInstallation="+address.String(),
			"--headless", "--norestore", "--nolockcheck", "--infilter="+filter, "--convert-to", format, name)
		if errors.Is(err, ErrMissing) {
			continue
		}
		// Its exit status is 0 even when it fails.
		converted := name + "." + format
		if _, statErr := os.Stat(converted); err != nil || statErr != nil {
			lines := strings.Split(strings.TrimSpace(complaints), "\n")
			return "", fmt.Errorf("LibreOffice could not open it: %s", lines[len(lines)-1])
		}
		return converted, nil
	}
	return "", fmt.Errorf("LibreOffice is %w", ErrMissing)
}

package converter

import (
	"crypto/md5"
	_ "embed"
	"encoding/binary"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"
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
	found := slices.IndexFunc(launchers, func(launcher string) bool { _, err := exec.LookPath(launcher); return err == nil })
	if found < 0 {
		return "", fmt.Errorf("LibreOffice is %w", ErrMissing)
	}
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
	converted := name + "." + format
	convert := func(profile string) (string, error) {
		address := (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(profile), "/")}).String()
		defer os.Remove(socketOf(address))
		_, complaints, err := Run(launchers[found], "-env:UserInstallation="+address,
			"--headless", "--norestore", "--nolockcheck", "--infilter="+filter, "--convert-to", format, name)
		// Its exit status is 0 even when it fails.
		if _, statErr := os.Stat(converted); err != nil || statErr != nil {
			lines := strings.Split(strings.TrimSpace(complaints), "\n")
			return "", fmt.Errorf("LibreOffice could not open it: %s", lines[len(lines)-1])
		}
		return converted, nil
	}
	if _, err := convert(profile); err == nil {
		return converted, nil
	}
	// It restarts once it has set up a profile, and when confined then finds its own
	// socket in the way. A profile in another place has another socket.
	if err := os.Rename(profile, profile+"2"); err != nil {
		return "", err
	}
	return convert(profile + "2")
}

// socketFolder is where LibreOffice insists on making a socket.
const socketFolder = "/tmp"

// socketOf returns the socket that LibreOffice makes for a profile's URL. Confined, it
// cannot remove that: the right to do so would cover every file in the folder.
func socketOf(profile string) string {
	wide, _ := binary.Append(nil, binary.NativeEndian, utf16.Encode([]rune(profile))) // their size is fixed
	name := fmt.Appendf(nil, "OSL_PIPE_%d_SingleOfficeIPC_", os.Getuid())
	for _, b := range md5.Sum(wide) {
		name = fmt.Appendf(name, "%x", b) // unpadded, as there
	}
	return filepath.Join(socketFolder, string(name))
}

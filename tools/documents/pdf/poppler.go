package pdf

import (
	"errors"
	"os/exec"
	"strconv"
	"strings"

	"github.com/clawgate/clawgate/tools/documents/converter"
	"github.com/clawgate/clawgate/tools/documents/fault"
)

// cannotOpen is the exit status of poppler's programs for a file that they cannot repair.
const cannotOpen = 1

func popplerCount(name string) (int, error) {
	info, complaints, err := converter.Run("pdfinfo", name)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == cannotOpen {
		if strings.Contains(complaints, "Incorrect password") {
			return 0, fault.ErrEncrypted
		}
		return 0, fault.Damaged("its pages cannot be found")
	}
	// The last such line counts, as the title and author come first and may hold anything.
	const label = "\nPages:"
	_, rest, _ := strings.Cut(info[max(0, strings.LastIndex(info, label)):], ":")
	line, _, _ := strings.Cut(rest, "\n")
	count, countErr := strconv.Atoi(strings.TrimSpace(line))
	if err != nil || countErr != nil {
		return 0, errUnsure
	}
	return count, nil
}

// popplerText uses raw order, in which a table's row stays on one line and one
// column of prose follows the other. The default takes tables apart by column,
// and -layout sets columns of prose side by side.
func popplerText(name string, first, last int) ([]string, error) {
	text, complaints, err := converter.Run("pdftotext", "-raw", "-enc", "UTF-8", "-eol", "unix",
		"-f", strconv.Itoa(first), "-l", strconv.Itoa(last), name, "-")
	// Without poppler-data it complains, leaves out Chinese text, and succeeds.
	// A form feed ends each page, but a font without a Unicode map can yield more.
	pages := strings.Split(strings.TrimSuffix(text, "\f"), "\f")
	if err != nil || strings.Contains(complaints, "Error") || len(pages) != last-first+1 {
		return nil, errUnsure
	}
	return pages, nil
}

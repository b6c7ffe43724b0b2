package documents

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/richardlehane/mscfb"

	"github.com/clawgate/clawgate/tools/documents/converter"
	"github.com/clawgate/clawgate/tools/documents/fault"
	"github.com/clawgate/clawgate/tools/documents/office"
)

// A format is what a file holds, whatever its name says.
type format struct {
	name   string
	tool   string // that reads it
	filter string // with which LibreOffice converts it, if it needs that
	locked bool   // encrypted, though perhaps only with Office's default password
}

var (
	formatPDF  = format{name: "a PDF", tool: "read_pdf"}
	formatDocx = format{name: "a Word file", tool: "read_word"}
	formatDoc  = format{name: "an old Word file (.doc)", tool: "read_word", filter: "MS Word 97"}
	formatRTF  = format{name: "an RTF file", tool: "read_word", filter: "Rich Text Format"}
	formatXlsx = format{name: "an Excel file", tool: "read_excel"}
	formatXls  = format{name: "an old Excel file (.xls)", tool: "read_excel", filter: "MS Excel 97"}
	formatText = format{name: "text, such as CSV, HTML or XML", tool: "read_file"}

	errUnknown = errors.New("is not a PDF, Word (.docx, .doc) or Excel (.xlsx, .xls) file, or is damaged; ask for it in one of those formats")
)

// expect returns the format of a file that is one for the named tool. Like the
// other errors here, its error continues a sentence that starts with the file's name.
func expect(name, tool string) (format, error) {
	found, err := identify(name)
	if err == nil && found.tool != tool {
		err = fmt.Errorf("is really %s; use %s", found.name, found.tool)
	}
	return found, err
}

func identify(name string) (format, error) {
	f, err := os.Open(name)
	if err != nil {
		return format{}, err
	}
	defer f.Close()
	start, err := io.ReadAll(io.LimitReader(f, 1024)) // PDF readers look this far for the header
	switch head := string(start); {
	case err != nil:
		return format{}, err
	case head == "":
		return format{}, errors.New("is empty")
	case strings.HasPrefix(head, "PK\x03\x04"):
		return identifyArchive(name)
	case strings.HasPrefix(head, "\xd0\xcf\x11\xe0"):
		return identifyCompound(f)
	case strings.HasPrefix(head, `{\rtf`):
		return formatRTF, nil
	case strings.Contains(head, "%PDF-"):
		return formatPDF, nil
	case !strings.Contains(head, "\x00"), strings.HasPrefix(head, "\xff\xfe"), strings.HasPrefix(head, "\xfe\xff"):
		return formatText, nil
	}
	return format{}, errUnknown
}

func identifyArchive(name string) (format, error) {
	archive, err := office.Open(name)
	if err != nil {
		return format{}, err
	}
	defer archive.Close()
	main, err := archive.Main()
	switch main = strings.TrimPrefix(main, "/"); {
	case err != nil:
		return format{}, err
	case strings.HasPrefix(main, "word/"):
		return formatDocx, nil
	case strings.HasPrefix(main, "xl/") && strings.HasSuffix(main, ".xml"): // not .xlsb
		return formatXlsx, nil
	}
	return format{}, errUnknown
}

// identifyCompound looks into the container of the old formats, in which
// encrypted files of the new ones are wrapped too.
func identifyCompound(f *os.File) (format, error) {
	container, err := mscfb.New(f)
	if err != nil {
		return format{}, fault.Damaged("it is cut short, or its parts cannot be found")
	}
	for _, stream := range container.File {
		if len(stream.Path) > 0 { // of an embedded object
			continue
		}
		head := make([]byte, 64)
		_, _ = stream.Read(head) // the converter judges one that is too short
		switch strings.ToLower(stream.Name) {
		case "encryptedpackage":
			return format{}, fault.ErrEncrypted
		case "worddocument":
			if head[11]&1 != 0 { // fEncrypted, in [MS-DOC] 2.5.2
				return format{}, fault.ErrEncrypted
			}
			return formatDoc, nil
		case "workbook", "book":
			found := formatXls
			second := min(4+int(binary.LittleEndian.Uint16(head[2:])), len(head))
			found.locked = bytes.HasPrefix(head[second:], []byte{0x2f, 0}) // a FilePass record, in [MS-XLS] 2.4.117
			return found, nil
		}
	}
	return format{}, errUnknown
}

// modern returns the name of the input as a "docx" or "xlsx" file, converted if need be.
func (f format) modern(extension string) (string, error) {
	if f.filter == "" {
		return inputFile, nil
	}
	name, err := converter.LibreOffice(inputFile, f.filter, extension)
	switch {
	case err == nil:
		return name, nil
	case errors.Is(err, converter.ErrMissing):
		return "", fmt.Errorf("is %s, and %w; ask for it as .%s, or have the operator install LibreOffice", f.name, err, extension)
	case f.locked:
		return "", fault.ErrEncrypted
	}
	return "", fault.Damaged(err)
}

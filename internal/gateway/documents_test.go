package gateway_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/clawgate/clawgate/internal/emulator/telegram"
)

func (w *world) document(name string) []byte {
	w.Helper()
	content, err := os.ReadFile(filepath.Join("..", "..", "tools", "documents", "testdata", name))
	w.check(err)
	return content
}

// bobHasRead has the model call a tool for Bob and then answer, and returns what the tool gave.
func (w *world) bobHasRead(tool string, with args) string {
	w.Helper()
	w.bob.news()
	w.on("read it", calls(tool, with), answer("I have looked."))
	w.bob.says("read it")
	w.bob.gets("I have looked.")
	return w.lastRequest().Last().Text
}

func TestC37PDFStartsATurnAndCanBeRead(t *testing.T) {
	stories(t, map[string]string{"with a caption": "what is this?", "without one": ""}, func(w *world, caption string) {
		w.bob.SendDocument("采购合同.pdf", w.document("libreoffice.pdf"), caption)
		w.settle()
		w.wantModelCalls(1)
		w.wantAttached("采购合同.pdf")
		w.has(w.bobHasRead("read_pdf", args{"path": w.attached()[0]}), "采购合同.pdf has 1 page", "甲方向乙方采购茶叶。")
	})
}

func TestC37AgentIsToldWhyAPDFCannotBeRead(t *testing.T) {
	story(t, func(w *world) {
		w.bob.SendDocument("locked.pdf", w.document("locked.pdf"), "")
		w.settle()
		w.has(w.bobHasRead("read_pdf", args{"path": w.attached()[0]}), "locked.pdf is encrypted")

		w.telegram.Inject(telegram.On{Method: "getFile"}, telegram.Fail(400, "Bad Request: file is too big"))
		w.bob.SendDocument("large.pdf", w.document("libreoffice.pdf"), "")
		w.settle()
		w.has(w.lastRequest().Last().Text, "large.pdf", "could not")
	}, provoking(400))
}

func TestC38WorkbookIsReadAndADamagedOneEndsNoTurn(t *testing.T) {
	story(t, func(w *world) {
		workbook := w.document("libreoffice.xlsx")
		w.bob.SendDocument("sales.xlsx", workbook, "")
		w.settle()
		path := w.attached()[0]
		w.has(w.bobHasRead("read_excel", args{"path": path}), `0 "Sales", 1 "库存"`, "3\tDate\tItem\tCode\tAmount")
		w.has(w.bobHasRead("read_excel", args{"path": path, "sheet": "库存"}), "2\t普洱\t30\t25.6%")

		w.writeFile(w.bob.file("cut.xlsx"), string(workbook[:len(workbook)/2]))
		w.equal("the error", w.bobHasRead("read_excel", args{"path": "cut.xlsx"}),
			"Error: cut.xlsx is damaged (it is cut short, or no zip archive); ask for another copy")
	})
}

func TestMemberGetsAReportWithoutApproval(t *testing.T) {
	story(t, func(w *world) {
		w.on("write it up", calls("write_word", args{"path": "报告.docx", "markdown": "# 结论"}),
			calls("send_file", args{"path": "报告.docx"}), answer("There."))
		w.bob.says("write it up")
		w.writeFile(w.bob.file("sent.docx"), string(w.bob.news()[0].File.Data))
		w.has(w.bobHasRead("read_word", args{"path": "sent.docx"}), "# 结论")
	})
}

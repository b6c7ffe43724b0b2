"""Makes the files beside it, with the programs that people make theirs with.

Needs python-docx, openpyxl, XlsxWriter, LibreOffice, pdflatex and a Chinese font.
"""

import datetime
import json
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path

import docx
import openpyxl
import xlsxwriter
from openpyxl.comments import Comment

HERE = Path(__file__).resolve().parent


def convert(source: Path, to: str, name: str) -> None:
    """Has LibreOffice save source in another format."""
    with tempfile.TemporaryDirectory() as out:
        profile = f"-env:UserInstallation={source.parent.as_uri()}/profile"
        command = ["soffice", profile, "--headless", "--convert-to", to, "--outdir"]
        subprocess.run([*command, out, source], check=True)
        shutil.move(next(Path(out).iterdir()), HERE / name)


def make_letter() -> None:
    letter = docx.Document()
    letter.sections[0].header.paragraphs[0].text = "Harbour Tea Ltd"
    letter.add_heading("季度报告 Quarterly report", 1)
    letter.add_paragraph("Sales rose by ").add_run("a tenth.").bold = True
    letter.add_paragraph("Order leaves", "List Number")
    letter.add_paragraph("Pack them", "List Number")
    letter.add_paragraph("龙井", "List Bullet")
    table = letter.add_table(3, 3)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "Tea"
    table.cell(1, 0).merge(table.cell(2, 0)).text = "绿茶"
    cells = {(0, 2): "kg", (1, 1): "龙井", (1, 2): "12", (2, 1): "a|b", (2, 2): "7"}
    for place, text in cells.items():
        table.cell(*place).text = text
    with tempfile.TemporaryFile() as full:
        letter.save(full)
        # Its template's two lists of styles are most of the file; one is for Word 2010.
        with (
            zipfile.ZipFile(full) as source,
            zipfile.ZipFile(
                HERE / "python-docx.docx", "w", zipfile.ZIP_DEFLATED
            ) as out,
        ):
            for name in source.namelist():
                spare = name == "word/stylesWithEffects.xml"
                out.writestr(name, b"<styles/>" if spare else source.read(name))


def make_sales() -> None:
    book = openpyxl.Workbook()
    sales = book.active
    sales.title = "Sales"
    sales["A1"] = "Tea sales, 2026"
    sales.merge_cells("A1:D1")
    sales.append([])
    sales.append(["Date", "Item", "Code", "Amount"])
    sales.append([datetime.date(2026, 3, 1), "龙井", "007", 1234.5])
    sales.append([datetime.date(2026, 3, 2), "two\nlines", None, 0.1 + 0.2])
    sales.append(["Total", None, None, "=SUM(D4:D5)"])
    sales["A4"].number_format = "yyyy-mm-dd"
    sales["A5"].number_format = 'yyyy"年"m"月"d"日"'
    sales["D4"].number_format = "#,##0.00"
    sales["B4"].comment = Comment("First flush", "Buyer")
    stock = book.create_sheet("库存")
    for row in ["商品", "成本", "占比"], ["普洱", 30, 0.256], ["白茶", 40, 0.5]:
        stock.append(row)
    stock["C2"].number_format = stock["C3"].number_format = "0.0%"
    stock.column_dimensions["B"].hidden = True
    stock.row_dimensions[3].hidden = True
    rates = book.create_sheet("Rates")
    rates["B2"] = "=库存!B2*2"
    rates.sheet_state = "hidden"
    book.save(HERE / "openpyxl.xlsx")

    with xlsxwriter.Workbook(HERE / "xlsxwriter.xlsx") as other:
        sheet = other.add_worksheet("2026")
        sheet.write_row(0, 0, [2, 3, "=A1*B1", "=NOSUCH(A1)", True])
        for column, built_in in enumerate([14, 22, 31]):
            style = other.add_format({"num_format": built_in})
            sheet.write(1, column, 46082.5, style)


def main() -> None:
    make_letter()
    make_sales()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        for name in "contract.fodt", "paper.tex", "openpyxl.xlsx":
            shutil.copy(HERE / name, work)
        contract, sales = work / "contract.fodt", work / "openpyxl.xlsx"
        for extension in "docx", "doc", "pdf":
            convert(contract, extension, f"libreoffice.{extension}")
        for extension in "xlsx", "xls":
            convert(sales, extension, f"libreoffice.{extension}")
        lock = {
            "EncryptFile": {"type": "boolean", "value": "true"},
            "DocumentOpenPassword": {"type": "string", "value": "tea"},
        }
        convert(contract, f"pdf:writer_pdf_Export:{json.dumps(lock)}", "locked.pdf")
        latex = ["pdflatex", "-interaction=batchmode", "paper.tex"]
        subprocess.run(latex, cwd=work, check=True)
        shutil.move(work / "paper.pdf", HERE / "pdflatex.pdf")


if __name__ == "__main__":
    main()

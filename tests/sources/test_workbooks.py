from datetime import date, datetime
from pathlib import Path
from zipfile import ZipFile

import pytest
from openpyxl import Workbook

from judgetrial.common import limits
from judgetrial.common.errors import UserError
from judgetrial.inputs.tables.read import read_table

CASES = [["id", "gold"], ["a", "yes"], ["b", "no"]]


def workbook(**sheets):
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


@pytest.fixture
def read(tmp_path):
    def read(book, **options):
        book.save(tmp_path / "cached")
        return read_table(tmp_path / "cached", "cases.XLSX", **options)

    return read


def test_cells_become_the_text_that_was_typed(read):
    cells = ["010", 7.0, 0.25, True, date(2024, 1, 2), datetime(2024, 1, 2, 3, 4), None, " a\r\nb"]
    (row,) = read(workbook(S=[list("abcdefgh"), cells])).rows
    assert list(row.values()) == [
        "010",
        "7",
        "0.25",
        "true",
        "2024-01-02",
        "2024-01-02T03:04:00",
        "",
        " a\nb",
    ]


def test_table_below_a_title_keeps_the_sheets_row_numbers(read):
    table = read(workbook(S=[[], ["Cases"], [], *[[None, *row] for row in CASES]]))
    assert (table.columns, list(table.places)) == (["id", "gold"], ["row 5", "row 6"])


@pytest.mark.parametrize("options", [{}, {"wanted": ["gold"]}, {"sheet": "data"}])
def test_sheet_of_notes_is_passed_over(read, options):
    assert read(workbook(Notes=[["Read me"]], Data=CASES), **options).columns == ["id", "gold"]


def test_two_fitting_sheets_ask_for_the_setting_unless_one_is_hidden(read):
    book = workbook(May=CASES, June=CASES[:2])
    with pytest.raises(UserError, match=r"'May', 'June'.*`sheet:`"):
        read(book, wanted=["id"])
    book["May"].sheet_state = "hidden"
    assert len(read(book, wanted=["id"]).rows) == 1


def test_unknown_sheet_gets_a_suggestion(read):
    with pytest.raises(UserError, match="Did you mean 'Data'"):
        read(workbook(Data=CASES), sheet="Dta")


def test_errors_and_unsaved_formulas_are_never_empty(read):
    book = workbook(S=[["id", "gold"], ["a", "#N/A"], ["b", '=A3&"x"'], ["=A3", "=B3"]])
    assert [row["gold"] for row in read(book).rows] == ["#N/A", '=A3&"x"', "=B3"]
    with pytest.raises(UserError, match=r"(?s)row 2, column B: .*#N/A.*row 3, column B: a formula.*row 4"):
        read(book, wanted=["gold"])


def test_cell_merged_downwards_counts_for_each_row(read):
    book = workbook(S=CASES)
    book["S"].merge_cells("B2:B3")
    assert [row["gold"] for row in read(book).rows] == ["yes", "yes"]


def test_stray_far_cell_is_refused_before_the_sheet_is_loaded(read):
    book = workbook(S=CASES)
    book["S"]["XFD5000"] = "x"
    with pytest.raises(UserError, match="row 5,000 and column XFD"):
        read(book)


def test_workbook_that_unpacks_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 30_000)
    with pytest.raises(UserError, match="unpacks to more"):
        read(workbook(S=[["text"], ["x" * 30_000]]))


@pytest.mark.parametrize("data", [b"", b"id,gold\n", b"PK\x03\x04 cut short"])
def test_other_bytes_are_not_a_workbook(tmp_path, data):
    (tmp_path / "a.xls").write_bytes(data)
    with pytest.raises(UserError, match="not a readable workbook"):
        read_table(tmp_path / "a.xls", "a.xls")


@pytest.mark.parametrize("name", ["cases.xls", "cases.xlsm"])
def test_the_other_excel_formats_are_read_as_libreoffice_saved_them(name):
    path = Path(__file__).with_name("workbooks") / name
    table = read_table(path, name)
    assert table.columns == ["id", "text", "gold", "p", "when", "f", "flag"]
    assert [list(row.values()) for row in table.rows] == [
        ["010", "환불 please", "yes", "0.25", "2024-01-02", "010x", "true"],
        ["7", "a\nb", "No", "1", "", "2", "false"],
        ["z", "t", "#N/A", "0.5", "", "x", "true"],
    ]
    with pytest.raises(UserError, match="row 7, column C: holds the error #N/A"):
        read_table(path, name, wanted=["gold"])


def test_opendocument_is_read(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>" for row in CASES)
    with ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="S">{rows}</table:table>')
    assert read_table(tmp_path / "a.ods", "a.ods").rows[1] == {"id": "b", "gold": "no"}

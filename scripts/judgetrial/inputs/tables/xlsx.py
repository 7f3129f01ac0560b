"""What calamine does not tell about an .xlsx sheet: its reach before loading, and unsaved formulas."""

import re
from html import unescape
from string import ascii_uppercase
from xml.etree import ElementTree
from zipfile import ZipFile

_CELL = re.compile(rb'<(?:\w+:)?c\s[^>]*?\br="([A-Z]{1,3}[0-9]{1,9})"[^>]*(?<!/)>')
# Searching for the rare letter first is much quicker than trying every tag.
_FORMULA = re.compile(rb"f(?<=[<:]f)[\s>/]")
# A cell of type "str" with an empty value is a formula that gave the empty text.
_UNSAVED = re.compile(
    rb'<(?:\w+:)?c\s(?![^>]*\bt="str")[^>]*?\br="([A-Z]{1,3})([0-9]{1,9})"[^>]*>\s*'
    rb"<(?:\w+:)?f\b[^>]*?(?:/>|>([^<]*)</(?:\w+:)?f>)\s*"
    rb"(?:<(?:\w+:)?v\s*/>\s*|<(?:\w+:)?v></(?:\w+:)?v>\s*)?</(?:\w+:)?c>"
)


def sheet_xml(archive: ZipFile, sheet: str) -> bytes:
    """Get the XML of an .xlsx sheet. It is empty for other kinds of workbook."""
    try:
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        entry = {entry.get("name"): entry for entry in book.iterfind(".//{*}sheet")}[sheet]
        link_id = next((value for key, value in entry.items() if key.endswith("}id")), None)
        target = {link.get("Id"): link.attrib["Target"] for link in links}[link_id]
        return archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
    except KeyError:
        return b""


def reach(xml: bytes) -> tuple[int, int]:
    """Count a sheet's rows and columns up to the furthest cell that holds something."""
    cells = _CELL.findall(xml)
    if not cells:
        return 0, 0
    letters, digits = ascii_uppercase.encode(), b"0123456789"
    rows = {cell.lstrip(letters) for cell in cells}
    columns = {cell.rstrip(digits) for cell in cells}
    return max(map(int, rows)), max(map(_column_number, columns))


def unsaved_formulas(xml: bytes) -> dict[tuple[int, int], str]:
    """Find the formulas that have no saved value, by row and column from 0.

    Programs that write workbooks leave them so, and calamine would read them as empty cells.
    """
    if not _FORMULA.search(xml):
        return {}
    return {
        (int(row) - 1, _column_number(letters) - 1): "=" + unescape(formula.decode(errors="replace"))
        for letters, row, formula in _UNSAVED.findall(xml)
    }


def _column_number(letters: bytes) -> int:
    """Number a column by its letters: A is 1, AA is 27."""
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))

"""Writing CSV files in which no text can run as a spreadsheet formula."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain
from numbers import Number
from pathlib import Path

# Text that already has apostrophes before a formula gains one more, which makes the guard reversible.
# A plain negative number is harmless, and a label such as -1 should load as it was typed.
_FORMULA = re.compile(r"(?!-[0-9]+(?:\.[0-9]+)?\Z)'*(?:[\t\r\n]|[\s\0\ufeff]*[-=+@－＝＋＠])")


def write_csv(
    path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]], *, for_people: bool = False
) -> None:
    """Write rows as a UTF-8 CSV file with LF. `for_people` adds the byte-order mark that Excel needs."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8-sig" if for_people else "utf-8", newline="") as stream:
        # Readers skip a blank line, so a lone empty cell is quoted.
        stream.writelines((",".join(map(csv_cell, row)) or '""') + "\n" for row in chain([columns], rows))


def csv_cell(value: object) -> str:
    """Write any value as a CSV cell. None is empty, and a number is never guarded."""
    if type(value) is str:
        return _text_cell(value)
    if value is None:
        return ""
    # The first test is only quicker. NumPy's numbers and decimals stay numbers too.
    if type(value) in (int, float) or isinstance(value, Number):
        return str(value)
    return _text_cell(str(value))


def unguard(text: str) -> str:
    """Remove the apostrophe that `write_csv` puts before text that could run as a formula."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text, 1) else text


def _text_cell(text: str) -> str:
    """Write text as a CSV cell: guarded if it looks like a formula, and quoted where needed."""
    # Not csv.writer: with LF endings, Python before 3.11.9 leaves a CR unquoted, which starts a new row.
    if _FORMULA.match(text):
        text = "'" + text
    if '"' in text or "," in text or "\n" in text or "\r" in text or ";" in text or "\t" in text:
        return '"' + text.replace('"', '""') + '"'
    return text

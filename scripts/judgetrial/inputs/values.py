"""Read one cell as text, a yes or no, a number or a label.

A ValueError holds a short phrase; the caller adds file, row and column.
"""

import math
import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal

from judgetrial.common.errors import brief, suggest

# What people type, and then TRUE and FALSE as spreadsheets in other languages save them.
_YES = (
    "yes y true t 1 예 네 ja oui sí si sì sim tak да はい 是 "
    "참 wahr waar vrai verdadero vero verdadeiro sant sann sand tosi prawda pravda igaz doğru истина"
)
_NO = (
    "no n false f 0 아니요 아니오 nein nee nej non não nie нет いいえ 否 "
    "거짓 falsch onwaar faux falso falskt falsk usann epätosi fałsz nepravda hamis yanlış ложь"
)
_YES_NO = dict.fromkeys(_YES.split(), "yes") | dict.fromkeys(_NO.split(), "no")

_PLAIN_NUMBER = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_WITH_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}([,.' ])[0-9]{3}(?:\1[0-9]{3})*(?:(?!\1)[.,][0-9]+)?")
_COMMA_EITHER_WAY = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")
_CURRENCY = re.compile(r"^([-+]?)(?:US\$|USD|[$€£¥₩]) *|(?:USD|[$€£¥₩원])$")
_ASCII_FORMS = str.maketrans("−’０１２３４５６７８９．，％＋－￦", "-'0123456789.,%+-₩")
_NUMERIC_LABEL = re.compile(r"(-?(?:0|[1-9][0-9]*))(?:[.,]([0-9]+))?")


def fold(text: str) -> str:
    """Give the key under which texts are equal apart from case, padding and Unicode normal form."""
    if text.isascii():
        return text.strip().lower()
    # Zero-width spaces and byte-order marks come along with pasted text.
    text = text.replace("\u200b", "").replace("\ufeff", "").replace("\xa0", " ").strip()
    return unicodedata.normalize("NFC", unicodedata.normalize("NFKD", text).casefold())


def with_lf(text: str) -> str:
    """End every line with LF, so that a request's hash does not depend on the system that saved its text."""
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def as_text(value: object) -> str:
    """Read a cell as an id or a label, without padding: 7.0 is "7", True is "true", None is ""."""
    if isinstance(value, str):
        return value.strip()
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        return str(value)
    if isinstance(value, float):
        if math.isnan(value):
            return ""
        return str(int(value)) if value.is_integer() and abs(value) < 1e16 else str(value)
    raise ValueError(f"{brief(value)} is a list or an object, not a single value")


def as_yes_no(value: object) -> str | None:
    """Read a cell as "yes" or "no". An empty one is None."""
    text = as_text(value)
    if not text:
        return None
    answer = _YES_NO.get(text) or _YES_NO.get(fold(text).rstrip(".")) or _YES_NO.get(_number_key(text) or "")
    if answer is None:
        raise ValueError(f"{brief(text)} is neither yes nor no")
    return answer


def as_number(value: object) -> float | None:
    """Read a cell as a finite number. A lone point is the decimal point; 1,234 could be two numbers."""
    if type(value) is float and math.isfinite(value):
        return value
    text = as_text(value)
    if not text:
        return None
    number = float(text if _PLAIN_NUMBER.fullmatch(text) else _plain_number(text))
    if not math.isfinite(number):
        raise ValueError(f"{brief(text)} is too large")
    return number


def as_count(value: object) -> int | None:
    """Read a cell as a whole number from zero up. 1,234 and 1.234 both mean 1234; 12.000 is ambiguous."""
    text = as_text(value)
    if not text:
        return None
    if text.isascii() and text.isdigit() and len(text) < 19:
        return int(text)
    if isinstance(value, str):
        digits = _plain_signs(text)
        if digits.endswith(".000") and _WITH_THOUSANDS.fullmatch(digits) and _PLAIN_NUMBER.fullmatch(digits):
            raise _ambiguous(text, digits[:-4], digits.replace(".", ""))
        if (grouped := _WITH_THOUSANDS.fullmatch(digits)) and digits[-4] == grouped[1]:
            value = digits.replace(grouped[1], "")
    number = as_number(value)
    if number is None or not 0 <= number < 1e18 or not number.is_integer() or "%" in text:
        raise ValueError(f"{brief(text)} is not a whole number from 0 up")
    return int(number)


def as_label(value: object, labels: Sequence[str]) -> str | None:
    """Read a cell as the one of `labels` that it spells. A number is never taken as a position."""
    if isinstance(value, str) and value and value in labels:
        return value
    text = as_text(value)
    if not text:
        return None
    if text in labels:
        return text
    folded = fold(text)
    matches = [label for label in labels if fold(label) == folded]
    # A label typed as a sentence.
    matches = matches or [label for label in labels if f"{fold(label)}." == folded]
    if not matches and (number := _number_key(text)):
        matches = [label for label in labels if _number_key(label) == number]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise ValueError(f"{brief(text)} could be {' or '.join(map(brief, matches))}")
    raise ValueError(f"{brief(text)} is not one of the labels. {suggest(text, labels)}".removesuffix("."))


def _number_key(text: str) -> str | None:
    """Give 2, 2.0 and 2,00 one spelling. Codes such as 010 and 1e5 are not numbers here, nor is 1,000."""
    match = _NUMERIC_LABEL.fullmatch(text)
    if not match or _COMMA_EITHER_WAY.fullmatch(text):
        return None
    return f"{match[1]}.{match[2] or ''}".rstrip("0").removesuffix(".")


def _ambiguous(text: str, one: str, other: str) -> ValueError:
    return ValueError(f"{brief(text)} could be {one} or {other}; write it as one of those")


def _plain_signs(text: str) -> str:
    """Replace typographic and full-width signs, digits and spaces with their ASCII forms."""
    return re.sub(r"\s", " ", text).translate(_ASCII_FORMS)


def _plain_number(text: str) -> str:
    """Respell a formatted number for float()."""
    digits = _CURRENCY.sub(r"\1", _plain_signs(text), count=1)
    percent = digits.endswith("%")
    digits = digits.removesuffix("%").strip()
    if _COMMA_EITHER_WAY.fullmatch(digits):
        raise _ambiguous(text, digits.replace(",", ""), digits.replace(",", "."))
    if not _PLAIN_NUMBER.fullmatch(digits) and (grouped := _WITH_THOUSANDS.fullmatch(digits)):
        digits = digits.replace(grouped[1], "")
    digits = digits.replace(",", ".")
    if not _PLAIN_NUMBER.fullmatch(digits):
        raise ValueError(f"{brief(text)} is not a number")
    # Moving the point, unlike dividing, makes 7.3% the same float as 0.073.
    return str(Decimal(repr(float(digits))).scaleb(-2)) if percent else digits

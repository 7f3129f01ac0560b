"""The font that pages and figures bring with them, so that Korean text shows on any machine."""

import io
import re
from base64 import b64encode
from pathlib import Path

_HANGUL = re.compile("[\u3131-\u318e\uac00-\ud7a3]")


def hangul_font(*, bold: bool = False) -> str:
    """Return the path of NanumGothic, which is shipped unchanged under the licence in typefaces/OFL.txt."""
    name = "NanumGothicBold.ttf" if bold else "NanumGothic.ttf"
    return str(Path(__file__).with_name("typefaces") / name)


def hangul_style(text: str) -> str:
    """Return a style element that gives a page the Korean letters of `text`, as the font family `Hangul`.

    It is empty if there are none.
    """
    letters = "".join(sorted(set(_HANGUL.findall(text))))
    if not letters:
        return ""
    return (
        "<style>@font-face { font-family: Hangul; unicode-range: U+3131-318E, U+AC00-D7A3;"
        f" src: url(data:font/ttf;base64,{b64encode(_subset(letters)).decode()}); }}</style>\n"
    )


def _subset(letters: str) -> bytes:
    """Return a font file with these letters alone."""
    from fontTools import subset, ttLib  # type: ignore[import-untyped]

    font = ttLib.TTFont(hangul_font(), recalcTimestamp=False, recalcBBoxes=False)
    options = subset.Options(hinting=False, layout_features=[])
    options.drop_tables += ["GSUB", "GPOS", "TSI0", "TSI1", "TSI2", "TSI3", "TSI5"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(text=letters)
    subsetter.subset(font)
    stream = io.BytesIO()
    font.save(stream)
    return stream.getvalue()

"""The font that pages and figures bring with them, so that Korean text shows on any machine."""

from pathlib import Path


def hangul_font(*, bold: bool = False) -> str:
    """Return the path of NanumGothic, which is shipped unchanged under the licence in typefaces/OFL.txt."""
    name = "NanumGothicBold.ttf" if bold else "NanumGothic.ttf"
    return str(Path(__file__).with_name("typefaces") / name)

"""The font that pages and figures bring with them."""

from importlib.metadata import distribution


def hangul_font(*, bold: bool = False) -> str:
    """NanumGothic. Importing the package that ships it would load pyplot and change its settings."""
    name = f"koreanize_matplotlib/fonts/NanumGothic{'Bold' * bold}.ttf"
    return str(distribution("koreanize-matplotlib").locate_file(name))

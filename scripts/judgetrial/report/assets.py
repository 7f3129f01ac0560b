"""Reads the files that the case browser and the labelling page are put together from."""

from collections.abc import Iterable
from importlib.resources import files
from types import SimpleNamespace
from typing import Any

import jinja2
import msgspec


def page_words(page: str, language: str) -> Any:
    """Return the wording of the page in this folder, as its script reads it."""
    return msgspec.json.decode(_read(f"{page}/words.{language}.json"))


def page_markup(page: str, words: dict[str, Any], **values: object) -> str:
    """Fill in the HTML of the page in this folder with its styles, its wording and these values."""
    template: jinja2.Template = jinja2.Template(_read(f"{page}/page.html"), autoescape=True, trim_blocks=True)
    # On a dict, Jinja would take `words.clear` for the method.
    return template.render(style=_read(f"{page}/page.css"), words=SimpleNamespace(**words), **values)


def page_script(page: str, names: Iterable[str]) -> str:
    """Join the scripts in a page's folder into one, after the helpers that both pages use."""
    return "".join(map(_read, ["browser/dom.js", *(f"{page}/{name}" for name in names)]))


def _read(path: str) -> str:
    return files(__package__).joinpath(path).read_text("utf-8")

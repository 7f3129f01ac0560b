"""Fills in the Jinja2 templates, as HTML or as Markdown.

The templates of pages and sections hold no markup. They call the macros of `ui`, which is
`templates/formats/html.j2` or `markdown.j2`. Every value is escaped for that format.
"""

import re
from base64 import b64encode
from collections.abc import Mapping
from functools import cache
from typing import Literal

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from judgetrial.report.fonts import hangul_style
from judgetrial.report.words import Words

Format = Literal["html", "markdown"]

# An underscore inside a word, as in most ids, means nothing to Markdown and stays readable.
_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]<>|~$&#]|(?<![^\W_])_|_(?![^\W_])|^[-+=](?!\d)")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")


class Renderer:
    """Renders templates in one format and language. `figures` holds the SVGs that a page may show, by name."""

    def __init__(self, page_format: Format, language: str, figures: Mapping[str, bytes]) -> None:
        self._environment = _environment()
        shared = {"format": page_format, "language": language, "say": Words(language), "figures": figures}
        macros = self._environment.get_template(f"formats/{page_format}.j2").make_module(shared)
        self._shared = {**shared, "ui": macros}

    def render(self, template: str, **values: object) -> Markup:
        """Fill in `templates/TEMPLATE.j2`. The result is empty if the template has nothing to show."""
        text = self._environment.get_template(f"{template}.j2").render(self._shared, **values)
        # The templates are indented to be read, but Markdown would take indented lines for code.
        text = "\n".join(line.strip() for line in text.split("\n"))
        return Markup(re.sub(r"\n{3,}", "\n\n", text).strip())


@cache
def _environment() -> Environment:
    """Return the environment of both formats, so that each template is compiled once."""
    environment = Environment(
        loader=PackageLoader("judgetrial.report"),
        autoescape=True,
        finalize=_escape_markdown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        # Most templates are filled in only twice, which does not repay optimising them.
        optimized=False,
    )
    environment.filters.update(base64=_base64, hangul_style=hangul_style)
    return environment


@pass_context
def _escape_markdown(context: Context, value: object) -> object:
    """In Markdown, make a value plain text on one line. What a macro has already written is left alone."""
    if context["format"] != "markdown" or isinstance(value, Markup):
        return value
    line = " ".join(str(value).split())
    return Markup(_LIST_NUMBER.sub(r"\1\\\2", _MARKDOWN_SYNTAX.sub(r"\\\g<0>", line)))


def _base64(data: bytes) -> str:
    return b64encode(data).decode()

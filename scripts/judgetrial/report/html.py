"""A page as one HTML file that needs no script and no network."""

import io
import re
from base64 import b64encode
from collections.abc import Iterable
from functools import cache
from html import escape
from importlib.resources import files
from urllib.parse import quote

from judgetrial.report.document import (
    Block,
    Bullets,
    Entry,
    Fold,
    Link,
    Page,
    Picture,
    Section,
    Stat,
    Table,
    Text,
)
from judgetrial.report.fonts import hangul_font

HANGUL = re.compile("[\u3131-\u318e\uac00-\ud7a3]")
POLICY = "default-src 'none'; img-src data:; font-src data:; style-src 'unsafe-inline'"


def to_html(page: Page) -> str:
    first, *rest = page.sections
    links = "".join(f'<a href="#{section.name}">{escape(section.title)}</a> ' for section in rest)
    contents = f"<nav>{links}</nav>\n" if first.name == "verdict" else ""
    body = f"<h1>{escape(page.title)}</h1>\n{_blocks([*page.opening, first])}{contents}{_blocks(rest)}"
    return (
        f'<!doctype html>\n<html lang="{page.language}">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">\n<link rel="icon" href="data:,">\n'
        f"<title>{escape(page.title)}</title>\n<style>\n{_style()}{_font_face(body)}</style>\n"
        f"</head>\n<body>\n<main>\n{body}</main>\n</body>\n</html>\n"
    )


@cache
def _style() -> str:
    return files(__package__).joinpath("page.css").read_text("utf-8")


def _font_face(text: str) -> str:
    """The page's own Korean letters, for a machine that has none."""
    if not (letters := "".join(sorted(set(HANGUL.findall(text))))):
        return ""
    from fontTools import subset, ttLib  # type: ignore[import-untyped]

    font, data = ttLib.TTFont(hangul_font(), recalcTimestamp=False, recalcBBoxes=False), io.BytesIO()
    options = subset.Options(hinting=False, layout_features=[])
    options.drop_tables += ["GSUB", "GPOS", "TSI0", "TSI1", "TSI2", "TSI3", "TSI5"]
    cutter = subset.Subsetter(options)
    cutter.populate(text=letters)
    cutter.subset(font)
    font.save(data)
    return f"@font-face {{ font-family: Hangul; src: url({_uri('font/ttf', data.getvalue())}); }}\n"


def _uri(kind: str, data: bytes) -> str:
    return f"data:{kind};base64,{b64encode(data).decode()}"


def _blocks(blocks: Iterable[Block], level: int = 2) -> str:
    return "".join(f"{_block(block, level)}\n" for block in blocks)


def _block(block: Block, level: int) -> str:
    match block:
        case Text(text, style):
            return f'<p class="{style}">{escape(text)}</p>'
        case Bullets(items):
            return f"<ul>{''.join(f'<li>{_entry(item)}</li>' for item in items)}</ul>"
        case Table():
            return _table(block)
        case Picture(_, title, caption, svg):
            # As an image, a drawing's ids and styles cannot clash with another's.
            image = f'<img alt="{escape(title)}" src="{_uri("image/svg+xml", svg)}">'
            return f"<figure>{image}<figcaption>{escape(caption)}</figcaption></figure>"
        case Fold(title, blocks):
            return f"<details><summary>{escape(title)}</summary>\n{_blocks(blocks, level)}</details>"
        case Section(name, title, blocks):
            heading = f"<h{level}>{escape(title)}</h{level}>"
            return f'<section id="{name}">{heading}\n{_blocks(blocks, level + 1)}</section>'


def _table(table: Table) -> str:
    def row(tag: str, entries: Iterable[Entry]) -> str:
        cells = (
            f"<{tag}{' class=n' * (column >= table.labels)}>{_entry(entry)}</{tag}>"
            for column, entry in enumerate(entries)
        )
        return f"<tr>{''.join(cells)}</tr>\n"

    body = "".join(row("td", entries) for entries in table.rows)
    head = f"<thead>{row('th', table.head)}</thead>"
    return f'<div class="table" tabindex="0"><table>{head}<tbody>\n{body}</tbody></table></div>'


def _entry(entry: Entry) -> str:
    match entry:
        case Stat(text, details):
            return f"<b>{escape(text)}</b>" + "".join(f" <small>{escape(line)}</small>" for line in details)
        case Link(text, target):
            return f'<a href="{quote(target)}">{escape(text)}</a>'
        case list():
            return " · ".join(map(_entry, entry))
        case str():
            return escape(entry)

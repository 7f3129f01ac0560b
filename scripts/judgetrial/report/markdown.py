"""A page as Markdown, with GitHub's tables."""

import re
from collections.abc import Iterable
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

# An underscore inside a word, as in most ids, means nothing to Markdown and stays readable.
_MARKUP = re.compile(r"[\\`*\[\]<>|~$&#]|(?<![^\W_])_|_(?![^\W_])|^[-+=](?!\d)")
_NUMBERED = re.compile(r"^(\d+)([.)])(?= |$)")


def to_markdown(page: Page) -> str:
    return f"# {_escape(page.title)}\n\n{_blocks([*page.opening, *page.sections], 2)}\n"


def _escape(text: str) -> str:
    return _NUMBERED.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", " ".join(text.split())))


def _blocks(blocks: Iterable[Block], level: int) -> str:
    return "\n\n".join(_block(block, level) for block in blocks)


def _block(block: Block, level: int) -> str:
    match block:
        case Text(text, style):
            return {"lead": "**{}**", "warning": "> {}"}.get(style, "{}").format(_escape(text))
        case Bullets(items):
            return "\n".join(f"- {_entry(item)}" for item in items)
        case Table(head, rows, labels):
            rule = ["---:" if column >= labels else "---" for column in range(len(head))]
            lines = [map(_entry, head), rule, *(map(_entry, row) for row in rows)]
            return "\n".join(f"| {' | '.join(line)} |" for line in lines)
        case Picture(name, title, caption):
            return f"![{_escape(title)}](figures/{name}.png)\n\n{_escape(caption)}"
        case Fold(title, blocks) | Section(_, title, blocks):
            return f"{'#' * level} {_escape(title)}\n\n{_blocks(blocks, level + 1)}"


def _entry(entry: Entry) -> str:
    match entry:
        case Stat(text, details):
            return _escape(f"{text} ({'; '.join(details)})" if details else text)
        case Link(text, target):
            return f"[{_escape(text)}]({quote(target)})"
        case list():
            return " · ".join(map(_entry, entry))
        case str():
            return _escape(entry)

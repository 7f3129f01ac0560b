"""What a page is made of. Every string is plain text; html.py and markdown.py escape it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass
class Link:
    text: str
    target: str


@dataclass
class Stat:
    """A table's cell, with smaller lines beneath it."""

    text: str
    details: Sequence[str] = ()


Entry = str | Stat | Link | list[Link]


@dataclass
class Text:
    text: str
    style: Literal["plain", "lead", "note", "warning"] = "plain"


@dataclass
class Bullets:
    items: Sequence[Entry]


@dataclass
class Table:
    head: Sequence[str]
    rows: Sequence[Sequence[Entry]]
    labels: int = 1
    """How many columns hold words. Those after them hold numbers."""


@dataclass
class Picture:
    name: str
    title: str
    caption: str
    svg: bytes


@dataclass
class Fold:
    """Detail that the reader opens."""

    title: str
    blocks: "list[Block]"


@dataclass
class Section:
    name: str
    title: str
    blocks: "list[Block]"


Block = Text | Bullets | Table | Picture | Fold | Section


@dataclass
class Page:
    language: str
    title: str
    opening: list[Block]
    sections: list[Section]


def notes(texts: Iterable[str]) -> list[Block]:
    return [Text(text, "note") for text in texts]

"""The draws for labelling, as they are kept with the evidence. They may follow the seal, so each has its own hash."""

from pathlib import Path

import msgspec
from msgspec import Struct

from judgetrial.common.draws import Draw
from judgetrial.common.errors import RESTORE, UserError
from judgetrial.common.files import write_json
from judgetrial.common.hashing import digest
from judgetrial.common.layout import Layout

DRAW_FORMAT = 1


class RecordedDraw(Struct, frozen=True, omit_defaults=True):
    """One draw, without its labels."""

    format: int
    number: int
    cases: str
    """A hash of the ids, texts and splits of the cases that it was made from."""
    draw: Draw
    """Its `sheet` is the longest that was ever asked for, and its `rounds` those whose labels were scored."""
    sha256: str = ""


def _own_hash(record: RecordedDraw) -> str:
    return digest(msgspec.structs.replace(record, sha256=""))


def record_draw(layout: Layout, record: RecordedDraw) -> None:
    """Keep a new draw with the evidence, or the next round of one that is there."""
    hashed = msgspec.structs.replace(record, sha256=_own_hash(record))
    write_json(layout.draws / f"{record.number:03d}.json", hashed, durable=True)


def read_draws(layout: Layout) -> list[RecordedDraw]:
    """Read a study's draws, oldest first, and refuse any that was edited."""
    return [_read_draw(path, layout.shown(path)) for path in layout.draw_files()]


def _read_draw(path: Path, name: str) -> RecordedDraw:
    try:
        record = msgspec.json.decode(path.read_bytes(), type=RecordedDraw)
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise UserError(f"{name} is damaged. {RESTORE}") from None
    if record.format > DRAW_FORMAT:
        raise UserError(f"{name} has format {record.format}. Upgrade judgetrial to read it.")
    if record.sha256 != _own_hash(record):
        raise UserError(f"{name} was edited. {RESTORE}")
    return record

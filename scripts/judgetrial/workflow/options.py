"""What `--config` and `config.yaml` ask for."""

from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from judgetrial.common.errors import UserError
from judgetrial.common.layout import STUDIES, Layout, study_names
from judgetrial.common.yaml_text import read_yaml

CONFIG = Path("config.yaml")
KEYS = ("studies", "live", "stage", "limit", "mirror")


@dataclass(frozen=True)
class Options:
    studies: list[str]
    live: str | None
    stage: str | None
    limit: int | None
    mirror: Path | None


def read_options(given: Mapping[str, Any]) -> Options:
    # Read here and not by Snakemake, which would turn the name `010` into 8, and would let the file go live.
    saved = (read_yaml(CONFIG, CONFIG.name).value if CONFIG.is_file() else None) or {}
    if not isinstance(saved, dict):
        raise UserError(f"{CONFIG}: expected lines such as `studies: [name]`.")
    if "live" in saved:
        raise UserError(
            f"{CONFIG}: remove `live`. Calls are allowed one run at a time, with --config live=NAME."
        )
    for key in {*saved, *given} - set(KEYS):
        if close := get_close_matches(str(key).lower(), KEYS, n=1):
            raise UserError(f"The setting {key!r} is not known. Did you mean {close[0]!r}?")
    live, stage, limit = (_text(given.get(key)) for key in ("live", "stage", "limit"))
    if (stage or limit) and not live:
        raise UserError("`stage` and `limit` belong to a live run. Add live=NAME.")
    if limit and not limit.isdecimal():
        raise UserError(f"limit={limit}: give a whole number of calls.")
    named = _names(given.get("studies")) or ([] if live else _names(saved.get("studies")) or study_names())
    studies = list(
        dict.fromkeys([*(member for name in named for member in _members(name)), *filter(None, [live])])
    )
    if not studies:
        raise UserError(f"No study lies under {STUDIES}/NAME/study.yaml. Start one with: judgetrial init DIR")
    mirror = _text(given.get("mirror", saved.get("mirror")))
    return Options(
        studies, live, stage, int(limit) if limit else None, Path(mirror).expanduser() if mirror else None
    )


def _text(value: Any) -> str | None:
    return None if value is None else str(value).strip() or None


def _names(value: Any) -> list[str]:
    parts = value if isinstance(value, list | tuple) else (_text(value) or "").split(",")
    return list(filter(None, map(_text, parts)))


def _members(name: str) -> list[str]:
    """A folder with a `group.yaml` stands for the studies that it lists."""
    layout = Layout(name)
    if not (group := layout.folder / "group.yaml").is_file():
        return [name]
    listed = read_yaml(group, layout.shown(group)).value
    return _names(listed.get("studies") if isinstance(listed, dict) else listed)

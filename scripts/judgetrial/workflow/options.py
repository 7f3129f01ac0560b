"""What `--config` and `config.yaml` ask for."""

from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from judgetrial.common.errors import UserError
from judgetrial.common.layout import STUDIES, Layout, study_names
from judgetrial.common.yaml_text import read_yaml
from judgetrial.steps.build import Options

CONFIG = Path("config.yaml")
SAVED_KEYS = ("studies", "mirror")
KEYS = (*SAVED_KEYS, "live", "stage", "limit")


def read_options(
    config: Mapping[str, Any], typed: Collection[str] | None = None, *, as_module: bool = False
) -> tuple[list[str], Options]:
    """Return the studies that a Snakemake run builds, and its options.

    `typed` names the keys of `config` that were given on the command line; by default, all. The others may
    belong to the user's own rules. A module takes nothing from config.yaml, which is its host's.
    """
    live, stage, limit = (_text(config.get(key)) for key in ("live", "stage", "limit"))
    saved = _read_saved() if live or not as_module else {}
    if "live" in saved:
        raise UserError(
            f"{CONFIG}: remove `live`. Calls are allowed one run at a time, with --config live=NAME."
        )
    if as_module:
        saved = {}
    _refuse_misspelt(saved, SAVED_KEYS)
    # In a host's workflow too, a misspelt `limit` or `stage` would let a live run spend more than was meant.
    if live or not as_module:
        _refuse_misspelt([key for key in config if typed is None or key in typed], KEYS)
    if (stage or limit) and not live:
        raise UserError("`stage` and `limit` belong to a live run. Add live=NAME.")
    if limit and not limit.isdecimal():
        raise UserError(f"limit={limit}: give a whole number of calls.")
    mirror = _text(config.get("mirror", saved.get("mirror")))
    options = Options(
        live=live,
        stage=stage,
        limit=int(limit) if limit else None,
        mirror=Path(mirror).expanduser() if mirror else None,
    )
    return _chosen_studies(_names(config.get("studies")), _names(saved.get("studies")), live), options


def _read_saved() -> dict[str, Any]:
    """Read config.yaml. Snakemake's own reader would turn the study name `010` into 8."""
    saved = read_yaml(CONFIG, CONFIG.name).value if CONFIG.is_file() else None
    if saved and not isinstance(saved, dict):
        raise UserError(f"{CONFIG}: expected lines such as `studies: [name]`.")
    return saved or {}


def _refuse_misspelt(keys: Iterable[str], known: Collection[str]) -> None:
    """Refuse a key that is nearly one of ours. Any other key is left to the user's own rules."""
    for key in keys:
        if key not in KEYS and (close := get_close_matches(str(key).lower(), known, n=1, cutoff=0.7)):
            raise UserError(f"The setting {key!r} is not known. Did you mean {close[0]!r}?")


def _chosen_studies(given: list[str], saved: list[str], live: str | None) -> list[str]:
    """Return the studies named for this run and the live one; failing those, the saved list, or else all."""
    names = given if given or live else saved or study_names()
    studies = [member for name in names for member in _members(name)]
    if live:
        studies.append(live)
    if not studies:
        raise UserError(f"No study lies under {STUDIES}/NAME/study.yaml. Start one with: judgetrial init DIR")
    return list(dict.fromkeys(studies))


def _text(value: Any) -> str | None:
    """Return a setting as text, or None if it is absent or blank."""
    return None if value is None else str(value).strip() or None


def _names(value: Any) -> list[str]:
    """Return the names in a list, or in a text with commas."""
    parts = value if isinstance(value, list | tuple) else (_text(value) or "").split(",")
    return list(filter(None, map(_text, parts)))


def _members(name: str) -> list[str]:
    """Return the studies that a name stands for: itself, or those that its folder's `group.yaml` lists."""
    layout = Layout(name)
    if not (group := layout.folder / "group.yaml").is_file():
        return [name]
    listed = read_yaml(group, layout.shown(group)).value
    return _names(listed.get("studies") if isinstance(listed, dict) else listed)

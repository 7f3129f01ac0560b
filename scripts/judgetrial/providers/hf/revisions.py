"""Pinning a model whose study file gives no `revision`, once, so that later builds need no network."""

from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock

from judgetrial.common.errors import UserError, say
from judgetrial.common.files import write_json
from judgetrial.common.layout import Layout
from judgetrial.providers.hf.telemetry import disable_telemetry

# A commit for each model. The whole project shares it, so that `extends` and `reuse` meet the same model.
PINS = Path("resources", "model-revisions.json")


class _Lock(msgspec.Struct):
    """The part of a study's lock that names its judges."""

    design: dict[str, Any]


def pinned_revision(layout: Layout, judge: str, model: str) -> str:
    """The commit of a judge's model: the one in the study's lock, or the project's, or else today's."""
    if layout.lock.exists():
        locked = _read(layout, layout.lock, _Lock).design.get("judges", {}).get(judge, {})
        if locked.get("model") == model and locked.get("revision"):
            return str(locked["revision"])
    if revision := _pins(layout).get(model):
        return revision
    layout.build_lock.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(layout.build_lock.with_name("model-revisions")):
        pins = _pins(layout)
        if model not in pins:
            pins[model] = _current_revision(judge, model)
            write_json(layout.root / PINS, pins, durable=True)
            say(f"{layout.name}: {model} is pinned to the revision {pins[model]} in {PINS.as_posix()}.")
    return pins[model]


def _pins(layout: Layout) -> dict[str, str]:
    path = layout.root / PINS
    return dict(_read(layout, path, dict[str, str])) if path.exists() else {}


def _read(layout: Layout, path: Path, kind: Any) -> Any:
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except msgspec.DecodeError:
        raise UserError(f"{layout.shown(path)} is damaged. Restore it from git or a backup.") from None


def _current_revision(judge: str, model: str) -> str:
    """The commit that is downloaded already, or else the Hub's latest."""
    if Path(model).is_dir():
        raise UserError(
            f"judges.{judge}: a folder has no commit. Give its version as `revision`, in 40 hex digits."
        )
    try:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        disable_telemetry()
        config = try_to_load_from_cache(model, "config.json")
        # The cache keeps a file in a folder that is named for its commit.
        return Path(config if isinstance(config, str) else hf_hub_download(model, "config.json")).parent.name
    except Exception as error:  # The Hub's client, its HTTP library and a missing extra each raise their own.
        reason = str(error).strip().partition("\n")[0][:200].rstrip(".")
        raise UserError(
            f"judges.{judge}: cannot look up the revision of {model}: {reason}.\n"
            "Check its name, the connection to huggingface.co and the extra `local`, or give `revision`."
        ) from None

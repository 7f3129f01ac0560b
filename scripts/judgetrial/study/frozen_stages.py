"""Whether a frozen study asked its development cases in a stage of their own."""

from contextlib import suppress
from pathlib import Path

import msgspec

from judgetrial.common.records import Manifest
from judgetrial.study.schema import DEV, Study


def keep_frozen_stages(study: Study, lock: Path) -> None:
    """Set a study's `dev_stage` to what its lock was planned with, so that its journals are found.

    The first release gave a `dev` stage only to studies with a cascade.
    """
    if study.cascade or not (study.has_split and lock.exists()):
        return
    # Damage is reported, with its remedy, by whatever reads the lock next.
    with suppress(msgspec.DecodeError, UnicodeDecodeError):
        manifest = msgspec.json.decode(lock.read_bytes(), type=Manifest)
        dev_cases = {case.id for case in manifest.cases if case.split == "dev"}
        if stages := {each.stage for each in manifest.evaluations if each.case in dev_cases}:
            study.dev_stage = DEV in stages

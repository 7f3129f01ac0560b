"""Whether a frozen study asked its development cases in a stage of their own."""

from contextlib import suppress
from pathlib import Path

import msgspec

from judgetrial.study.schema import DEV, Study


class _Case(msgspec.Struct, gc=False):
    id: str
    split: str = ""


class _Evaluation(msgspec.Struct, gc=False):
    case: str
    stage: str


class _Lock(msgspec.Struct):
    """The few parts of a lock that are needed here. Every job loads the study, and a lock may be large."""

    cases: list[_Case]
    evaluations: list[_Evaluation]


def keep_frozen_stages(study: Study, lock: Path) -> None:
    """Set a study's `dev_stage` to what its lock was planned with, so that its journals are found.

    The first release gave a `dev` stage only to studies with a cascade.
    """
    if study.cascade or not (study.has_split and lock.exists()):
        return
    # Damage is reported, with its remedy, by whatever reads the lock next.
    with suppress(msgspec.DecodeError, UnicodeDecodeError):
        manifest = msgspec.json.decode(lock.read_bytes(), type=_Lock)
        dev_cases = {case.id for case in manifest.cases if case.split == "dev"}
        if stages := {each.stage for each in manifest.evaluations if each.case in dev_cases}:
            study.dev_stage = DEV in stages

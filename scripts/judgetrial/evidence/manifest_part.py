"""The part of a manifest that one calling job needs. Several such jobs run at once, so none holds the whole."""

from pathlib import Path

import msgspec

from judgetrial.common.layout import Layout
from judgetrial.common.records import CaseRecord, Evaluation, Manifest
from judgetrial.evidence.amendments import apply_amendments
from judgetrial.evidence.lock import UnreadManifest, read_unamended


def read_part(path: Path, layout: Layout, judge: str, stage: str) -> Manifest:
    """Read a manifest as `read_manifest` does, but keep only one judge's evaluations in one stage.

    It has no `cases`, though `shapes_of` works for the case of each evaluation.
    """
    whole = read_unamended(path, layout, _decode_outline)
    part = Manifest(**msgspec.structs.asdict(whole))
    part.cases, part.evaluations = [], []
    for evaluation in map(msgspec.json.Decoder(Evaluation).decode, whole.evaluations):
        if evaluation.judge == judge and evaluation.stage == stage:
            # One copy of each name serves all.
            evaluation.judge, evaluation.stage = judge, stage
            part.evaluations.append(evaluation)
    if layout.lock.exists():
        apply_amendments(layout, part)
    case_ids = {evaluation.case: evaluation.case for evaluation in part.evaluations}
    # Cases that are asked alike share one record, which holds only what `shapes_of` reads.
    alike: dict[tuple[object, ...], CaseRecord] = {}
    for case in map(msgspec.json.Decoder(CaseRecord).decode, whole.cases):
        if case.id in case_ids:
            asked = CaseRecord(id="", task=case.task, hash="", labels=case.labels)
            part.case[case_ids[case.id]] = alike.setdefault((case.task, *case.labels.items()), asked)
    return part


def _decode_outline(data: bytes) -> UnreadManifest:
    """Decode all but a manifest's records. They stay JSON, and so must be as compact as its hash takes them."""
    return msgspec.json.decode(msgspec.json.format(data, indent=-1), type=UnreadManifest)

"""`reuse: true`: identical requests take the answers of the study that this one extends."""

from collections import defaultdict, deque
from collections.abc import Container
from typing import NamedTuple

import msgspec

from judgetrial.common.answers import OPEN
from judgetrial.common.errors import UserError
from judgetrial.common.layout import Layout
from judgetrial.common.records import Evaluation, Manifest
from judgetrial.evidence import journal
from judgetrial.evidence.entries import AnyEntry, Intent, Opened, Outcome, Resolved, stamp
from judgetrial.evidence.history import MODEL, Attempt, resolved_model
from judgetrial.evidence.lock import freeze, read_manifest
from judgetrial.evidence.seal import check_seal
from judgetrial.evidence.status import histories
from judgetrial.study.load import load_study
from judgetrial.study.schema import CASCADE, Study


class Match(NamedTuple):
    evaluation: Evaluation
    attempt: Attempt


def matches(layout: Layout, study: Study, manifest: Manifest, untouched: Container[str]) -> list[Match]:
    """Each old answer serves one evaluation, so repeats stay separate calls and a cascade's stay its own.

    All evaluations are matched, so that a later run does not hand out an answer again.
    """
    if not (study.reuse and study.extends):
        return []
    other = layout.of(study.extends)
    if not other.lock.exists():
        raise UserError(f"reuse: {other.name} has no answers to reuse yet. Run: {other.live_command}")
    check_seal(other)
    old: dict[tuple[str, int, bool], deque[str]] = defaultdict(deque)
    attempts: dict[str, tuple[str, Attempt]] = {}
    for history in histories(other, load_study(other).study, read_manifest(other.lock, other)):
        for key, evaluation in history.evaluations.items():
            attempt = history.last(key)[1]
            if attempt and history.standing(key)[0] not in {*OPEN, "error", "failed"}:
                old[_likeness(evaluation)].append(key)
                attempts[key] = evaluation.request, attempt
    found, left = [], []
    # An evaluation that both studies plan keeps its own answer; the others share what remains.
    for evaluation in (e for e in manifest.evaluations if study.judges[e.judge].makes_calls):
        if evaluation.id in attempts and attempts[evaluation.id][0] == evaluation.request:
            found.append(Match(evaluation, attempts.pop(evaluation.id)[1]))
        else:
            left.append(evaluation)
    planned = {(e.id, e.request) for e in manifest.evaluations}
    is_pile = study.cascade and study.cascade.policy.audits
    for evaluation in left:
        keys = old[_likeness(evaluation)]
        if not keys and is_pile:
            # A pile is there to get answers, not to measure a cascade, so a baseline's will do.
            keys = old[evaluation.request, evaluation.repeat, False]
        while keys and (keys[0], evaluation.request) in planned:
            keys.popleft()
        if keys:
            found.append(Match(evaluation, attempts[keys.popleft()][1]))
    return [match for match in found if match.evaluation.id in untouched]


def _likeness(evaluation: Evaluation) -> tuple[str, int, bool]:
    return evaluation.request, evaluation.repeat, evaluation.variant == CASCADE


def copy_answers(layout: Layout, study: Study, manifest: Manifest, found: list[Match]) -> None:
    """The copies make this study's evidence whole by itself. They name who paid, so ledgers count them once."""
    files: dict[tuple[str, str, int], list[AnyEntry]] = {}
    models: dict[str, str] = {}
    for evaluation, attempt in found:
        assert attempt.place and attempt.opened and attempt.reading
        opened = attempt.opened
        header = Opened(
            *stamp(),
            manifest.sha256,
            opened.price,
            opened.concurrency,
            {},
            opened.reused_from or study.extends,
        )
        entries = files.setdefault((evaluation.judge, evaluation.stage, id(opened)), [header])
        outcome = msgspec.json.decode(attempt.place.line(), type=Outcome)
        entries.append(
            Intent(*stamp(), evaluation.id, 1, evaluation.request, attempt.reserved_usd, attempt.batch)
        )
        entries += [
            msgspec.structs.replace(e, id=evaluation.id, attempt=1) for e in (outcome, attempt.decision) if e
        ]
        if attempt.reading.model and not attempt.decision:
            models.setdefault(evaluation.judge, attempt.reading.model)
    if files:
        freeze(layout, None)
    for judge, model in models.items():
        if resolved_model(layout, judge) is None:
            journal.write_file(layout, judge, MODEL, [Resolved(*stamp(), model)])
    for (judge, stage, _), entries in files.items():
        journal.write_file(layout, judge, stage, entries)

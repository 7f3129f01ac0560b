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
    """An evaluation, with an attempt of the extended study that answers its request."""

    evaluation: Evaluation
    attempt: Attempt


def matches(layout: Layout, study: Study, manifest: Manifest, untouched: Container[str]) -> list[Match]:
    """Find answers in the extended study for the evaluations in `untouched`, which have no call yet.

    Each old answer serves one evaluation, so repeats stay separate calls and a cascade's calls stay its own.
    Evaluations that do have calls are matched too, so that a later run does not hand their answers out again.
    """
    if not (study.reuse and study.extends):
        return []
    other = layout.of(study.extends)
    if not other.lock.exists():
        raise UserError(f"reuse: {other.name} has no answers to reuse yet. Run: {other.live_command}")
    check_seal(other)
    old_ids: dict[tuple[str, int, bool], deque[str]] = defaultdict(deque)
    answered: dict[str, Match] = {}
    for history in histories(other, load_study(other).study, read_manifest(other.lock, other)):
        for evaluation_id, evaluation in history.evaluations.items():
            attempt = history.last_attempt(evaluation_id)
            if attempt and history.standing(evaluation_id).status not in {*OPEN, "error", "failed"}:
                old_ids[_likeness(evaluation)].append(evaluation_id)
                answered[evaluation_id] = Match(evaluation, attempt)
    matched, unmatched = [], []
    # An evaluation that both studies plan keeps its own answer; the others share what remains.
    for evaluation in (e for e in manifest.evaluations if study.judges[e.judge].makes_calls):
        if evaluation.id in answered and answered[evaluation.id].evaluation.request == evaluation.request:
            matched.append(Match(evaluation, answered.pop(evaluation.id).attempt))
        else:
            unmatched.append(evaluation)
    planned = {(e.id, e.request) for e in manifest.evaluations}
    is_pile = study.cascade and study.cascade.policy.audits
    for evaluation in unmatched:
        evaluation_ids = old_ids[_likeness(evaluation)]
        if not evaluation_ids and is_pile:
            # A pile is there to get answers, not to measure a cascade, so a baseline's will do.
            evaluation_ids = old_ids[evaluation.request, evaluation.repeat, False]
        while evaluation_ids and (evaluation_ids[0], evaluation.request) in planned:
            evaluation_ids.popleft()
        if evaluation_ids:
            matched.append(Match(evaluation, answered[evaluation_ids.popleft()].attempt))
    return [match for match in matched if match.evaluation.id in untouched]


def _likeness(evaluation: Evaluation) -> tuple[str, int, bool]:
    """What two evaluations must share for one to take the answer of the other."""
    return evaluation.request, evaluation.repeat, evaluation.variant == CASCADE


def copy_answers(layout: Layout, study: Study, manifest: Manifest, matched: list[Match]) -> None:
    """Copy reused answers into this study's journal, so that its evidence is whole by itself.

    The copies name the study that paid, so that ledgers count them once.
    """
    files: dict[tuple[str, str, int], list[AnyEntry]] = {}
    models: dict[str, str] = {}
    for evaluation, attempt in matched:
        assert attempt.place and attempt.opened and attempt.reply
        opened = attempt.opened
        header = Opened(
            *stamp(),
            manifest=manifest.sha256,
            price=opened.price,
            concurrency=opened.concurrency,
            reused_from=opened.reused_from or study.extends,
        )
        entries = files.setdefault((evaluation.judge, evaluation.stage, id(opened)), [header])
        outcome = msgspec.json.decode(attempt.place.line(), type=Outcome)
        entries.append(
            Intent(
                *stamp(),
                id=evaluation.id,
                attempt=1,
                request=evaluation.request,
                reserved_usd=attempt.reserved_usd,
                batch=attempt.batch,
            )
        )
        entries += [
            msgspec.structs.replace(e, id=evaluation.id, attempt=1) for e in (outcome, attempt.decision) if e
        ]
        if attempt.reply.model and not attempt.decision:
            models.setdefault(evaluation.judge, attempt.reply.model)
    if files:
        freeze(layout, None)
    for judge, model in models.items():
        if resolved_model(layout, judge) is None:
            journal.write_file(layout, judge, MODEL, [Resolved(*stamp(), model)])
    for (judge, stage, _), entries in files.items():
        journal.write_file(layout, judge, stage, entries)

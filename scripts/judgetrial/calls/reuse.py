"""`reuse: true`: a request takes the answer that any study of the project got to it from the same host."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Iterator
from contextlib import suppress
from typing import NamedTuple

import msgspec

from judgetrial.common.answers import OPEN
from judgetrial.common.errors import UserError, say
from judgetrial.common.layout import Layout, study_names
from judgetrial.common.records import Evaluation, Manifest
from judgetrial.evidence import journal
from judgetrial.evidence.entries import AnyEntry, Intent, Opened, Resolved, stamp
from judgetrial.evidence.history import MODEL, Attempt, resolved_model
from judgetrial.evidence.lock import freeze
from judgetrial.evidence.manifests import read_manifest
from judgetrial.evidence.seal import check_seal
from judgetrial.evidence.status import histories
from judgetrial.plan.judge_changes import frozen_judges, judge_histories
from judgetrial.providers import provider_of
from judgetrial.settings.judges import Judge
from judgetrial.study.load import load_study
from judgetrial.study.schema import CASCADE, ESCALATE, Study

_HASH = re.compile(rb'"([0-9a-f]{64})"')


class Match(NamedTuple):
    """An evaluation, with an attempt of another study that answers its request."""

    evaluation: Evaluation
    attempt: Attempt
    source: str
    """The study in whose journal the attempt lies."""


class _Offer(NamedTuple):
    """Another study's answer, with the provider and host that gave it."""

    match: Match
    service: tuple[str, str | None]


# What an evaluation and an old answer share besides the request, from the best match to the loosest.
_LIKENESSES: tuple[Callable[[Evaluation], Hashable], ...] = (
    lambda evaluation: evaluation.id,
    lambda evaluation: (evaluation.repeat, evaluation.variant == CASCADE),
    lambda evaluation: None,
)


def matches(
    layout: Layout, study: Study, manifest: Manifest, untouched: Collection[Evaluation]
) -> list[Match]:
    """Find answers in the project's other studies for the evaluations in `untouched`, which have no call yet.

    Each paid call serves one evaluation of a study, however many studies hold a copy of it. So repeats stay
    separate calls, and so do a cascade's calls and a baseline's.
    """
    if not (study.reuse and untouched):
        return []
    untouched_ids = {evaluation.id for evaluation in untouched}
    waiting = [evaluation for evaluation in manifest.evaluations if evaluation.id in untouched_ids]
    # An escalation may never be called for, so it chooses last.
    waiting.sort(key=lambda evaluation: evaluation.stage == ESCALATE)
    offers = _unused(layout, study, manifest, _project_offers(layout, study, {e.request for e in waiting}))
    services = {
        name: (judge.provider, provider_of(judge).origin(layout.root)) for name, judge in study.judges.items()
    }
    matched: dict[str, Match] = {}
    for likeness in _LIKENESSES:
        queues: dict[Hashable, deque[_Offer]] = defaultdict(deque)
        for offer in offers:
            theirs = offer.match.evaluation
            queues[theirs.request, offer.service, likeness(theirs)].append(offer)
        for own in waiting:
            queue = queues.get((own.request, services[own.judge], likeness(own)))
            if queue and own.id not in matched:
                matched[own.id] = queue.popleft().match._replace(evaluation=own)
        offers = [offer for queue in queues.values() for offer in queue]
    return list(matched.values())


def _project_offers(layout: Layout, study: Study, requests: set[str]) -> list[_Offer]:
    """The other studies' answers to these requests, with those of the extended study first."""
    others = [name for name in study_names(layout.root) if name != layout.name]
    wanted, offers = {request.encode() for request in requests}, []
    for name in sorted(others, key=lambda name: name != study.extends):
        other = layout.of(name)
        try:
            if _mentions(other, wanted):
                offers += list(_offers(other, requests))
        except (UserError, OSError) as error:
            if name == study.extends:
                raise
            say(f"reuse: the answers of {name} are left out, because it cannot be read: {error}")
    if study.extends and not offers and not (parent := layout.of(study.extends)).lock.exists():
        raise UserError(f"reuse: {parent.name} has no answers to reuse yet. Run: {parent.live_command}")
    return offers


def _mentions(layout: Layout, hashes: set[bytes]) -> bool:
    """Whether a study's frozen plan has one of these hashes. It is far quicker than reading the study."""
    files = [layout.lock, *layout.amendment_files()] if layout.lock.exists() else []
    return any(not hashes.isdisjoint(_HASH.findall(path.read_bytes())) for path in files)


def _offers(layout: Layout, requests: set[str]) -> Iterator[_Offer]:
    """One study's final replies to these requests."""
    check_seal(layout)
    lock = read_manifest(layout.lock, layout)
    asked = {evaluation.judge for evaluation in lock.evaluations if evaluation.request in requests}
    current: dict[str, Judge] = {}
    # The evidence is whole even while the study file has a mistake in it.
    with suppress(UserError):
        current.update(load_study(layout).study.judges)
    for name, judge in frozen_judges(lock, current).items():
        if name not in asked:
            continue
        # Journals of format 1 name no host, so the study file speaks for them.
        usual_host = provider_of(judge).origin(layout.root) if judge is current.get(name) else None
        for history in judge_histories(layout, lock, name, judge):
            for evaluation_id, evaluation in history.evaluations.items():
                attempt = history.last_attempt(evaluation_id)
                if not (attempt and attempt.opened and evaluation.request in requests):
                    continue
                if history.standing(evaluation_id).status not in {*OPEN, "error", "failed"}:
                    service = judge.provider, attempt.opened.host or usual_host
                    yield _Offer(Match(evaluation, attempt, layout.name), service)


def _unused(layout: Layout, study: Study, manifest: Manifest, offers: list[_Offer]) -> list[_Offer]:
    """One offer for each paid call, without the calls that this study's journal holds already."""
    if not offers:
        return []
    seen = {
        _paid_call(history.evaluations[evaluation_id], attempt, layout.name)
        for history in histories(layout, study, manifest)
        for evaluation_id, attempts in history.attempts.items()
        for attempt in attempts
        if attempt.place
    }
    unused = []
    for offer in offers:
        if (call := _paid_call(*offer.match)) not in seen:
            seen.add(call)
            unused.append(offer)
    return unused


def _paid_call(evaluation: Evaluation, attempt: Attempt, study: str) -> Hashable:
    """What tells one paid call from another, and is the same in every copy of it."""
    assert attempt.place and attempt.opened
    outcome = journal.outcome_at(attempt.place)
    payer = attempt.opened.reused_from or study
    return payer, evaluation.request, outcome.at, outcome.ms, *outcome.headers.values(), hash(outcome.body)


def copy_answers(layout: Layout, study: Study, manifest: Manifest, matched: list[Match]) -> None:
    """Copy reused answers into this study's journal, so that its evidence is whole by itself.

    The copies name the study that paid, so that ledgers count them once.
    """
    files: dict[tuple[str, str, int], list[AnyEntry]] = {}
    models: dict[str, str] = {}
    for evaluation, attempt, source in matched:
        assert attempt.place and attempt.opened and attempt.reply
        opened = attempt.opened
        header = Opened(
            *stamp(),
            manifest=manifest.sha256,
            price=opened.price,
            concurrency=opened.concurrency,
            reused_from=opened.reused_from or source,
            host=opened.host,
            extract=study.judges[evaluation.judge].extract_rules(),
        )
        entries = files.setdefault((evaluation.judge, evaluation.stage, id(opened)), [header])
        outcome = journal.outcome_at(attempt.place)
        entries.append(
            Intent(
                *stamp(),
                id=evaluation.id,
                attempt=1,
                request=evaluation.request,
                reserved_usd=attempt.reserved_usd,
                batch=attempt.batch,
                fewest_tokens=attempt.fewest_tokens,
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

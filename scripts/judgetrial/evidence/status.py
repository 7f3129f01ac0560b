"""A study's progress and spend, by judge."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress

import msgspec

from judgetrial import __version__
from judgetrial.common.answers import OPEN
from judgetrial.common.files import write_whole
from judgetrial.common.hashing import digest, encode
from judgetrial.common.layout import Layout
from judgetrial.common.records import Evaluation, Manifest, Record
from judgetrial.evidence.costs import budget_charge
from judgetrial.evidence.history import History
from judgetrial.evidence.lock import read_manifest
from judgetrial.evidence.responses import Response, response
from judgetrial.evidence.seal import evidence_files
from judgetrial.study.schema import ESCALATE, Study


class JudgeStatus(Record):
    statuses: dict[str, int] = {}
    """`skipped` counts the escalations that nothing has called for."""
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    spent_usd: float = 0.0
    """As the ceiling counts it."""
    blocked: list[tuple[str, str, str]] = []
    """Id, status and reason of what waits for the user's decision."""

    @property
    def unsettled(self) -> int:
        return sum(n for status, n in self.statuses.items() if status in OPEN)


StudyStatus = dict[str, JudgeStatus]


def histories(layout: Layout, study: Study, manifest: Manifest) -> Iterator[History]:
    groups = defaultdict(list)
    for evaluation in manifest.evaluations:
        if study.judges[evaluation.judge].makes_calls:
            groups[evaluation.judge, evaluation.stage].append(evaluation)
    for (judge, stage), evaluations in groups.items():
        yield History(layout, manifest, judge, study.judges[judge], stage, evaluations)


def replayed(layout: Layout, study: Study, manifest: Manifest) -> Iterator[tuple[Evaluation, Response]]:
    for history in histories(layout, study, manifest):
        for key, evaluation in history.evaluations.items():
            yield evaluation, response(history, key)


def count_status(study: Study, responses: Iterable[tuple[Evaluation, Response]]) -> StudyStatus:
    survey = {
        name: JudgeStatus(Counter(), blocked=[]) for name, judge in study.judges.items() if judge.makes_calls
    }
    for evaluation, found in responses:
        row, judge = survey[evaluation.judge], study.judges[evaluation.judge]
        uncalled = evaluation.stage == ESCALATE and not found.calls and found.status == "pending"
        row.statuses["skipped" if uncalled else found.status] += 1
        if found.status in ("uncertain", "held"):
            row.blocked.append((found.id, found.status, found.detail))
        for call in found.calls:
            row.calls += not call.reused_from
            row.spent_usd += budget_charge(call, judge.price) if judge.paid else 0
            if call.usage:
                row.input_tokens += call.usage.input
                row.output_tokens += call.usage.output or 0
    return survey


def _fingerprint(layout: Layout, study: Study) -> bytes:
    files = [
        (path.name, (s := path.stat()).st_size, s.st_mtime_ns, s.st_ctime_ns)
        for path in evidence_files(layout)
    ]
    prices = {name: judge.model_dump(include={"price"}) for name, judge in study.judges.items()}
    return digest([__version__, files, prices]).encode()


def cache_status(layout: Layout, study: Study, survey: StudyStatus, fingerprint: bytes | None = None) -> None:
    # The study may lie in a folder that is read-only.
    with suppress(OSError):
        write_whole(layout.scratch / "survey", (fingerprint or _fingerprint(layout, study)) + encode(survey))


def cached_status(layout: Layout, study: Study) -> StudyStatus:
    """For display: replays the journal only if it has changed. What guards spending always replays it."""
    fingerprint = _fingerprint(layout, study)
    with suppress(OSError, msgspec.DecodeError):
        kept = (layout.scratch / "survey").read_bytes()
        if kept.startswith(fingerprint):
            return msgspec.json.decode(kept.removeprefix(fingerprint), type=StudyStatus)
    survey = count_status(study, replayed(layout, study, read_manifest(layout.lock, layout)))
    cache_status(layout, study, survey, fingerprint)
    return survey


def describe(survey: StudyStatus, budget_usd: float | None) -> list[str]:
    lines = []
    for name, row in survey.items():
        counts = Counter(row.statuses)
        planned, answered = counts.total() - counts.pop("skipped", 0), counts.pop("ok", 0)
        others = "".join(f", {n:,} {status}" for status, n in sorted(counts.items()))
        lines.append(
            f"  {name}: {answered:,} of {planned:,} answered{others}; {row.calls:,} calls, "
            f"{row.input_tokens:,} tokens in, {row.output_tokens:,} out, {usd(row.spent_usd)}"
        )
    spent = usd(sum(row.spent_usd for row in survey.values()))
    return [*lines, f"  spent {spent}" + ("" if budget_usd is None else f" of a budget of {usd(budget_usd)}")]


def usd(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 1 or not amount else f"${amount:.6f}".rstrip("0").ljust(5, "0")

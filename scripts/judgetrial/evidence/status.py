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
from judgetrial.evidence.manifests import read_manifest
from judgetrial.evidence.responses import Response, response
from judgetrial.evidence.seal import evidence_files
from judgetrial.study.schema import ESCALATE, Study


class JudgeStatus(Record):
    """One judge's progress: its evaluations counted by status, and its calls, tokens and spend."""

    statuses: dict[str, int] = {}
    """`skipped` counts the escalations that nothing has called for."""
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    spent_usd: float = 0.0
    """As the budget counts it."""
    blocked: list[tuple[str, str, str]] = []
    """Id, status and reason of each uncertain call. No run starts before the user decides about them."""
    set_aside: list[tuple[str, str, str]] = []
    """The same, of each evaluation that runs go on without. It keeps the study from being sealed."""
    other_models: dict[str, int] = {}
    """The number of replies that are held for their model name, by the reason that names it."""

    @property
    def unsettled(self) -> int:
        """The number of evaluations that still wait for a call, a batch or a decision."""
        return sum(n for status, n in self.statuses.items() if status in OPEN)


StudyStatus = dict[str, JudgeStatus]


def histories(layout: Layout, study: Study, manifest: Manifest) -> Iterator[History]:
    """Read the journal into one `History` for each stage of each judge that makes calls."""
    groups = defaultdict(list)
    for evaluation in manifest.evaluations:
        if study.judges[evaluation.judge].makes_calls:
            groups[evaluation.judge, evaluation.stage].append(evaluation)
    for (judge, stage), evaluations in groups.items():
        yield History(layout, manifest, judge, study.judges[judge], stage, evaluations)


def replayed(layout: Layout, study: Study, manifest: Manifest) -> Iterator[tuple[Evaluation, Response]]:
    """Pair every evaluation that takes a call with its response, as the journal has it now."""
    for history in histories(layout, study, manifest):
        for evaluation_id, evaluation in history.evaluations.items():
            yield evaluation, response(history, evaluation_id)


def count_status(study: Study, responses: Iterable[tuple[Evaluation, Response]]) -> StudyStatus:
    """Add responses up into the status of each judge that makes calls."""
    study_status = {
        name: JudgeStatus(Counter(), other_models=Counter())
        for name, judge in study.judges.items()
        if judge.makes_calls
    }
    for evaluation, result in responses:
        judge_status, judge = study_status[evaluation.judge], study.judges[evaluation.judge]
        uncalled = evaluation.stage == ESCALATE and not result.calls and result.status == "pending"
        judge_status.statuses["skipped" if uncalled else result.status] += 1
        if result.status == "uncertain":
            judge_status.blocked.append((evaluation.id, result.status, result.detail))
        elif result.status == "held" and result.calls[-1].status != "invalid":
            judge_status.other_models[result.detail] += 1
        elif result.status in ("held", "unanswered"):
            judge_status.set_aside.append((evaluation.id, result.status, result.detail))
        for call in result.calls:
            if not call.reused_from:
                judge_status.calls += 1
            judge_status.spent_usd += budget_charge(call, judge.price) if judge.paid else 0
            if call.usage:
                judge_status.input_tokens += call.usage.input
                judge_status.output_tokens += call.usage.output or 0
    return study_status


def _fingerprint(layout: Layout, study: Study) -> bytes:
    """A hash that changes when the evidence files, the prices or the release change."""
    files = []
    for path in evidence_files(layout):
        stat = path.stat()
        files.append((path.name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))
    prices = {name: judge.model_dump(include={"price"}) for name, judge in study.judges.items()}
    return digest([__version__, files, prices]).encode()


def cache_status(
    layout: Layout, study: Study, study_status: StudyStatus, fingerprint: bytes | None = None
) -> None:
    """Save a study's status, so that `cached_status` need not read the journal again."""
    # The study may lie in a folder that is read-only.
    with suppress(OSError):
        write_whole(
            layout.scratch / "status", (fingerprint or _fingerprint(layout, study)) + encode(study_status)
        )


def cached_status(layout: Layout, study: Study) -> StudyStatus:
    """A study's status for display, from the cache if the evidence has not changed.

    Code that guards spending must read the journal instead.
    """
    fingerprint = _fingerprint(layout, study)
    with suppress(OSError, msgspec.DecodeError):
        cached = (layout.scratch / "status").read_bytes()
        if cached.startswith(fingerprint):
            return msgspec.json.decode(cached.removeprefix(fingerprint), type=StudyStatus)
    study_status = count_status(study, replayed(layout, study, read_manifest(layout.lock, layout)))
    cache_status(layout, study, study_status, fingerprint)
    return study_status


def describe(study_status: StudyStatus, budget_usd: float | None) -> list[str]:
    """Word a study's status for the terminal: a line for each judge, and one for the total spend."""
    lines = []
    for name, judge in study_status.items():
        counts = Counter(judge.statuses)
        planned, answered = counts.total() - counts.pop("skipped", 0), counts.pop("ok", 0)
        others = "".join(f", {n:,} {status}" for status, n in sorted(counts.items()))
        lines.append(
            f"  {name}: {answered:,} of {planned:,} answered{others}; {judge.calls:,} calls, "
            f"{judge.input_tokens:,} tokens in, {judge.output_tokens:,} out, {usd(judge.spent_usd)}"
        )
    spent = usd(sum(judge.spent_usd for judge in study_status.values()))
    budget = "" if budget_usd is None else f" of a budget of {usd(budget_usd)}"
    return [*lines, f"  spent {spent}{budget}"]


def usd(amount: float) -> str:
    """Format dollars for the terminal, with up to six decimals for amounts under one."""
    if amount >= 1 or not amount:
        return f"${amount:,.2f}"
    return f"${amount:.6f}".rstrip("0").ljust(len("$0.00"), "0")

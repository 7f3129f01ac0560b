"""The calls that are left, and what they would cost."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from judgetrial.calls.reuse import Match, matches
from judgetrial.common.answers import Usage
from judgetrial.common.layout import Layout
from judgetrial.common.records import Evaluation, Manifest, Record
from judgetrial.evidence.costs import token_cost, worst_cost
from judgetrial.evidence.responses import Response
from judgetrial.evidence.status import StudyStatus, count_status, replayed, usd
from judgetrial.providers import provider_of
from judgetrial.providers.text_answers import REASONING_TOKENS
from judgetrial.settings.judges import PromptedJudge
from judgetrial.study.schema import ESCALATE, Study

# Guesses, until a judge's own usage is known.
BYTES_PER_TOKEN, TOKENS_PER_ANSWER, USUAL_REASONING = 3.5, 12, 400
Responses = Iterable[tuple[Evaluation, Response]]


class JudgeEstimate(Record, omit_defaults=False):
    """The calls that one judge has left, and their likely and worst cost. Costs are None without a price."""

    calls: int
    """Certain to be made."""
    escalations: int
    """Made only where the cascade escalates. The costs assume all."""
    likely_usd: float | None
    worst_usd: float | None
    measured: bool
    """Whether `likely_usd` rests on this judge's recorded usage, or on a guess."""
    notes: list[str] = []
    """What the provider has to say about these calls before they are made."""


@dataclass
class CostEstimate:
    """What a live run would do now: the status so far, the calls left by judge, and the answers to reuse."""

    status: StudyStatus
    judges: dict[str, JudgeEstimate]
    reusable: list[Match]

    def describe(self) -> list[str]:
        """Word the estimate for the terminal, with a line for each judge."""
        lines = [f"  {len(self.reusable):,} answers are reused"] if self.reusable else []
        for name, left in self.judges.items():
            more = f" and up to {left.escalations:,} escalations" if left.escalations else ""
            cost = "cost unknown without a `price`"
            if left.likely_usd is not None and left.worst_usd is not None:
                basis = "from usage so far" if left.measured else "from request sizes"
                cost = f"projected cost {usd(left.likely_usd)} ({basis}), at worst {usd(left.worst_usd)}"
            lines.append(f"  {name}: {left.calls:,} calls to make{more}; {cost}")
            lines += [f"  {name}: {note}" for note in left.notes]
        return lines


@dataclass
class _UsageSoFar:
    """Totals over those of one judge's calls whose tokens are known."""

    calls: int = 0
    request_bytes: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


class _Backlog:
    """What an estimate needs to know of a study's responses, which are too many to keep."""

    def __init__(self) -> None:
        self.pending: dict[str, list[Evaluation]] = defaultdict(list)
        self.used: dict[str, _UsageSoFar] = defaultdict(_UsageSoFar)
        self.untouched: list[Evaluation] = []
        """The evaluations that have no call under their judge's present settings."""

    def noting(self, responses: Responses) -> Responses:
        """Take note of each response as it passes on to another reader."""
        for evaluation, response in responses:
            if response.status == "pending":
                self.pending[evaluation.judge].append(evaluation)
            calls = [call for call in response.calls if not call.superseded]
            if not calls:
                self.untouched.append(evaluation)
            for call in calls:
                if call.usage:
                    used = self.used[evaluation.judge]
                    used.calls += 1
                    used.request_bytes += evaluation.bytes
                    used.input_tokens += call.usage.input
                    used.output_tokens += call.usage.output or 0
            yield evaluation, response

    def estimate(self, study: Study, manifest: Manifest, reusable: list[Match]) -> dict[str, JudgeEstimate]:
        """Estimate the calls and cost of each judge that has pending evaluations which no reused answer covers."""
        free = {match.evaluation.id for match in reusable}
        return {
            name: _estimate_judge(study, manifest, name, left, self.used[name])
            for name in study.judges
            if (left := [evaluation for evaluation in self.pending[name] if evaluation.id not in free])
        }


def estimate_cost(layout: Layout, study: Study, manifest: Manifest) -> CostEstimate:
    """Read the journal, and estimate the calls and the cost that would finish the study."""
    backlog = _Backlog()
    status = count_status(study, backlog.noting(replayed(layout, study, manifest)))
    if layout.seal.exists():
        # The escalations that nothing called for look pending in the journal.
        return CostEstimate(status, {}, [])
    reusable = matches(layout, study, manifest, backlog.untouched)
    return CostEstimate(status, backlog.estimate(study, manifest, reusable), reusable)


def estimate_rest(study: Study, manifest: Manifest, responses: Responses) -> CostEstimate:
    """Estimate what a run has left to do, from the responses that it ended with. It looks for no reuse."""
    backlog = _Backlog()
    status = count_status(study, backlog.noting(responses))
    return CostEstimate(status, backlog.estimate(study, manifest, []), [])


def _estimate_judge(
    study: Study, manifest: Manifest, name: str, left: list[Evaluation], used: _UsageSoFar
) -> JudgeEstimate:
    """Price one judge's remaining evaluations."""
    judge = study.judges[name]
    provider, batch = provider_of(judge), judge.uses_batches
    escalations = sum(evaluation.stage == ESCALATE for evaluation in left)
    calls = len(left) - escalations
    notes = provider.notes(manifest.shapes_of(evaluation.case) for evaluation in left)
    if judge.price is None:
        return JudgeEstimate(calls, escalations, likely_usd=None, worst_usd=None, measured=False, notes=notes)
    input_per_byte = used.input_tokens / (used.request_bytes or 1)
    output_per_call = used.output_tokens / (used.calls or 1)
    may_explain = isinstance(judge, PromptedJudge) and judge.prompt
    likely = worst = 0.0
    for evaluation in left:
        shapes = manifest.shapes_of(evaluation.case)
        worst_usage = provider.worst_usage(evaluation.bytes, shapes)
        if used.calls:
            usage = Usage(round(evaluation.bytes * input_per_byte), round(output_per_call))
        else:
            output = TOKENS_PER_ANSWER * len(shapes)
            may_reason = (worst_usage.output or 0) > REASONING_TOKENS
            if may_reason or may_explain:
                output += USUAL_REASONING
            usage = Usage(round(evaluation.bytes / BYTES_PER_TOKEN) + provider.overhead, output)
        likely += token_cost(usage, judge.price, batch=batch) or 0
        worst += worst_cost(worst_usage, judge.price, batch=batch)
    return JudgeEstimate(
        calls,
        escalations,
        likely_usd=round(likely, 9),
        worst_usd=round(worst, 9),
        measured=bool(used.calls),
        notes=notes,
    )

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

    survey: StudyStatus
    projections: dict[str, JudgeEstimate]
    reusable: list[Match]

    def describe(self) -> list[str]:
        """Word the estimate for the terminal, with a line for each judge."""
        lines = [f"  {len(self.reusable):,} answers are reused"] if self.reusable else []
        for name, left in self.projections.items():
            more = f" and up to {left.escalations:,} escalations" if left.escalations else ""
            cost = "cost unknown without a `price`"
            if left.likely_usd is not None and left.worst_usd is not None:
                basis = "from usage so far" if left.measured else "from request sizes"
                cost = f"projected cost {usd(left.likely_usd)} ({basis}), at worst {usd(left.worst_usd)}"
            lines.append(f"  {name}: {left.calls:,} calls to make{more}; {cost}")
            lines += [f"  {name}: {note}" for note in left.notes]
        return lines


def estimate_cost(layout: Layout, study: Study, manifest: Manifest) -> CostEstimate:
    """Read the journal, and estimate the calls and the cost that would finish the study."""
    responses = list(replayed(layout, study, manifest))
    untouched = {e.id for e, response in responses if all(call.superseded for call in response.calls)}
    reusable = matches(layout, study, manifest, untouched)
    return CostEstimate(
        count_status(study, responses), estimate_judges(study, manifest, responses, reusable), reusable
    )


def estimate_judges(
    study: Study, manifest: Manifest, responses: Iterable[tuple[Evaluation, Response]], reusable: list[Match]
) -> dict[str, JudgeEstimate]:
    """Estimate the calls and cost of each judge that has pending evaluations which no reused answer covers."""
    free = {match.evaluation.id for match in reusable}
    left = defaultdict(list)
    used: dict[str, list[tuple[int, Usage]]] = defaultdict(list)
    for evaluation, response in responses:
        if response.status == "pending" and evaluation.id not in free:
            left[evaluation.judge].append(evaluation)
        used[evaluation.judge] += [
            (evaluation.bytes, call.usage) for call in response.calls if call.usage and not call.superseded
        ]
    return {
        name: _estimate_judge(study, manifest, name, left[name], used[name])
        for name in study.judges
        if left[name]
    }


def _estimate_judge(
    study: Study, manifest: Manifest, name: str, left: list[Evaluation], used: list[tuple[int, Usage]]
) -> JudgeEstimate:
    """Price one judge's remaining evaluations. `used` has the request size and usage of its calls so far."""
    judge = study.judges[name]
    provider, batch = provider_of(judge), judge.uses_batches
    escalations = sum(evaluation.stage == ESCALATE for evaluation in left)
    calls = len(left) - escalations
    notes = provider.notes(manifest.shapes_of(evaluation.case) for evaluation in left)
    if judge.price is None:
        return JudgeEstimate(calls, escalations, likely_usd=None, worst_usd=None, measured=False, notes=notes)
    input_per_byte = sum(usage.input for _, usage in used) / (sum(size for size, _ in used) or 1)
    output_per_call = sum(usage.output or 0 for _, usage in used) / (len(used) or 1)
    likely = worst = 0.0
    for evaluation in left:
        shapes = manifest.shapes_of(evaluation.case)
        worst_usage = provider.worst_usage(evaluation.bytes, shapes)
        if used:
            usage = Usage(round(evaluation.bytes * input_per_byte), round(output_per_call))
        else:
            output = TOKENS_PER_ANSWER * len(shapes)
            may_reason = (worst_usage.output or 0) > REASONING_TOKENS
            may_explain = isinstance(judge, PromptedJudge) and judge.prompt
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
        measured=bool(used),
        notes=notes,
    )

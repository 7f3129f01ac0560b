"""The calls that are left, and what they would cost."""

from collections import defaultdict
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
from judgetrial.study.schema import ESCALATE, Study

# Guesses, until a judge's own usage is known.
BYTES_PER_TOKEN, TOKENS_PER_ANSWER, USUAL_REASONING = 3.5, 12, 400


class JudgeEstimate(Record, omit_defaults=False):
    calls: int
    """Certain to be made."""
    escalations: int
    """Made only where the cascade escalates. The costs assume all."""
    likely_usd: float | None
    worst_usd: float | None
    measured: bool
    """Whether `likely_usd` rests on this judge's recorded usage, or on a guess."""


@dataclass
class CostEstimate:
    survey: StudyStatus
    projections: dict[str, JudgeEstimate]
    reusable: list[Match]

    def describe(self) -> list[str]:
        lines = [f"  {len(self.reusable):,} answers are reused"] if self.reusable else []
        for name, left in self.projections.items():
            more = f" and up to {left.escalations:,} escalations" if left.escalations else ""
            cost = "cost unknown without a `price`"
            if left.likely_usd is not None and left.worst_usd is not None:
                basis = "from usage so far" if left.measured else "from request sizes"
                cost = f"projected cost {usd(left.likely_usd)} ({basis}), at worst {usd(left.worst_usd)}"
            lines.append(f"  {name}: {left.calls:,} calls to make{more}; {cost}")
        return lines


def estimate_cost(layout: Layout, study: Study, manifest: Manifest) -> CostEstimate:
    responses = list(replayed(layout, study, manifest))
    reusable = matches(layout, study, manifest, {e.id for e, found in responses if not found.calls})
    return CostEstimate(
        count_status(study, responses), estimate_judges(study, manifest, responses, reusable), reusable
    )


def estimate_judges(
    study: Study, manifest: Manifest, responses: list[tuple[Evaluation, Response]], reusable: list[Match]
) -> dict[str, JudgeEstimate]:
    free = {match.evaluation.id for match in reusable}
    left = defaultdict(list)
    used: dict[str, list[tuple[int, Usage]]] = defaultdict(list)
    for evaluation, found in responses:
        if found.status == "pending" and evaluation.id not in free:
            left[evaluation.judge].append(evaluation)
        used[evaluation.judge] += [(evaluation.bytes, call.usage) for call in found.calls if call.usage]
    return {
        name: _project(study, manifest, name, left[name], used[name]) for name in study.judges if left[name]
    }


def _project(
    study: Study, manifest: Manifest, name: str, left: list[Evaluation], used: list[tuple[int, Usage]]
) -> JudgeEstimate:
    judge = study.judges[name]
    provider, batch = provider_of(judge), judge.uses_batches
    escalations = sum(evaluation.stage == ESCALATE for evaluation in left)
    if judge.price is None:
        return JudgeEstimate(len(left) - escalations, escalations, None, None, False)
    per_byte = sum(usage.input for _, usage in used) / (sum(size for size, _ in used) or 1)
    per_call = sum(usage.output or 0 for _, usage in used) / (len(used) or 1)
    likely = worst = 0.0
    for evaluation in left:
        shapes = manifest.shapes_of(evaluation.case)
        most = provider.worst_usage(evaluation.bytes, shapes)
        if used:
            usage = Usage(round(evaluation.bytes * per_byte), round(per_call))
        else:
            output = TOKENS_PER_ANSWER * len(shapes) + USUAL_REASONING * (
                (most.output or 0) > REASONING_TOKENS
            )
            usage = Usage(round(evaluation.bytes / BYTES_PER_TOKEN) + provider.overhead, output)
        likely += token_cost(usage, judge.price, batch=batch) or 0
        worst += worst_cost(most, judge.price, batch=batch)
    return JudgeEstimate(len(left) - escalations, escalations, round(likely, 9), round(worst, 9), bool(used))

"""The jobs around the calls: each joins files to the package's functions."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from judgetrial.calls.estimate import CostEstimate, estimate_cost, estimate_judges
from judgetrial.calls.job import Job, respond
from judgetrial.common.answers import OPEN
from judgetrial.common.errors import UserError, say
from judgetrial.common.files import write_json, write_whole
from judgetrial.evidence.lock import freeze, policy_in, read_manifest
from judgetrial.evidence.responses import read_responses
from judgetrial.evidence.seal import seal
from judgetrial.evidence.status import cache_status, count_status, describe, usd
from judgetrial.scoring.escalation import Escalations
from judgetrial.scoring.fitting import fit_policy
from judgetrial.scoring.results import load_results
from judgetrial.study.load import LoadedStudy
from judgetrial.study.schema import ESCALATE


def write_policy(
    loaded: LoadedStudy, plan: str, dev_responses: Iterable[str], output: str, mirror: Path | None = None
) -> None:
    layout = loaded.layout
    manifest = read_manifest(Path(plan), layout)
    write_json(Path(output), fit_policy(loaded, manifest, dev_responses, mirror))


def write_responses(
    loaded: LoadedStudy,
    shard: tuple[str, str, int],
    plan: str,
    run: Sequence[str],
    previous: Sequence[str],
    policy: Sequence[str],
    output: str,
) -> None:
    """`shard` is the judge, the stage and the shard's number."""
    job = Job(
        loaded, read_manifest(Path(plan), loaded.layout), *shard, policy=Path(policy[0]) if policy else None
    )
    if job.stage == ESCALATE:
        job = replace(job, choose=Escalations(loaded, job.manifest, policy_in(policy), previous))
    # A stage that `limit` or a batch left unfinished holds back those after it.
    ready = run and not any(found.status in OPEN for found in read_responses(previous))
    respond(job, Path(output), Path(run[0]).read_text() if ready else None)


def close(loaded: LoadedStudy, plan: str, responses: Iterable[str], output: str, *, live: bool) -> None:
    """Seal a finished study. An unfinished one is an error, unless a live run stopped where it was told to."""
    layout, study = loaded.layout, loaded.study
    results = load_results(loaded, plan, responses)
    pairs = [
        (evaluation, results.responses[evaluation.id])
        for evaluation in results.manifest.evaluations
        if study.judges[evaluation.judge].makes_calls
    ]
    survey = count_status(study, pairs)
    missing = sum(found.status in OPEN for _, found in pairs)
    if missing and not live:
        raise UserError(layout.lacks(f"lacks {missing:,} responses"))
    if live and not missing and not layout.seal.exists():
        # Recorded and reused answers may have left no call to freeze the study or its policy.
        freeze(layout, layout.results / "policy.json" if study.cascade else None)
    if layout.lock.exists() and not missing:
        seal(layout)
    if live:
        cache_status(layout, study, survey)
        left = CostEstimate(survey, estimate_judges(study, results.manifest, pairs, []), []).describe()
        state = f"not finished. To go on: {layout.live_command}" if missing else "finished and sealed"
        say("\n".join([f"{layout.name}: {state}", *describe(survey, study.budget_usd), *left]))
    write_whole(Path(output), b"")


def show_plan(loaded: LoadedStudy) -> None:
    layout, study = loaded.layout, loaded.study
    manifest = read_manifest(layout.manifest, layout)
    ahead = estimate_cost(layout, study, manifest)
    write_json(
        layout.results / "plan.json",
        {"manifest": manifest.sha256, "judges": msgspec.to_builtins(ahead.projections)},
    )
    lines = [
        f"{layout.name}: {len(manifest.cases):,} cases, {len(manifest.evaluations):,} evaluations",
        *ahead.describe(),
    ]
    likely = sum(row.spent_usd for row in ahead.survey.values()) + sum(
        p.likely_usd or 0 for p in ahead.projections.values()
    )
    if not (ahead.projections or ahead.reusable):
        lines.append("  no call is left to make")
    elif study.budget_usd is not None:
        verdict = "within" if likely <= study.budget_usd else "past"
        lines.append(f"  in all about {usd(likely)}, {verdict} the budget of {usd(study.budget_usd)}")
    say("\n".join(lines))

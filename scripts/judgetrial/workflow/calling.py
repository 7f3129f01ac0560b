"""The jobs around the calls: each joins files to the package's functions."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from judgetrial.calls.estimate import CostEstimate, estimate_cost, estimate_judges
from judgetrial.calls.job import Job, respond
from judgetrial.cascade.escalation import Escalations
from judgetrial.cascade.fitting import make_policy
from judgetrial.common.answers import OPEN
from judgetrial.common.errors import UserError, say
from judgetrial.common.files import write_json, write_whole
from judgetrial.evidence.lock import freeze, policy_in, read_manifest, read_policy
from judgetrial.evidence.recorded import collect_responses
from judgetrial.evidence.responses import read_responses
from judgetrial.evidence.seal import seal
from judgetrial.evidence.status import cache_status, count_status, describe, usd
from judgetrial.inputs.cases.labels import add_later_labels
from judgetrial.inputs.sources import Sources
from judgetrial.policy import Policy
from judgetrial.scoring.results import load_results
from judgetrial.study.load import LoadedStudy
from judgetrial.study.schema import ESCALATE


def write_policy(
    loaded: LoadedStudy, plan: str, dev_responses: Iterable[str], output: str, mirror: Path | None = None
) -> None:
    layout = loaded.layout
    manifest = read_manifest(Path(plan), layout)
    if layout.policy.exists():
        policy: Policy | None = read_policy(layout.policy)
    else:
        for labels in loaded.study.later_labels:
            add_later_labels(labels, manifest, Sources(layout, mirror))
        policy = make_policy(
            loaded.study, manifest, collect_responses(layout, loaded.study, manifest, dev_responses)
        )
    write_json(Path(output), policy)
    for name, bound in policy.bounds.items() if policy else ():
        if bound.bound is None and bound.units < bound.needed:
            say(
                f"{layout.name}: nothing can be certified about {name.replace('_', ' ')}s: that needs "
                f"{bound.needed} independent development cases of the kind, and there are {bound.units}."
            )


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
        first = collect_responses(loaded.layout, loaded.study, job.manifest, previous)
        job = replace(job, choose=Escalations(loaded.study, job.manifest, policy_in(policy), first))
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

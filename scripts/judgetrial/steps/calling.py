"""The steps that get responses: open a live run, call or replay each shard, fit the policy, and seal.

Evidence is never an output, because Snakemake deletes outputs before a rerun and after a failure.
"""

from dataclasses import replace
from pathlib import Path

from judgetrial.common.answers import OPEN
from judgetrial.common.errors import UserError, say
from judgetrial.common.files import write_json, write_whole
from judgetrial.settings.judges import PromptedJudge
from judgetrial.steps.build import Build
from judgetrial.steps.planning import REVIEW_PACKETS, needs_manifest, plan_of
from judgetrial.steps.step import Job, Shard, Step
from judgetrial.study.schema import CASCADE, ESCALATE


def open_run(job: Job) -> None:
    """Make the checks that come before the first call, and write the token without which no job can send."""
    from judgetrial.calls import preflight

    token = preflight.open_run(job.build.loaded, job.build.manifest, job.build.options.limit)
    write_whole(job.output("token"), token.encode())


OPEN_RUN = Step(
    name="open_run",
    needs=needs_manifest,
    action=open_run,
    outputs={"token": "logs/{study}/run"},
    last_layer="calls",
    options=("limit",),
)


def response_jobs(build: Build, stages: list[str]) -> list[Job]:
    """Return the jobs that write the response files of these stages, in the order of the stages."""
    if build.layout.is_copy:
        return []
    shards = map(Shard._make, build.study.response_shards())
    return [Job(RESPOND, build, shard) for shard in shards if shard.stage in stages]


def _earlier_stages(build: Build, stage: str) -> list[str]:
    """Return the stages whose responses a stage waits for.

    Calls are made in the order of the stages. Replaying a journal needs no order, except that the cheap
    judge's answers say which cases escalate.
    """
    if build.sends(stage):
        return build.stages[: build.stages.index(stage)]
    return [CASCADE] if stage == ESCALATE else []


def _uses_policy(build: Build, stage: str) -> bool:
    """Say whether a stage waits for the policy, which freezes with the first call that depends on it."""
    return build.study.waits_for_policy(stage) and (build.sends(stage) or stage == ESCALATE)


def _awaits_labels(build: Build) -> bool:
    """Say whether the policy is to be fitted on labelled cases, and has not been yet."""
    cascade = build.study.cascade
    return bool(cascade and cascade.policy.needs_dev_answers) and build.policy is None


def respond_needs(job: Job) -> list[Job | Path]:
    """Declare what a shard waits for: the open run, earlier stages, the policy and the stage's reviews."""
    assert job.shard
    build, stage = job.build, job.shard.stage
    needs = [plan_of(build)]
    if build.sends(stage):
        needs.append(Job(OPEN_RUN, build))
    needs += response_jobs(build, _earlier_stages(build, stage))
    if _uses_policy(build, stage):
        needs.append(Job(POLICY, build))
    if build.sends(stage) and (reviews := build.study.reviews(stage)):
        needs.append(Job(REVIEW_PACKETS, build))
        needs += [path for path in map(build.layout.local, reviews.values()) if path.is_file()]
    judge = build.study.judges[job.shard.judge]
    # After `run()`, Snakemake has no record of the old settings, so only a file's time shows a mended `extract`.
    if isinstance(judge, PromptedJudge) and (judge.prompt or judge.extract):
        needs += build.loaded.files
    # While a study is live its journals grow, and would look newer than what was just written from them.
    if not build.may_send:
        needs += build.journals(job.shard.judge, stage)
    return needs


def _is_held_back(build: Build, stage: str) -> bool:
    """Say whether a stage must wait, because `limit`, a batch or a decision left an earlier one unfinished.

    What was set aside holds nothing back. A reply that is held for its model name does so only if routes
    depend on it, because it may yet be accepted.
    """
    from judgetrial.evidence.responses import read_responses

    if build.study.waits_for_policy(stage) and _awaits_labels(build):
        return True
    for earlier in response_jobs(build, _earlier_stages(build, stage)):
        assert earlier.shard
        routes = build.study.decides_routes(earlier.shard.judge, earlier.shard.stage)
        for response in read_responses(earlier.outputs()):
            if response.status in ("pending", "submitted", "uncertain"):
                return True
            if routes and response.status == "held" and not response.set_aside:
                return True
    return False


def respond(job: Job) -> None:
    """Send what the journal lacks for one shard, if this run may, then write its responses from the journal."""
    from judgetrial.calls import job as calling

    assert job.shard
    build, (judge, stage, number) = job.build, job.shard
    earlier_files = build.response_files(*_earlier_stages(build, stage))
    policy_file = build.layout.fitted_policy if _uses_policy(build, stage) and build.policy else None
    manifest = build.manifest if stage == ESCALATE else build.manifest_for(judge, stage)
    calls = calling.Job(build.loaded, manifest, judge, stage, number, policy=policy_file)
    if stage == ESCALATE:
        from judgetrial.scoring.escalation import Escalations

        calls = replace(calls, choose=Escalations(build.loaded, manifest, build.policy, earlier_files))
    token = None
    if build.sends(stage) and not _is_held_back(build, stage):
        token = Job(OPEN_RUN, build).output("token").read_text(encoding="utf-8")
    calling.respond(calls, job.output("responses"), token)


RESPOND = Step(
    name="respond",
    needs=respond_needs,
    action=respond,
    outputs={"responses": "results/{study}/responses/{judge}/{stage}-{shard}.jsonl"},
    last_layer="scoring",
    options=("live", "stage"),
)


def _fitting_jobs(build: Build) -> list[Job]:
    """Return the jobs whose answers a policy is fitted on: the cheap judge's, about development cases."""
    cascade = build.study.cascade
    if not (cascade and cascade.policy.needs_dev_answers):
        return []
    jobs = response_jobs(build, build.study.fitting_stages)
    return [job for job in jobs if job.shard and job.shard.judge == cascade.first]


def _policy_needs(job: Job) -> list[Job | Path]:
    """Declare what a policy is fitted on: the plan, the cheap judge's answers and any labels that came later."""
    needs = [plan_of(job.build), *_fitting_jobs(job.build)]
    if job.build.study.certifies_from_draw or job.build.study.later_labels:
        needs += job.build.sources
    return needs


def write_policy(job: Job) -> None:
    """Write the cascade's policy: the frozen one, or else one fitted on the development answers."""
    from judgetrial.scoring.study_policy import study_policy

    build = job.build
    dev_files = [fitting.output("responses") for fitting in _fitting_jobs(build)]
    if build.layout.is_copy:
        from judgetrial.scoring.copies import copied_policy

        build.policy = copied_policy(build.layout)
    else:
        build.policy = study_policy(build.loaded, build.manifest, dev_files, build.options.mirror)
    write_json(job.output("policy"), build.policy)


POLICY = Step(
    name="policy",
    needs=_policy_needs,
    action=write_policy,
    outputs={"policy": "results/{study}/policy.json"},
    last_layer="scoring",
    options=("mirror",),
)


def needs_answers(job: Job) -> list[Job | Path]:
    """Declare that a job needs the whole study's plan, responses and policy."""
    build = job.build
    needs = [plan_of(build), *response_jobs(build, build.stages), *build.sources]
    if build.study.cascade:
        needs.append(Job(POLICY, build))
    return needs


def close_run(job: Job) -> None:
    """Seal a finished study. An unfinished one is an error, unless this run is live or `ask` will say why."""
    from judgetrial.calls.hosts import note_changed_code
    from judgetrial.evidence.lock import freeze
    from judgetrial.evidence.seal import seal

    build, layout, study = job.build, job.layout, job.build.study
    results = build.results
    awaits_labels = _awaits_labels(build)
    missing, undecided = 0, False
    for evaluation, response in results.called():
        if response.status in OPEN:
            missing += not (awaits_labels and study.waits_for_policy(evaluation.stage))
            undecided |= response.status in ("held", "unanswered")
    if missing and not (build.live or undecided):
        raise UserError(layout.lacks(f"lacks {missing:,} responses"))
    if (build.may_send or (study.certifies_from_draw and build.frozen)) and not missing:
        if not layout.lock.exists():
            # Recorded answers count as charged once they are evidence, so later steps must read them again.
            del build.results
        # Recorded and reused answers may have left no call to freeze the study or its policy.
        freeze(layout, layout.fitted_policy if build.policy else None)
    if layout.lock.exists() and not (missing or awaits_labels):
        seal(layout)
        note_changed_code(build.loaded, results.manifest)
    if not build.live:
        return
    if undecided:
        state = "not sealed"
    elif missing:
        state = f"not finished. To go on: {layout.live_command}"
    elif awaits_labels:
        state = f"waits for labels. When they are in: {layout.live_command}"
    else:
        state = "finished and sealed"
    _say_status(build, state)


def _say_status(build: Build, state: str) -> None:
    """End a live run with the study's state, each judge's calls and spend, and the cost of what is left."""
    from judgetrial.calls.estimate import estimate_rest
    from judgetrial.evidence.status import cache_status, describe

    layout, study, results = build.layout, build.study, build.results
    rest = estimate_rest(study, results.manifest, results.called())
    cache_status(layout, study, rest.status)
    say("\n".join([f"{layout.name}: {state}", *describe(rest.status, study.budget_usd), *rest.describe()]))


CLOSE_RUN = Step(
    name="close_run",
    needs=needs_answers,
    action=close_run,
    outputs={"done": "logs/{study}/closed"},
    last_layer="scoring",
    options=("live", "mirror"),
)

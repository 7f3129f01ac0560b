"""The steps before any call: the manifest, the reviewers' packets and the cost estimate.

In every module of steps, an action imports what it calls. Snakemake reads all the declarations at
start-up, and each of its jobs runs only one.
"""

from collections import Counter
from pathlib import Path

from judgetrial.common import limits
from judgetrial.common.errors import UserError, say
from judgetrial.common.files import write_json
from judgetrial.common.layout import study_names
from judgetrial.common.records import Manifest
from judgetrial.steps.build import Build
from judgetrial.steps.step import Job, Step


def manifest_needs(job: Job) -> list[Job | Path]:
    """Declare the study's files and, until it freezes, the other studies whose looks at its cases it counts."""
    needs: list[Job | Path] = [*job.build.sources]
    if not job.build.frozen:
        others = [job.layout.of(name) for name in study_names(job.layout.root) if name != job.layout.name]
        needs += [path for other in others for path in (other.lock, other.seal) if path.exists()]
    return needs


def write_manifest(job: Job) -> None:
    """Write the manifest, the request files and the cases' text. A frozen study is checked against its lock."""
    build = job.build
    if build.study.restore:
        from judgetrial.importers.korean.importer import restore_study

        restore_study(build.loaded, build.options.mirror)
    else:
        from judgetrial.plan.manifest import write_plan

        build.manifest = write_plan(build.loaded, build.options.mirror)
        # Its records lie among the cases' text in memory, which they would keep from being given back.
        build.free_plan_if_large()


MANIFEST = Step(
    name="manifest",
    needs=manifest_needs,
    action=write_manifest,
    outputs={
        "manifest": "results/{study}/manifest.json",
        "requests": "results/{study}/requests/",
        "texts": "results/{study}/case-text.jsonl",
        "recorded": "results/{study}/recorded-answers.jsonl",
    },
    last_layer="importers",
    options=("mirror",),
)


def needs_manifest(job: Job) -> list[Job | Path]:
    """Declare that a job needs the study's manifest, and nothing else."""
    return [Job(MANIFEST, job.build)]


def refuse_unanswered(job: Job) -> None:
    """Tell the user how to make the calls of a study that has no responses."""
    raise UserError(job.layout.lacks("has no responses yet"))


# It needs the manifest so that mistakes in the cases come before the advice to go live.
REFUSE = Step(
    name="refuse",
    needs=needs_manifest,
    action=refuse_unanswered,
    outputs={"never_written": "logs/{study}/refused"},
    last_layer="study",
    options=("live", "stage"),
)


def plan_of(build: Build) -> Job | Path:
    """Return what a study's answers are read against.

    A frozen study that sends nothing needs only its lock, so its reports rebuild without its sources.
    A study with no answers, and no live run to get them, gets the job that refuses.
    """
    if build.layout.is_copy:
        return build.layout.study_file
    if not build.has_answers:
        return Job(REFUSE, build)
    if build.frozen and not build.live:
        return build.layout.lock
    return Job(MANIFEST, build)


def write_review_packets(job: Job) -> None:
    """Write what a second labeller, a stage's reviewer and an expert are given."""
    from judgetrial.plan import review_packets

    review_packets.write_review_packets(job.build.loaded, job.output("packets"))


REVIEW_PACKETS = Step(
    name="review_packets",
    needs=needs_manifest,
    action=write_review_packets,
    outputs={"packets": "results/{study}/review/"},
    last_layer="plan",
)


def _unused_groups(manifest: Manifest) -> list[str]:
    """Word a line for each `groups` column that has too many values for the report to break scores down by."""
    values = {(case.task, name, value) for case in manifest.cases for name, value in case.groups.items()}
    counts = Counter((task, name) for task, name, _ in values)
    return [
        f"  `groups` column {name!r} has {count:,} values, past the limit of {limits.GROUPS}, so the report "
        "does not break scores down by it. Use a coarser column, or `family` if it marks related cases"
        for (_, name), count in sorted(counts.items())
        if count > limits.GROUPS
    ]


def show_plan(job: Job) -> None:
    """Print the calls that are left, their likely cost and where they go, and write the same to plan.json."""
    from judgetrial.calls.destinations import check_destinations
    from judgetrial.calls.estimate import estimate_cost
    from judgetrial.calls.shown_requests import show_requests
    from judgetrial.evidence.status import usd

    layout, study, manifest = job.layout, job.build.study, job.build.manifest
    estimate = estimate_cost(layout, study, manifest)
    destinations = check_destinations(job.build.loaded, estimate.judges)
    plan = {"manifest": manifest.sha256, "judges": estimate.judges, "destinations": destinations}
    write_json(layout.results / "plan.json", plan)
    lines = [
        f"{layout.name}: {len(manifest.cases):,} cases, {len(manifest.evaluations):,} evaluations",
        *estimate.describe(),
        *_unused_groups(manifest),
        *(f"  {name} sends to {destination}" for name, destination in destinations.items()),
    ]
    if study.certifies_from_draw:
        from judgetrial.scoring.drawn_policy import describe_labels_needed

        lines += describe_labels_needed(job.build.loaded)
    if not (estimate.judges or estimate.reusable):
        lines.append("  no call is left to make")
    elif study.budget_usd is not None:
        spent = sum(judge.spent_usd for judge in estimate.status.values())
        likely = spent + sum(judge.likely_usd or 0 for judge in estimate.judges.values())
        relation = "within" if likely <= study.budget_usd else "past"
        lines.append(f"  in all about {usd(likely)}, {relation} the budget of {usd(study.budget_usd)}")
    if study.labelling:
        lines.append(f"  labelling: {_label_forecast(job.build)}")
    say("\n".join([*show_requests(layout, manifest, estimate.judges), *lines]))


def _label_forecast(build: Build) -> str:
    """Word what the study's labels should give, from the responses that an earlier build left."""
    from judgetrial.evidence.recorded import collect_responses
    from judgetrial.inputs.sources import Sources
    from judgetrial.scoring.label_forecast import forecast

    files = [path for path in build.response_files(*build.stages) if path.exists()]
    responses = collect_responses(build.layout, build.study, build.manifest, files)
    return forecast(build.study, build.manifest, Sources(build.layout), responses)


SHOW_PLAN = Step(
    name="show_plan",
    needs=needs_manifest,
    action=show_plan,
    outputs={"done": "logs/{study}/planned"},
    last_layer="scoring",
)

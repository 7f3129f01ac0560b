"""The steps after the calls: the scored tables, the article data, the pages, and the checks on them."""

from contextlib import suppress
from pathlib import Path

from judgetrial.common.errors import UserError, say
from judgetrial.common.memory import give_back_unused
from judgetrial.steps.build import Build
from judgetrial.steps.calling import CLOSE_RUN, POLICY, needs_answers
from judgetrial.steps.outdated import remove_outdated
from judgetrial.steps.planning import MANIFEST
from judgetrial.steps.step import Job, Step


def score_needs(job: Job) -> list[Job | Path]:
    """Declare that scoring needs every answer, and the evidence as it will stay, since it notes its checksums."""
    build = job.build
    needs = needs_answers(job)
    # Where a live run may make no call, nothing freezes the study or its policy until the run closes.
    may_not_call = build.study.reuse or not all(judge.makes_calls for judge in build.study.judges.values())
    if build.may_send and may_not_call:
        needs.append(Job(CLOSE_RUN, build))
    return needs


def score(job: Job) -> None:
    """Score every response, and write the tables that all later steps read."""
    from judgetrial.scoring.copies import score_copy
    from judgetrial.scoring.score import score_study
    from judgetrial.scoring.tables import write_tables

    build = job.build
    if build.layout.is_copy:
        build.tables = score_copy(build.loaded, build.policy)
    else:
        build.tables = score_study(build.results, build.policy)
    build.free_plan_if_large()
    write_tables(build.tables, job.layout.results)
    remove_outdated(build)
    if _could_use_labels(build):
        say(
            f"{job.layout.name}: no case has a label. To have the cases worth labelling drawn, add "
            "`labelling: {for: rate, n: 200}` to the study, or `for: comparison`. It makes no call."
        )


def _could_use_labels(build: Build) -> bool:
    """Say whether a user's own build has no label, asks for none, and has no policy that does without."""
    study, layout = build.study, build.layout
    if study.labelling or layout.is_copy or layout.results_root:
        return False
    is_audited = study.follows or (study.cascade and study.cascade.policy.audits)
    # A case that failed a check may have a label and no decision.
    labels = build.tables.decisions["gold"].count() + build.tables.cases["gold"].count()
    return not (is_audited or labels)


SCORE = Step(
    name="score",
    needs=score_needs,
    action=score,
    outputs={
        "scores": "results/{study}/scores.csv",
        "scores_parquet": "results/{study}/scores.parquet",
        "usage": "results/{study}/usage.csv",
        "usage_parquet": "results/{study}/usage.parquet",
        "routing": "results/{study}/routing.csv",
        "routing_parquet": "results/{study}/routing.parquet",
        "tables": "results/{study}/tables/",
    },
    last_layer="scoring",
    options=("mirror",),
)


def article_needs(job: Job) -> list[Job | Path]:
    """Declare that the article needs the study's tables and policy, and the tables of studies it builds on."""
    build = job.build
    needs: list[Job | Path] = [Job(SCORE, build), *build.sources]
    if build.study.cascade:
        needs.append(Job(POLICY, build))
    others = [build.extended, _policy_source(build), *build.earlier_periods]
    needs += [Job(SCORE, other) for other in dict.fromkeys(others) if other]
    return needs


def _policy_source(build: Build) -> Build | None:
    """Return the study that fitted the policy that this one reuses, if the project has it and its evidence."""
    source, seen = build, {build.layout.name}
    while source.study.cascade and (name := source.study.cascade.policy.reused_study):
        if name in seen:
            return None
        seen.add(name)
        try:
            source = build.other(name)
        except UserError:
            return None
    return source if source is not build and (source.frozen or source.layout.is_copy) else None


def write_article(job: Job) -> None:
    """Work out the metrics and the verdict from the scored tables, and write them."""
    from judgetrial.analysis import build as analysis
    from judgetrial.analysis.monitor import monitor
    from judgetrial.analysis.scored_study import ScoredStudy

    build = job.build
    build.free_plan_if_large()
    extended_tables = build.extended.tables if build.extended else None
    source = _policy_source(build)
    source_tables = source.tables if source else None
    build.article = analysis.build_article(
        build.loaded, build.tables, build.policy, extended_tables, source_tables
    )
    if build.earlier_periods and build.policy:
        series = [ScoredStudy(period.study, period.tables) for period in [*build.earlier_periods, build]]
        build.article.monitor = monitor(series, build.policy)
    analysis.write_article(build.article, job.layout.results)


ARTICLE = Step(
    name="article",
    needs=article_needs,
    action=write_article,
    outputs={
        "article": "results/{study}/article.json",
        "metrics": "results/{study}/metrics.csv",
        "metrics_parquet": "results/{study}/metrics.parquet",
        "rates": "results/{study}/rates.csv",
        "rates_parquet": "results/{study}/rates.parquet",
    },
    last_layer="analysis",
)


def needs_article(job: Job) -> list[Job | Path]:
    """Declare that a job needs the study's article data, and nothing else."""
    return [Job(ARTICLE, job.build)]


def draw(job: Job) -> None:
    """Draw the figures, and write the report of the study and of each stage."""
    from judgetrial.report.build import write_report

    write_report(job.build.article, job.layout.results, has_cases=not job.layout.is_copy)


DRAW = Step(
    name="draw",
    needs=needs_article,
    action=draw,
    outputs={
        "html": "results/{study}/report.html",
        "markdown": "results/{study}/report.md",
        # Which figures and stages there are depends on the results, so these are folders.
        "figures": "results/{study}/figures/",
        "stages": "results/{study}/stages/",
    },
    last_layer="report",
)


def browse(job: Job) -> None:
    """Write the page on which each case can be read with its requests and answers."""
    from judgetrial.report.browser.page import write_browser

    give_back_unused()
    build = job.build
    responses = build.response_files(*build.stages)
    write_browser(job.output("page"), build.results, build.tables, responses, build.policy)


BROWSE = Step(
    name="browse",
    needs=lambda job: [Job(MANIFEST, job.build), *needs_answers(job), Job(SCORE, job.build)],
    action=browse,
    outputs={"page": "results/{study}/cases.html"},
    last_layer="report",
    options=("mirror",),
)


def _compared_scores(job: Job) -> list[Job]:
    """Return the two scoring jobs whose answers must agree case by case, if the published figures ask it."""
    from judgetrial.importers.published import read_published

    other = None
    # A mistake in that file is reported when the job runs.
    with suppress(UserError):
        other = read_published(job.build.loaded).same_answers_as
    return [Job(SCORE, job.build), Job(SCORE, job.build.other(other))] if other else []


def check_published(job: Job) -> None:
    """Fail where a study's results are not the published ones."""
    from judgetrial.importers import published

    article_file = Job(ARTICLE, job.build).output("article")
    score_files = [str(scoring.output("scores")) for scoring in _compared_scores(job)]
    job.output("done").parent.mkdir(parents=True, exist_ok=True)
    published.check_published(job.build.loaded, article_file, score_files, job.output("done"))


PUBLISHED = Step(
    name="published",
    needs=lambda job: [*needs_article(job), *_compared_scores(job)],
    action=check_published,
    outputs={"done": "logs/{study}/published"},
    last_layer="analysis",
)


def ask(job: Job) -> None:
    """Fail with one question about all that waits for the user's decision, now that the tables are written."""
    from judgetrial.calls.question import question
    from judgetrial.evidence.status import cached_status

    layout = job.layout
    if layout.seal.exists() or not layout.lock.exists():
        return
    if waiting := question(layout, cached_status(layout, job.build.study)):
        raise UserError(f"{layout.name} waits for your decision.\n{waiting}\nThen run: {layout.live_command}")


ASK = Step(
    name="ask",
    needs=lambda job: [Job(CLOSE_RUN, job.build), *needs_article(job)],
    action=ask,
    outputs={"done": "logs/{study}/asked"},
    last_layer="analysis",
)

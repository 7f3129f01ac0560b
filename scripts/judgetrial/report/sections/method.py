"""What was run and how it was measured, what it cannot show, and where it came from."""

import json
from collections.abc import Mapping

from judgetrial.analysis.article.study import JudgeInfo, LabelReviewInfo, TaskInfo
from judgetrial.common.records import REPEATED, Audit
from judgetrial.report.tables import Entry, Named, Row, Stat, Table
from judgetrial.report.view import View
from judgetrial.report.words import NOTHING, Words

MAX_VALUE_LENGTH = 400
# How the steps of a stored sampling method begin, with the catalogue's entry for each.
_SAMPLING_STEPS = {
    "one per ": "sampling.one_per",
    "balanced by ": "sampling.balanced_by",
    "proportional by ": "sampling.proportional_by",
}


def brief_value(value: object) -> str:
    """Write a JSON value of any shape, such as a judge's settings, on one line of limited length."""
    match value:
        case None:
            text = ""
        case str():
            text = value
        case Mapping():
            text = "; ".join(f"{key}: {brief_value(item)}" for key, item in value.items())
        case list():
            text = ", ".join(map(brief_value, value))
        case _:
            text = json.dumps(value)
    return text if len(text) <= MAX_VALUE_LENGTH else f"{text[:MAX_VALUE_LENGTH]}… (article.json)"


def judges_table(view: View) -> Table:
    """Tabulate each judge's model, settings and failures."""
    return view.table((_judge_row(view.say, judge) for judge in view.article.judges), text_columns=4)


def _judge_row(say: Words, judge: JudgeInfo) -> Row:
    model_details = [judge.provider]
    if judge.resolved_models:
        model_details.append(say("method.attested", names=say.some(judge.resolved_models)))
    elif judge.counts.answered:
        model_details.append(say("method.unattested"))
    problems = [say.tally(judge.counts.failures)]
    if judge.adjudicated:
        problems.append(say("method.adjudicated", n=judge.adjudicated))
    return {
        "judge": judge.name,
        "model": Stat(judge.model, model_details),
        "settings": brief_value(judge.settings),
        "failures": "; ".join(filter(None, problems)),
        "concurrency": ", ".join(map(str, judge.concurrency)),
    }


def describe_task(view: View, task: TaskInfo) -> str:
    """Say in one line how many cases a task has, and of which kinds."""
    say = view.say
    parts = [say("method.cases", n=task.cases)]
    if task.families < task.cases:
        parts.append(say("method.families", n=task.families))
    parts += [f"{say.term(split)} {count:,}" for split, count in task.splits.items()]
    if task.ambiguous:
        parts.append(say("method.ambiguous", n=task.ambiguous))
    if task.audit and task.audit.masked:
        kinds = ", ".join(f"{kind} {count:,}" for kind, count in task.audit.masked.items())
        key = "method.masked_with_repeats" if REPEATED in task.audit.excluded else "method.masked"
        parts.append(say(key, n=sum(task.audit.masked.values()), kinds=kinds))
    if task.authored:
        parts.append(say("method.authored"))
    if any(task.conditions):
        parts.append(say("method.conditions", names=say.some(task.conditions)))
    return ": ".join(filter(None, (view.topic(task.name), "; ".join(parts))))


def questions_table(view: View) -> Table:
    """Tabulate each question's type, instructions and number of labels."""
    rows: list[Row] = [
        {
            "question": view.topic(task.name, name),
            "type": view.say(f"kind.{question.type}"),
            "instructions": brief_value(question.instructions),
            "labelled": f"{question.labelled:,}",
        }
        for task in view.article.tasks
        for name, question in task.questions.items()
    ]
    return view.table(rows, text_columns=3)


def sampling_table(view: View) -> Table:
    """Tabulate how each task's rows were narrowed down to its cases."""
    rows = (_sampling_row(view, task.name, task.audit) for task in view.article.tasks if task.audit)
    return view.table(rows, text_columns=3)


def _sampling_row(view: View, task: str, audit: Audit) -> Row:
    say = view.say
    method = sampling_method(say, audit.method)
    strata = say.some(f"{name} {drawn:,}/{eligible:,}" for name, (eligible, drawn) in audit.strata.items())
    # A published copy gives every id the same placeholder.
    excluded = (
        f"{say.term(why)}: {len(ids):,} ({say.some(dict.fromkeys(ids), 3)})"
        for why, ids in audit.excluded.items()
    )
    return {
        "task": view.topic(task),
        "draw": Stat(method, [say("method.strata", strata=strata)]) if strata else method,
        "excluded": "; ".join(excluded),
        "rows": f"{audit.rows:,}",
        "matched": f"{audit.matched:,}",
        "eligible": f"{audit.eligible:,}",
        "selected": f"{audit.selected:,}",
    }


def sampling_method(say: Words, method: str) -> str:
    """Translate how a task's cases were drawn, which frozen manifests store only as English phrases."""
    return ", ".join(_sampling_step(say, step) for step in method.split(", "))


def _sampling_step(say: Words, step: str) -> str:
    for opening, key in _SAMPLING_STEPS.items():
        if step.startswith(opening):
            return say(key, column=step.removeprefix(opening))
    count, _, seed = step.partition(" drawn with seed ")
    return say("sampling.drawn", n=count, seed=seed) if seed else say.term(step)


def statistics_table(view: View) -> Table:
    """Explain each statistical method that this study's report uses."""
    say, article = view.say, view.article
    is_used = {
        "rates": True,
        "families": any(task.families < task.cases for task in article.tasks),
        "differences": article.contrasts or article.flip_contrasts or article.comparisons,
        "summary": article.summary,
        "verdict": any(verdict.loss_interval for verdict in article.verdicts),
        "roles": any(verdict.strong for verdict in article.verdicts),
    }
    rows: list[Row] = [
        {"measure": say(f"statistics.{name}"), "how": say(f"statistics.{name}_how", p=article.provenance)}
        for name in is_used
        if is_used[name]
    ]
    return view.table(rows, text_columns=2)


def label_sources(view: View) -> list[str]:
    """Say who gave the first, later and second labels, and how far the first and second agree."""
    say, article, review = view.say, view.article, view.article.label_review
    lines = [say("labels.first", by=article.labelled_by)] if article.labelled_by and view.has_labels() else []
    lines += [say("labels.later", later=later) for later in article.later_labels]
    if review:
        lines.append(say("labels.review", r=review))
        if interval := review.agreement.best_interval:
            low, high = interval
            lines.append(say("labels.agreement", a=review.agreement, low=low, high=high))
        if review.ambiguous:
            lines.append(say("labels.ambiguous", names=say.some(review.ambiguous)))
    return lines


def disagreements_table(view: View, review: LabelReviewInfo) -> Table:
    """List the cases whose first and second labels differ."""
    rows: list[Row] = [
        {
            "case": disagreement.case,
            "question": disagreement.question,
            "first_label": disagreement.first or NOTHING,
            "second_label": disagreement.second or NOTHING,
            "final_label": disagreement.final or NOTHING,
            "status": view.say("labels.adjudicated" if disagreement.adjudicated else "labels.open"),
        }
        for disagreement in review.disagreements
    ]
    return view.table(rows, text_columns=6)


def limits(view: View) -> list[str]:
    """List every caveat and warning of the study, and what no study can show."""
    article = view.article
    lines = [*article.caveats, *view.task_notes(view.tasks), *view.cautions(*article.warnings)]
    audits = [task.audit for task in article.tasks if task.audit]
    if files := [name for audit in audits for name in audit.passed_over]:
        lines.append(view.say("limits.passed_over", n=len(files), names=view.say.some(files, 10)))
    if labellers := view.labellers():
        lines += labellers
    elif view.has_labels():
        lines.append(view.say("limits.no_labeller"))
    return [*lines, view.say("limits.sample")]


def import_table(view: View, restored: Mapping[str, object]) -> Table:
    """Tabulate what was counted and checked when the evidence was imported from published files."""
    term = view.say.term
    rows: list[Row] = [
        {"item": term(key), "value": term(brief_value(value))} for key, value in restored.items()
    ]
    return view.table(rows, text_columns=2)


def hashes_table(view: View) -> Table:
    """Tabulate the SHA-256 of the manifest, the policy, each source and each evidence file."""
    provenance, cascade = view.article.provenance, view.article.cascade
    hashes: list[tuple[Entry, str]] = [(view.say("provenance.manifest"), provenance.manifest)]
    if cascade and cascade.policy:
        hashes.append((view.say("provenance.policy"), cascade.policy.sha256))
    for source in provenance.sources:
        hashes.append((Stat(source.name, [source.url]) if source.url else source.name, source.sha256))
    hashes += [(f"evidence/{name}", sha256) for name, sha256 in provenance.files.items()]
    return view.table(({"item": item, Named("SHA-256"): sha256} for item, sha256 in hashes), text_columns=2)

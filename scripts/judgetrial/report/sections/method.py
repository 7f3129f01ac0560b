"""What was run and how it was measured, what it cannot show, and where it came from."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from judgetrial.analysis.article import JudgeInfo, StageInfo, TaskInfo
from judgetrial.common.records import Audit
from judgetrial.report.document import Block, Bullets, Entry, Link, Stat, Text
from judgetrial.report.sections.quality import failures
from judgetrial.report.view import Rows, View, sentence
from judgetrial.report.words import NOTHING

LONGEST_VALUE = 400


def method(view: View) -> Iterator[Block]:
    say, article = view.say, view.article
    head = say.each("column", "judge model settings failures concurrency")
    yield from view.table(head, (_judge(view, judge) for judge in article.judges), 4)
    yield Bullets([_task(view, task) for task in article.tasks])
    yield from view.detail(
        "method.questions",
        say.each("column", "question type instructions labelled"),
        (
            [view.topic(task.name, name), say(f"kind.{q.type}"), _plain(q.instructions), f"{q.labelled:,}"]
            for task in article.tasks
            for name, q in task.questions.items()
        ),
        3,
    )
    yield from _sampling(view)
    yield from view.detail("method.statistics", say.each("column", "measure how"), _statistics(view), 2)
    yield from view.section("labels", _labels(view))
    yield from view.section("stages", _stages(view))


def _plain(value: object) -> str:
    """Settings and records of any shape, on one line."""
    if isinstance(value, Mapping):
        text = "; ".join(f"{key}: {_plain(item)}" for key, item in value.items())
    elif isinstance(value, list):
        text = ", ".join(map(_plain, value))
    else:
        text = "" if value is None else value if isinstance(value, str) else json.dumps(value)
    return text if len(text) <= LONGEST_VALUE else f"{text[:LONGEST_VALUE]}… (article.json)"


def _judge(view: View, judge: JudgeInfo) -> list[Entry]:
    say, details = view.say, [judge.provider]
    if judge.resolved_models:
        details.append(say("method.attested", names=say.some(judge.resolved_models)))
    elif judge.counts.answered:
        details.append(say("method.unattested"))
    problems = [
        failures(view, judge.counts),
        say("method.adjudicated", n=judge.adjudicated) * bool(judge.adjudicated),
    ]
    return [
        *(judge.name, Stat(judge.model, details), _plain(judge.settings), "; ".join(filter(None, problems))),
        ", ".join(map(str, judge.concurrency)),
    ]


def _task(view: View, task: TaskInfo) -> str:
    say = view.say
    parts = [say("method.cases", n=task.cases)]
    if task.families < task.cases:
        parts.append(say("method.families", n=task.families))
    parts += [f"{say.term(split)} {n:,}" for split, n in task.splits.items()]
    if task.ambiguous:
        parts.append(say("method.ambiguous", n=task.ambiguous))
    if task.authored:
        parts.append(say("method.authored"))
    if any(task.conditions):
        parts.append(say("method.conditions", names=say.some(task.conditions)))
    return ": ".join(filter(None, (view.topic(task.name), "; ".join(parts))))


def _sampling(view: View) -> Iterator[Block]:
    say = view.say

    def row(task: str, audit: Audit) -> list[Entry]:
        strata = say.some(
            f"{name} {drawn:,}/{eligible:,}" for name, (eligible, drawn) in audit.strata.items()
        )
        how = ", ".join(map(say.term, audit.method.split(", ")))
        excluded = (
            f"{say.term(why)}: {len(ids):,} ({say.some(ids, 3)})" for why, ids in audit.excluded.items()
        )
        return [
            view.topic(task),
            Stat(how, [say("method.strata", strata=strata)]) if strata else how,
            "; ".join(excluded),
            *(f"{n:,}" for n in (audit.rows, audit.matched, audit.eligible, audit.selected)),
        ]

    rows = (row(task.name, task.audit) for task in view.article.tasks if task.audit)
    head = say.each("column", "task draw excluded rows matched eligible selected")
    yield from view.detail("method.sampling", head, rows, 3)


def _statistics(view: View) -> Rows:
    article = view.article
    used = {
        "rates": True,
        "families": any(task.families < task.cases for task in article.tasks),
        "differences": article.contrasts or article.flip_contrasts or article.comparisons,
        "summary": article.summary,
        "verdict": any(verdict.loss_interval for verdict in article.verdicts),
        "roles": any(verdict.strong for verdict in article.verdicts),
    }
    for name in (name for name, applies in used.items() if applies):
        yield [view.say(f"statistics.{name}"), view.say(f"statistics.{name}_how", p=article.provenance)]


def _labels(view: View) -> Iterator[Block]:
    say, article, review = view.say, view.article, view.article.label_review
    if not (review or article.later_labels):
        return
    parts = [say("labels.first", by=article.labelled_by)] if article.labelled_by else []
    parts += [say("labels.later", later=later) for later in article.later_labels]
    if review:
        parts.append(say("labels.review", r=review))
        if review.agreement.interval:
            low, high = review.agreement.family_interval or review.agreement.interval
            parts.append(say("labels.agreement", a=review.agreement, low=low, high=high))
        if review.ambiguous:
            parts.append(say("labels.ambiguous", names=say.some(review.ambiguous)))
    yield Bullets(parts)
    rows = (
        [
            d.case,
            d.question,
            *(label or NOTHING for label in (d.first, d.second, d.final)),
            say("labels.adjudicated" if d.adjudicated else "labels.open"),
        ]
        for d in (review.disagreements if review else ())
    )
    head = say.each("column", "case question first_label second_label final_label status")
    yield from view.detail("labels.disagreements", head, rows, 6)


def stage_title(view: View, stage: StageInfo) -> str:
    name = (
        view.say("stages.numbered", n=stage.name)
        if stage.name.isdigit()
        else view.say(f"stages.{stage.name}")
    )
    return f"{name}: {stage.title}" if stage.title else name


def approval(view: View, review: Mapping[str, Any]) -> str:
    caveats = view.say("stages.caveats", text=_plain(review["caveats"])) if review["caveats"] else ""
    return " ".join(map(sentence, filter(None, (view.say("stages.approved", **review), caveats))))


def _stages(view: View) -> Iterator[Block]:
    stages = view.article.stages
    if len(stages) > 1:
        yield Bullets([Link(stage_title(view, stage), f"stages/{stage.name}.html") for stage in stages])
    for stage in stages:
        if stage.review:
            yield Text(f"{stage_title(view, stage)}. {approval(view, stage.review)}")


def limits(view: View) -> Iterator[Block]:
    say, article = view.say, view.article
    labelled = any(q.labelled for task in article.tasks for q in task.questions.values())
    yield Bullets(
        [
            *article.caveats,
            *view.task_notes(view.tasks),
            *view.cautions(*article.warnings),
            *(view.labellers() or [say("limits.no_labeller")] * labelled),
            say("limits.sample"),
        ]
    )


def provenance(view: View) -> Iterator[Block]:
    say, article, found = view.say, view.article, view.article.provenance
    if article.credits:
        yield Bullets(article.credits)
    yield Text(say("provenance.rebuild", study=article.study, version=found.version))
    if found.restored:
        yield Text(say("provenance.restored"))
        rows = ([say.term(key), say.term(_plain(value))] for key, value in found.restored.items())
        yield from view.detail("provenance.import", say.each("column", "item value"), rows, 2)
    policy = article.cascade and article.cascade.policy
    hashes: Rows = [
        [say("provenance.manifest"), found.manifest],
        *([[say("provenance.policy"), policy.sha256]] if policy else []),
        *([Stat(s.name, [s.url]) if s.url else s.name, s.sha256] for s in found.sources),
        *([f"evidence/{name}", sha256] for name, sha256 in found.files.items()),
    ]
    yield from view.detail("provenance.hashes", [say("column.item"), "SHA-256"], hashes, 2)
    if "overview" in view.pictures:
        yield Bullets([Link(say("provenance.overview"), "figures/overview.pdf")])

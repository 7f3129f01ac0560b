"""What was run: the judges, tasks and stages, and the cautions that follow from them."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from judgetrial.analysis.article import Caution, Example, JudgeInfo, QuestionInfo, StageInfo, TaskInfo
from judgetrial.analysis.ledgers import ledger
from judgetrial.analysis.measures import counts, grouped, latency, mean, tidy
from judgetrial.analysis.passes import Passes
from judgetrial.common.errors import UserError
from judgetrial.evidence.costs import Call
from judgetrial.evidence.responses import Response
from judgetrial.plan.stage_review import read_review
from judgetrial.settings.cases import Cases
from judgetrial.study.schema import Stage, Task


def calls_of(responses: list[Response]) -> list[Call]:
    return [call for found in responses for call in found.calls]


def judge_infos(passes: Passes, by_judge: dict[str, list[Response]]) -> Iterator[JudgeInfo]:
    for name, responses in by_judge.items():
        judge, calls = passes.study.judges[name], calls_of(responses)
        answered = [found for found in responses if found.status == "ok"]
        costs = [found.cost_usd for found in answered]
        each = None if None in costs else mean(cost and cost * 1000 for cost in costs)
        hidden = {"provider", "model"} if judge.makes_calls else set(judge.frozen())
        yield JudgeInfo(
            name=name,
            provider=judge.provider,
            model=judge.model,
            resolved_models=sorted({found.model for found in responses if found.model}),
            settings={key: value for key, value in judge.frozen().items() if key not in hidden},
            price=judge.price.model_dump(exclude_none=True) if judge.price else None,
            cost_is_modelled=judge.cost_is_modelled,
            concurrency=sorted({c.concurrency for c in calls if c.concurrency and judge.makes_calls}),
            counts=counts(found.status for found in responses),
            adjudicated=sum(found.adjudicated for found in responses),
            latency=latency(found.ms for found in answered),
            cost_per_1000_usd=each and tidy(each),
            ledger=ledger(passes.study, name, calls),
        )


def task_infos(passes: Passes, ambiguous: set[str]) -> Iterator[TaskInfo]:
    manifest = passes.manifest
    stages = dict.fromkeys((manifest.case[e.case].task, e.stage) for e in manifest.evaluations)
    for name, cases in passes.cases.items():
        task = passes.study.all_tasks.get(name) or Task.model_construct(cases=Cases.model_construct())
        labels = Counter((question, label) for case in cases for question, label in case.gold.items())
        labelled = Counter(question for question, _ in labels.elements())
        yield TaskInfo(
            name=name,
            title=task.title,
            stages=[stage for stage in passes.study.stage_judges if (name, stage) in stages],
            headline=task.headline,
            authored=task.authored,
            caveat=task.caveat,
            cases=len(cases),
            families=len({case.cluster for case in cases}),
            ambiguous=sum(case.id in ambiguous for case in cases),
            splits=dict(sorted(Counter(case.split for case in cases if case.split).items())),
            conditions=passes.conditions(name),
            questions={
                q: QuestionInfo(
                    shape.type, task.questions[q].instructions if q in task.questions else None, labelled[q]
                )
                for q, shape in manifest.shapes[name].items()
            },
            without_positives=[q for q in passes.defect_shapes(name) if labelled[q] and not labels[q, "yes"]],
            audit=manifest.audit.get(name),
        )


def stage_infos(passes: Passes) -> Iterator[StageInfo]:
    study, layout = passes.study, passes.results.loaded.layout
    parts = grouped(passes.results.evaluations(), lambda pair: (pair[0].stage, pair[0].judge))
    for name, judges in study.stage_judges.items():
        stage = (name.isdigit() and study.stages.get(int(name))) or Stage()
        responses = {
            judge: [found for _, found in parts[name, judge]] for judge in judges if (name, judge) in parts
        }
        review = None
        if stage.review:
            # Until it is approved, the stage is simply pending.
            with suppress(UserError):
                review = read_review(layout, name, stage.review, passes.manifest.sha256)[0].model_dump()
        if responses:
            yield StageInfo(
                name,
                stage.title,
                {judge: counts(found.status for found in own) for judge, own in responses.items()},
                {judge: ledger(study, judge, calls_of(own)) for judge, own in responses.items()},
                review,
            )


def cautions(judges: list[JudgeInfo], tasks: list[TaskInfo]) -> list[Caution]:
    timed = [judge for judge in judges if judge.latency]
    found: dict[Caution, bool] = {
        "incomplete": any(judge.counts.pending for judge in judges),
        "different_tasks": sum(task.headline for task in tasks) > 1,
        "different_concurrency": len({tuple(j.concurrency) for j in timed}) > 1
        or any(len(j.concurrency) > 1 for j in timed),
        "unattested_model": any(judge.counts.answered and not judge.resolved_models for judge in judges),
    }
    return [caution for caution, holds in found.items() if holds]


def examples(*studies: Passes) -> list[Example]:
    """One case's answer as probabilities and as written text, if the records hold both."""
    firsts = [
        (key, responses) for passes in studies for key, responses in passes.responses.items() if key.is_first
    ]
    texts = (
        (key, case, found) for key, responses in firsts for case, found in responses.items() if found.written
    )
    for key, case, found in (text for text in texts if studies[0].headline(text[0].task)):
        name, answer = next(iter(found.answers.items()))
        for other, responses in firsts:
            given = responses[case].answers.get(name) if other[1:] == key[1:] and case in responses else None
            if other.judge != key.judge and answer.label and given and given.label and given.probabilities:
                return [
                    Example(other.judge, case, name, given.label, given.probabilities, None),
                    Example(key.judge, case, name, answer.label, None, found.written),
                ]
    return []

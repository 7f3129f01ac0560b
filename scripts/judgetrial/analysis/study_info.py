"""What was run: the judges, tasks and stages, and the cautions that follow from them."""

from collections.abc import Iterator

import pandas as pd

from judgetrial.analysis.article.pairs import UndeclaredSwap
from judgetrial.analysis.article.study import Caution, Example, JudgeInfo, QuestionInfo, StageInfo, TaskInfo
from judgetrial.analysis.columns import tally
from judgetrial.analysis.drawn_labels import uneven_draw
from judgetrial.analysis.ledgers import ledger
from judgetrial.analysis.measures import counts, latency, mean_of_all
from judgetrial.analysis.scored_study import ScoredStudy, first_pass
from judgetrial.settings.cases import Cases
from judgetrial.study.pairs import undeclared_swaps
from judgetrial.study.schema import Stage, Study, Task


def judge_infos(scored: ScoredStudy) -> Iterator[JudgeInfo]:
    """Each judge that was asked anything: its settings, its counts, its speed and its cost."""
    tables = scored.tables
    columns = ["status", "replayed", "model", "adjudicated", "latency_ms", "cost_usd"]
    by_judge = dict(iter(tables.evaluations.groupby("judge", sort=False)[columns]))
    for name, judge in scored.study.judges.items():
        if name not in by_judge:
            continue
        # A recorded answer counts once, however often a cascade replays it.
        evaluations = by_judge[name][~by_judge[name]["replayed"]]
        concurrencies = tables.calls["concurrency"][tables.calls["judge"] == name]
        answered = evaluations["status"] == "ok"
        settings = judge.frozen() if judge.makes_calls else {}
        if "prompt" in settings:
            # Its text would swamp the report, and its examples may be cases.
            settings["prompt"] = [message["role"] for message in settings["prompt"]]
        yield JudgeInfo(
            name=name,
            provider=judge.provider,
            model=judge.model,
            resolved_models=list(tally(evaluations["model"])),
            settings={key: value for key, value in settings.items() if key not in ("provider", "model")},
            price=judge.price.model_dump(exclude_none=True) if judge.price else None,
            cost_is_modelled=judge.cost_is_modelled,
            concurrency=sorted(map(int, concurrencies.dropna().unique())),
            counts=counts(evaluations["status"]),
            adjudicated=int(evaluations["adjudicated"].sum()),
            latency=latency(evaluations["latency_ms"][answered]),
            cost_per_1000_usd=mean_of_all(1000 * evaluations["cost_usd"][answered]),
            ledger=ledger(scored.study, name, tables.calls),
            runs_locally=judge.runs_on_this_machine,
        )


def task_infos(scored: ScoredStudy) -> Iterator[TaskInfo]:
    """Each task: how many cases and labels it has, and how they were drawn."""
    facts, labels = scored.tables.facts, scored.tables.labels
    for name in scored.cases["task"].unique():
        cases, own_labels = scored.cases[scored.cases["task"] == name], labels[labels["task"] == name]
        task = scored.study.all_tasks.get(name) or Task.model_construct(cases=Cases.model_construct())
        instructions = {question: asked.instructions for question, asked in task.questions.items()}
        labelled = tally(own_labels["question"][own_labels["gold"].notna()])
        positive = tally(own_labels["question"][own_labels["gold"] == "yes"])
        yield TaskInfo(
            name=name,
            title=task.title,
            stages=facts.stages.get(name, []),
            headline=task.headline,
            authored=task.authored,
            caveat=task.caveat,
            cases=len(cases),
            families=cases["family_code"].nunique(),
            ambiguous=int(cases["ambiguous"].sum()),
            splits=tally(cases["split"]),
            conditions=scored.conditions(name),
            questions={
                question: QuestionInfo(
                    type=shape.type,
                    instructions=instructions.get(question),
                    labelled=labelled.get(question, 0),
                )
                for question, shape in facts.shapes[name].items()
            },
            without_positives=[
                q for q in scored.defect_questions(name) if q in labelled and q not in positive
            ],
            audit=facts.audit.get(name),
            repeated=int(cases.duplicated(["family", "hash"]).sum()) if task.cases.seen else 0,
            in_both_splits=int(cases["in_both_splits"].sum()),
            labels_drawn_unevenly=uneven_draw(scored, name) is not None,
            labels_chosen=any(
                scored.chosen_splits[topic.key] for topic in scored.topics() if topic.task == name
            ),
        )


def stage_infos(scored: ScoredStudy) -> Iterator[StageInfo]:
    """Each stage that has evaluations, with every judge's counts and ledger."""
    study, tables = scored.study, scored.tables
    statuses = dict(iter(tables.evaluations.groupby(["stage", "judge"])["status"]))
    for name, planned_judges in study.stage_judges.items():
        stage = (name.isdigit() and study.stages.get(int(name))) or Stage()
        if judges := [judge for judge in planned_judges if (name, judge) in statuses]:
            yield StageInfo(
                name=name,
                title=stage.title,
                counts={judge: counts(statuses[name, judge]) for judge in judges},
                ledgers={judge: ledger(study, judge, tables.calls, stage=name) for judge in judges},
                review=tables.facts.stage_reviews.get(name),
            )


def cautions(judges: list[JudgeInfo], tasks: list[TaskInfo]) -> list[Caution]:
    """The warnings that a reader needs before comparing these judges' numbers."""
    concurrencies = {tuple(judge.concurrency) for judge in judges if judge.latency}
    applies: dict[Caution, bool] = {
        "incomplete": any(judge.counts.pending for judge in judges),
        "different_tasks": sum(task.headline for task in tasks) > 1,
        "different_concurrency": len(concurrencies) > 1 or any(len(each) > 1 for each in concurrencies),
        "unattested_model": any(judge.counts.answered and not judge.resolved_models for judge in judges),
        "chosen_labels": any(task.labels_chosen for task in tasks),
        "drawn_labels": any(task.labels_drawn_unevenly for task in tasks),
        "repeated_states": any(task.repeated for task in tasks),
        "both_splits": any(task.in_both_splits for task in tasks),
    }
    return [caution for caution, holds in applies.items() if holds]


def unmapped_swaps(study: Study) -> Iterator[UndeclaredSwap]:
    """The choices whose swapped answers are counted as they were given, because `pair` is not set."""
    for name, task in study.all_tasks.items():
        for question, fields in undeclared_swaps(study, task):
            yield UndeclaredSwap(name, question, fields)


def _identities(scored: ScoredStudy) -> pd.DataFrame:
    """Each case's id and identity. Restored results have no hash of a case's text, and go by id alone."""
    identities = scored.cases[["case", "identity"]]
    return identities.assign(identity="") if scored.tables.facts.restored else identities


def examples(*studies: ScoredStudy) -> list[Example]:
    """One case's answer from a judge that gives probabilities and from one that writes text, if there are both."""
    columns = ["evaluation", "variant", "repeat"]
    evaluations = pd.concat(first_pass(each.tables.evaluations[[*columns, "written"]]) for each in studies)
    written = evaluations.loc[evaluations["written"].notna(), ["evaluation", "written"]]
    if written.empty:
        return []
    columns += ["judge", "task", "case", "condition", "question", "prediction", "probability"]
    scores = pd.concat(
        first_pass(each.tables.scores[columns])
        .reset_index(names="score_row")
        .merge(_identities(each), on="case")
        .assign(study=number)
        for number, each in enumerate(studies)
    )
    scores = scores[scores["task"].map(studies[0].is_headline)]
    texts = scores.drop_duplicates("evaluation").dropna(subset="prediction").merge(written, on="evaluation")
    chances = scores[scores["probability"].notna()]
    both = texts.merge(chances, on=["case", "identity", "condition", "question"], suffixes=("_text", ""))
    both = both[both["judge"] != both["judge_text"]]
    if both.empty:
        return []
    row = both.iloc[0]
    listed = studies[row["study"]].tables.probabilities
    probabilities = (
        listed[listed["score_row"] == row["score_row"]].set_index("label")["probability"].to_dict()
    )
    return [
        Example(row["judge"], row["case"], row["question"], row["prediction"], probabilities, None),
        Example(
            row["judge_text"], row["case"], row["question"], row["prediction_text"], None, row["written"]
        ),
    ]

"""What the filters and the list need to know about every case. It is all that the page reads at the start."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from judgetrial.common.answers import OPEN
from judgetrial.common.frames import plain_rows
from judgetrial.common.records import DEFECT, Manifest
from judgetrial.report.browser.address import AS_YES_NO
from judgetrial.scoring.decisions import defect_questions, topic_name
from judgetrial.scoring.tables import ScoredTables
from judgetrial.study.schema import CASCADE, Study

MARKS = {"wrong": 1, "failed": 2, "pending": 4, "differ": 8, "right": 16, "missed": 32, "false_alarm": 64}
# An entry is an answer as the filters test it and the list shows it.
ENTRY = ["judge", "condition", "variant", "question", "prediction", "gold", "marks"]


def case_index(
    study: Study, manifest: Manifest, tables: ScoredTables, routes: pd.DataFrame
) -> dict[str, Any]:
    """Return the cases' ids and groups, and their answers with marks (right, wrong and so on).

    Whether a case has any defect counts as one more question, `DEFECT`, where several questions decide that
    or it has gold labels of its own. `routes` is what `case_routes` returns.
    """
    cases = manifest.cases
    ids = [case.id for case in cases]
    positions = pd.Index(ids)
    answers = _answers(study, manifest, tables, routes)
    answers["case"] = positions.get_indexer(pd.Index(answers["case"]))
    answers = answers.sort_values("case", kind="stable")
    judges = set(answers["judge"].unique())
    groups = dict.fromkeys(name for case in cases for name in case.groups)
    return {
        "ids": ids,
        "judges": [judge for judge in (*study.judges, CASCADE) if judge in judges],
        "bits": MARKS,
        "defectQuestions": sorted(
            {
                name
                for task, shapes in manifest.shapes.items()
                for name in defect_questions(study, task, shapes)
            }
        ),
        **_patterns(answers, len(cases)),
        # One for each entry of each case in turn. JSON has null for what is not a number.
        "probabilities": answers["probability"].round(12).tolist(),
        "facets": [
            _facet("route", routes["route"].reindex(positions, fill_value="").tolist()),
            _facet("task", [case.task for case in cases]),
            _facet("split", [case.split for case in cases]),
            _facet("family", [case.family for case in cases]),
            *(_facet(name, [case.groups.get(name, "") for case in cases], declared=True) for name in groups),
        ],
    }


def _patterns(answers: pd.DataFrame, case_count: int) -> dict[str, Any]:
    """Number the distinct entries, and the distinct lists of them that cases have.

    Cases share few such patterns, so a filter tests each pattern once. `answers` is in the order of the cases.
    """
    entry_numbers = answers.groupby(ENTRY, sort=False, dropna=False).ngroup()
    numbers = entry_numbers.tolist()
    starts = np.searchsorted(answers["case"], np.arange(case_count + 1)).tolist()
    patterns: dict[tuple[int, ...], int] = {}
    pattern_of = [
        patterns.setdefault(tuple(numbers[start:end]), len(patterns)) for start, end in pairwise(starts)
    ]
    entries = answers.loc[~entry_numbers.duplicated(), ENTRY]
    return {"entries": list(plain_rows(entries)), "patterns": list(patterns), "patternOf": pattern_of}


def _answers(study: Study, manifest: Manifest, tables: ScoredTables, routes: pd.DataFrame) -> pd.DataFrame:
    """List the judges' and the cascade's answers, each as an entry with its case and probability."""
    topics = _topics_shown_as_defect(study, manifest)
    scores = tables.scores.assign(settled=~tables.scores["status"].isin(OPEN))
    by_judges = [scores, _defect_answers(tables, topics)] if topics else [scores]
    parts = [answers.assign(differ=_judges_differ(answers)) for answers in by_judges]
    for task, its_routes in routes.groupby("task", sort=False):
        cascade = _cascade_answers(study, manifest, str(task), its_routes)
        parts += [cascade, cascade[cascade["question"] == topics.get(str(task))].assign(question=DEFECT)]
    marked = [part.assign(marks=_marks(part, manifest))[["case", *ENTRY, "probability"]] for part in parts]
    return pd.concat(marked, ignore_index=True)


def _topics_shown_as_defect(study: Study, manifest: Manifest) -> dict[str, str]:
    """Return, by task, the topic of the decisions table that the page calls `DEFECT`."""
    labelled_tasks = {case.task for case in manifest.cases if DEFECT in case.gold}
    topics = {}
    for task, shapes in manifest.shapes.items():
        questions = defect_questions(study, task, shapes)
        if len(questions) > 1 or (questions and task in labelled_tasks):
            topics[task] = topic_name(questions)
    return topics


def _defect_answers(tables: ScoredTables, topics: dict[str, str]) -> pd.DataFrame:
    """Return each evaluation's answer to `DEFECT`."""
    decisions = tables.decisions
    decisions = decisions[decisions["topic"] == decisions["task"].map(topics)]
    # The decisions also hold recorded answers that the cascade never asked for.
    evaluation = ["case", "judge", "condition", "variant", "repeat"]
    decisions = decisions.merge(tables.scores[evaluation].drop_duplicates())
    return decisions.assign(
        question=DEFECT,
        prediction=decisions["decision"].replace(AS_YES_NO),
        gold=decisions["gold"].replace(AS_YES_NO),
        correct=decisions["decision"] == decisions["gold"],
        probability=decisions["confidence"],
    )


def _judges_differ(answers: pd.DataFrame) -> "pd.Series[bool]":
    """Tell for each answer whether another judge gave a different one to the same question."""
    same_question = answers.groupby(["case", "condition", "variant", "repeat", "question"], sort=False)
    return answers["prediction"].notna() & (same_question["prediction"].transform("nunique") > 1)


def _cascade_answers(study: Study, manifest: Manifest, task_name: str, routes: pd.DataFrame) -> pd.DataFrame:
    """Return the cascade's decisions on one task's cases, in the labels of the question that it answers."""
    task, shapes = study.all_tasks[task_name], manifest.shapes[task_name]
    questions = {name: shapes[name] for name in study.cascade_questions(task)}
    labels = AS_YES_NO if next(iter(questions.values())).type == "noul" else {}
    if study.cascade and not study.cascade.then:
        # It has no answer to what it escalates, and none is due.
        routes = routes[routes["route"] != "escalate"]
    return routes.reset_index().assign(
        judge=CASCADE,
        condition=study.cascade_condition(task),
        variant="",
        question=DEFECT if len(questions) > 1 else topic_name(questions),
        prediction=lambda rows: rows["decision"].replace(labels),
        gold=lambda rows: rows["gold"].replace(labels),
    )


def _marks(answers: pd.DataFrame, manifest: Manifest) -> "pd.Series[int]":
    """Return each answer's bits in MARKS. Without a gold label, it is neither right nor wrong."""
    is_yes_no = answers["question"] == DEFECT
    for task, shapes in manifest.shapes.items():
        yes_no_questions = [name for name, shape in shapes.items() if shape.type == "noul"]
        is_yes_no |= (answers["task"] == task) & answers["question"].isin(yes_no_questions)
    answered = answers["prediction"].notna()
    judged = answered & answers["gold"].notna()
    right = judged & answers["correct"].astype("boolean").fillna(False).astype(bool)
    wrong = judged & ~right
    has_mark = {
        "wrong": wrong,
        "failed": ~answered & answers["settled"],
        "pending": ~answered & ~answers["settled"],
        "differ": answers["differ"],
        "right": right,
        "missed": wrong & is_yes_no & (answers["gold"] == "yes"),
        "false_alarm": wrong & is_yes_no & (answers["gold"] != "yes"),
    }
    marks = pd.Series(0, index=answers.index)
    for name, rows in has_mark.items():
        marks += np.where(rows, MARKS[name], 0)
    return marks


def _facet(name: str, values: list[str], *, declared: bool = False) -> dict[str, Any]:
    """Describe one filter: its distinct values, and each case's value as a number."""
    codes, distinct = pd.factorize(np.array(values, dtype=object))
    return {"name": name, "declared": declared, "values": distinct.tolist(), "codes": codes.tolist()}

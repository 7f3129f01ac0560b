"""Defect or clean: what each judge, check and cascade detects, and what it raises falsely."""

from collections.abc import Collection, Iterator, Mapping
from typing import Literal

import pandas as pd

from judgetrial.analysis.article.quality import Detection, GroupDetection
from judgetrial.analysis.chosen_labels import chosen_splits
from judgetrial.analysis.measures import rate
from judgetrial.analysis.scored_study import CellKey, ScoredStudy, Topic
from judgetrial.common import limits

Source = Literal["judge", "check", "cascade", "replay"]
ANY_CHECK = "(any)"


def detection(scored: ScoredStudy, routed: Mapping[Source, pd.DataFrame]) -> Iterator[Detection]:
    """Measure every source of decisions about defects, by split, with and without the ambiguous cases."""
    for topic in _defect_topics(scored):
        chosen = chosen_splits(scored, topic)
        cases = _without_chosen_labels(scored.cases, chosen)
        for source, name, decisions in _sources(scored, topic, routed):
            for split, rows in cases.merge(decisions, on="case").groupby("split"):
                parts = (
                    {False: rows, True: rows[~rows["ambiguous"]]}
                    if rows["ambiguous"].any()
                    else {False: rows}
                )
                for without_ambiguous, part in parts.items():
                    measured = _measure(source, name, topic.task, str(split), without_ambiguous, part)
                    if source == "judge" and len(topic.questions) > 1 and split not in chosen:
                        _count_flags(measured, scored, topic, part.loc[part["decision"].notna(), "case"])
                    yield measured


def group_detection(scored: ScoredStudy, routed: Mapping[Source, pd.DataFrame]) -> Iterator[GroupDetection]:
    """Measure every source of decisions about defects in each group. It needs no label for any one question."""
    for column, values in scored.tables.groups.groupby("name", sort=False):
        if values["value"].nunique() > limits.GROUPS:
            continue
        for topic in _defect_topics(scored):
            cases = _without_chosen_labels(scored.cases, chosen_splits(scored, topic))
            cases = cases[cases["split"] != "dev"].merge(values[["case", "value"]], on="case")
            for source, name, decisions in _sources(scored, topic, routed):
                for value, rows in cases.merge(decisions, on="case").groupby("value"):
                    measured = _measure(source, name, topic.task, "", False, rows)
                    yield GroupDetection(f"{column}={value}", measured)


def _defect_topics(scored: ScoredStudy) -> Iterator[Topic]:
    """Each task's defect questions, under the condition that a cascade would use."""
    for topic in scored.topics():
        if topic.questions != scored.defect_questions(topic.task):
            continue
        if topic.condition == scored.study.cascade_condition(scored.study.all_tasks[topic.task]):
            yield topic


def _without_chosen_labels(cases: pd.DataFrame, splits: Collection[str]) -> pd.DataFrame:
    """The cases without the labels of these splits. Labels that were chosen give no rate for all cases."""
    return cases.assign(defect_gold=cases["defect_gold"].mask(cases["split"].isin(splits)))


def _sources(
    scored: ScoredStudy, topic: Topic, routed: Mapping[Source, pd.DataFrame]
) -> Iterator[tuple[Source, str, pd.DataFrame]]:
    """Everything that says defect or clean about a task's cases, each with its `case` and `decision`."""
    for judge in scored.judges(topic):
        yield "judge", judge, scored.decisions(topic, judge)[["case", "decision"]]
    checks = scored.tables.checks.merge(scored.cases.loc[scored.cases["task"] == topic.task, ["case"]])
    failures = {
        str(name): results.set_index("case")["value"] == "fail"
        for name, results in checks.groupby("name", sort=False)
    }
    if len(failures) > 1:
        failures[ANY_CHECK] = (checks["value"] == "fail").groupby(checks["case"]).any()
    for name, failed in failures.items():
        yield "check", name, failed.map({True: "defect", False: "clean"}).rename("decision").reset_index()
    for source, routes in routed.items():
        yield source, source, routes.loc[routes["task"] == topic.task, ["case", "decision"]]


def _measure(
    source: Source, name: str, task: str, split: str, without_ambiguous: bool, rows: pd.DataFrame
) -> Detection:
    decided, flagged, families = rows["decision"].notna(), rows["decision"] == "defect", rows["family_code"]
    defective, clean = rows["defect_gold"] == "defect", rows["defect_gold"] == "clean"
    return Detection(
        source=source,
        name=name,
        task=task,
        split=split,
        without_ambiguous=without_ambiguous,
        detection=rate(flagged, families, decided & defective),
        false_alarms=rate(flagged, families, decided & clean),
        false_clears=rate(~flagged, families, decided & defective),
        undecided=int((~decided).sum()),
        undecided_defects=int((~decided & defective).sum()),
        flagged=rate(flagged, families, decided),
    )


def _count_flags(measured: Detection, scored: ScoredStudy, topic: Topic, cases: "pd.Series[str]") -> None:
    """Add how many single defect questions a judge flagged wrongly, and how many it missed, in these cases."""
    keys = (CellKey(topic.task, question, topic.condition, measured.name) for question in topic.questions)
    scores = pd.concat(scored.first_scores[key][["case", "gold", "prediction"]] for key in keys)
    labelled = scores[scores["gold"].notna()].merge(cases)
    if len(labelled):
        wrong = labelled.loc[labelled["gold"] != labelled["prediction"], "prediction"]
        measured.extra_flags, measured.missed_flags = int((wrong == "yes").sum()), int((wrong == "no").sum())

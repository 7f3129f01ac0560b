"""Defect or clean: what each judge, check and cascade detects, and what it raises falsely."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from judgetrial.analysis.article.quality import Detection, GroupDetection
from judgetrial.analysis.measures import rate
from judgetrial.analysis.scored_study import CellKey, ScoredStudy, Topic
from judgetrial.common import limits
from judgetrial.stats.intervals import Codes, Mask

Source = Literal["judge", "check", "cascade", "replay"]
ANY_CHECK = "(any)"


@dataclass
class _Detector:
    """A judge, check or cascade, and what it said about a topic. Each array has an entry for every case."""

    source: Source
    name: str
    topic: Topic
    asked: Mask
    decided: Mask
    flagged: Mask
    handed_on: Mask
    """Escalated by a cascade that has no strong judge. Such a case is undecided, and yet was not cleared."""
    defective: Mask
    clean: Mask
    families: Codes

    def measure(self, among: Mask, split: str = "", *, without_ambiguous: bool = False) -> Detection:
        """Measure the decisions about some of the cases that it was asked about."""
        decided, undecided = among & self.decided, among & ~self.decided
        routed = decided | (among & self.handed_on)
        return Detection(
            source=self.source,
            name=self.name,
            task=self.topic.task,
            split=split,
            without_ambiguous=without_ambiguous,
            detection=rate(self.flagged, self.families, decided & self.defective),
            false_alarms=rate(self.flagged, self.families, decided & self.clean),
            false_clears=rate(decided & ~self.flagged, self.families, routed & self.defective),
            undecided=int(undecided.sum()),
            undecided_defects=int((undecided & self.defective).sum()),
            flagged=rate(self.flagged, self.families, decided),
        )


def detection(
    scored: ScoredStudy, routed: Mapping[Source, pd.DataFrame]
) -> tuple[list[Detection], list[GroupDetection]]:
    """Measure every source of decisions about defects: in each split, and in each group."""
    detectors = [each for topic in _defect_topics(scored) for each in _detectors(scored, topic, routed)]
    return list(_by_split(scored, detectors)), list(_by_group(scored, detectors))


def _by_split(scored: ScoredStudy, detectors: list[_Detector]) -> Iterator[Detection]:
    """Measure each split, with and without its ambiguous cases."""
    splits, ambiguous = scored.cases["split"].array, scored.cases["ambiguous"].to_numpy()
    for detector in detectors:
        topic = detector.topic
        judges_several = detector.source == "judge" and len(topic.questions) > 1
        for split in sorted(splits[detector.asked].unique()):
            whole = detector.asked & (splits == split)
            parts = {False: whole, True: whole & ~ambiguous} if ambiguous[whole].any() else {False: whole}
            for without_ambiguous, part in parts.items():
                measured = detector.measure(part, split, without_ambiguous=without_ambiguous)
                if judges_several and split not in scored.chosen_splits[topic.key]:
                    _count_flags(measured, scored, topic, part & detector.decided)
                yield measured


def _by_group(scored: ScoredStudy, detectors: list[_Detector]) -> Iterator[GroupDetection]:
    """Measure each group, without its development cases. It needs no label for any one question."""
    is_evaluated = scored.cases["split"].array != "dev"
    for column, values in scored.groups.items():
        if len(distinct := sorted(values.dropna().unique())) > limits.GROUPS:
            continue
        members = {value: is_evaluated & (values == value).to_numpy() for value in distinct}
        for detector in detectors:
            for value, is_member in members.items():
                if (among := is_member & detector.asked).any():
                    yield GroupDetection(f"{column}={value}", detector.measure(among))


def _defect_topics(scored: ScoredStudy) -> Iterator[Topic]:
    """Each task's defect questions, under the condition that a cascade would use."""
    for topic in scored.topics():
        if topic.questions != scored.defect_questions(topic.task):
            continue
        if topic.condition == scored.study.cascade_condition(scored.study.all_tasks[topic.task]):
            yield topic


def _detectors(
    scored: ScoredStudy, topic: Topic, routed: Mapping[Source, pd.DataFrame]
) -> Iterator[_Detector]:
    """Set each source's decisions about a topic beside the labels."""
    cases = scored.cases
    # Labels that were chosen give no rate for all cases.
    gold = cases["defect_gold"].mask(cases["split"].isin(scored.chosen_splits[topic.key])).array

    def marked(rows: Codes) -> Mask:
        return np.bincount(rows, minlength=len(cases)) > 0

    for source, name, own in _sources(scored, topic, routed):
        rows, decisions = own["case_row"].to_numpy(), own["decision"].array
        hands_on = source in routed and scored.study.cascade and not scored.study.cascade.then
        yield _Detector(
            source=source,
            name=name,
            topic=topic,
            asked=marked(rows),
            decided=marked(rows[~decisions.isna()]),
            flagged=marked(rows[decisions == "defect"]),
            handed_on=marked(rows[own["route"].array == "escalate"] if hands_on else rows[:0]),
            defective=gold == "defect",
            clean=gold == "clean",
            families=cases["family_code"].to_numpy(),
        )


def _sources(
    scored: ScoredStudy, topic: Topic, routed: Mapping[Source, pd.DataFrame]
) -> Iterator[tuple[Source, str, pd.DataFrame]]:
    """Everything that says defect or clean about a task's cases, as rows with `case_row` and `decision`.

    A case with several rows is flagged if any of them says defect.
    """
    for judge in scored.judges(topic):
        yield "judge", judge, scored.decisions(topic, judge)
    checks = scored.numbered(scored.tables.checks)
    checks = checks[(scored.cases["task"].array == topic.task)[checks["case_row"].to_numpy()]]
    checks["decision"] = np.where(checks["value"] == "fail", "defect", "clean")
    for name, results in checks.groupby("name", sort=False):
        yield "check", str(name), results
    if checks["name"].nunique() > 1:
        yield "check", ANY_CHECK, checks
    for source, routes in routed.items():
        yield source, source, routes[routes["task"] == topic.task]


def _count_flags(measured: Detection, scored: ScoredStudy, topic: Topic, among: Mask) -> None:
    """Add how many single defect questions a judge flagged wrongly, and how many it missed, in these cases."""
    labelled = extra = missed = 0
    for question in topic.questions:
        rows = scored.first_scores[CellKey(topic.task, question, topic.condition, measured.name)]
        gold, given = rows["gold"].array, rows["prediction"].array
        counted = among[rows["case_row"].to_numpy()] & ~gold.isna()
        wrong = counted & (gold != given)
        labelled += int(counted.sum())
        extra += int((wrong & (given == "yes")).sum())
        missed += int((wrong & (given == "no")).sum())
    if labelled:
        measured.extra_flags, measured.missed_flags = extra, missed

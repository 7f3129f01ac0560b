"""Where a study's labelled cases differ from its unlabelled ones, so that no rate holds for all cases."""

from judgetrial.analysis.scored_study import ScoredStudy, Topic
from judgetrial.scoring.label_sample import labels_look_chosen
from judgetrial.study.schema import CASCADE


def chosen_splits(scored: ScoredStudy, topic: Topic) -> set[str]:
    """The splits in which the labels of a topic do not look like a random sample."""
    judges = scored.judges(topic)
    if scored.is_cascaded(topic):
        variant = CASCADE if CASCADE in scored.study.stage_judges else ""
        frames = [scored.cascade_cases("", dev=True), scored.cascade_cases(variant)]
    elif judges and scored.decisions(topic, judges[0])["gold"].isna().any():
        # One comparison, so that many judges do not multiply the false alarms.
        first = max(judges, key=lambda judge: scored.decisions(topic, judge)["confidence"].count())
        others = [judge for judge in judges if judge != first]
        frames = [scored.compared(topic, first, others[-1] if others else None)]
    else:
        return set()
    return {
        str(split)
        for frame in frames
        for split, cases in frame[frame["task"] == topic.task].groupby("split")
        if labels_look_chosen(cases)
    }

"""Who labelled, where a second labeller disagreed, and how that was settled."""

from judgetrial.analysis.article import Disagreement, LabelReviewInfo
from judgetrial.analysis.measures import rate
from judgetrial.analysis.passes import Passes
from judgetrial.common.errors import brief, refuse
from judgetrial.inputs.cases.labels import Opinions, read_adjudications, read_second_labels


def label_review(passes: Passes) -> LabelReviewInfo | None:
    review, manifest, sources = passes.study.label_review, passes.manifest, passes.results.sources
    if review is None:
        return None
    second = read_second_labels(review.sheet, manifest, sources) if review.sheet else Opinions()
    settled = (
        read_adjudications(review.adjudications, manifest, sources) if review.adjudications else Opinions()
    )
    for key, responses in passes.responses.items():
        if key.judge == review.judge and key.is_first and key.condition == passes.conditions(key.task)[0]:
            for case_id, found in responses.items():
                given = {name: answer.label for name, answer in found.answers.items() if answer.label}
                second.labels[case_id] = given | second.labels[case_id]
    late = [
        f"case {brief(case)}, {name}"
        for case, labels in settled.labels.items()
        for name, label in labels.items()
        if manifest.case[case].gold.get(name) != label
    ]
    refuse(
        "These adjudications change labels that are frozen:",
        late,
        "Put them in a new study that extends this one.",
    )
    compared, disagreements = [], []
    for case in manifest.cases:
        theirs, decided = second.labels.get(case.id, {}), settled.labels.get(case.id, {})
        for name in (name for name in manifest.shapes[case.task] if name in theirs or name in decided):
            first, final = case.overruled.get(name, case.gold.get(name)) or None, case.gold.get(name)
            if first and name in theirs:
                compared.append((first == theirs[name], case.cluster))
            if first != final or (first and theirs.get(name, first) != first):
                disagreements.append(
                    Disagreement(case.id, name, first, theirs.get(name), final, name in decided)
                )
    reviewed = sum(bool(labels) for labels in second.labels.values())
    return LabelReviewInfo(
        review.by, reviewed, rate(compared), disagreements, sorted(second.ambiguous | settled.ambiguous)
    )

"""Where the verdict's option and the reference go wrong, with links to those cases."""

from judgetrial.analysis.article.changes import REPEAT
from judgetrial.analysis.article.verdict import OptionResult, Verdict
from judgetrial.common.records import DECISION, DEFECT
from judgetrial.report.browser.address import AS_YES_NO, Mistake, cases_address
from judgetrial.report.sections.grounds import (
    NEGATIVE_LABELS,
    POSITIVE_LABELS,
    option_of,
    order_consistency,
    reference_of,
)
from judgetrial.report.sections.verdict import option_title
from judgetrial.report.tables import Column, Entry, Link, Named, Row, Table
from judgetrial.report.view import View
from judgetrial.report.words import NOTHING


def mistakes_table(view: View, *, linked: bool) -> Table:
    """Count wrong answers: for one verdict by gold label, and for several by question.

    With `linked`, each count leads to its cases in the case browser.
    """
    verdicts = [each for each in view.article.verdicts if each.basis == "accuracy" and option_of(each)]
    if len(view.article.verdicts) == 1:
        rows = [
            {"labelled_as": _label_title(view, verdict, label), **_counts(view, verdict, label, linked)}
            for verdict in verdicts
            for label in [*_worst_labels(verdict), None]
        ]
    else:
        rows = [
            {
                "question": view.topic(each.task, each.question, each.condition),
                **_counts(view, each, None, linked),
            }
            for each in verdicts
        ]
    # Each verdict may be about another pair of options.
    blank: Row = {column: NOTHING for row in rows for column in row}
    return view.table({**blank, **row} for row in rows)


def _worst_labels(verdict: Verdict) -> list[str]:
    option = option_of(verdict)
    return list(option.recalls) if option else []


def _label_title(view: View, verdict: Verdict, label: str | None) -> str:
    if label is None:
        return view.say("mistakes.all")
    key, option = "label", option_of(verdict)
    if label in POSITIVE_LABELS:
        key = "missed"
    elif label in NEGATIVE_LABELS and option and not option.failures:
        key = "false_alarm"
    return view.say(f"mistakes.{key}", label=view.say.term(label))


def _counts(view: View, verdict: Verdict, label: str | None, linked: bool) -> dict[Column, Entry]:
    """Return the number of cases with this gold label, or of all cases, and how many each side got wrong."""
    option = option_of(verdict)
    assert option
    cases = verdict.cases if label is None else option.recalls[label].of
    counts: dict[Column, Entry] = {"cases": f"{cases:,}"}
    for each in filter(None, (option, reference_of(verdict))):
        wrong = _wrong_answers(verdict, each, label)
        entry: Entry = NOTHING if wrong is None else f"{wrong:,}"
        if wrong and linked:
            entry = Link(f"{wrong:,}", _address(view, verdict, "any", judge=each.name, label=label))
        counts[Named(view.say("mistakes.by", name=option_title(view, each)))] = entry
    return counts


def _wrong_answers(verdict: Verdict, option: OptionResult, label: str | None) -> int | None:
    """Count an option's wrong or failed answers. None for a label that is not among its worst, which alone are kept."""
    if label is None:
        return round((1 - (option.quality or 0)) * verdict.cases)
    recall = option.recalls.get(label)
    return recall.of - recall.count if recall else None


def _address(
    view: View, verdict: Verdict, mistake: Mistake, *, judge: str | None = None, label: str | None = None
) -> str:
    """Return the address of those of a verdict's cases that have this kind of mistake."""
    task = view.tasks[verdict.task]
    if label and verdict.question == DECISION:
        label = AS_YES_NO[label]
    return cases_address(
        judge=judge,
        question=DEFECT if verdict.question == DECISION else verdict.question,
        gold=label,
        mistake=mistake,
        task=task.name if len(view.tasks) > 1 else None,
        split="eval" if "dev" in task.splits else None,
        condition=verdict.condition or None,
        variant="",
    )


def case_links(view: View) -> list[Link]:
    """Link to the cases worth reading where a study's one verdict has no plain count of wrong answers."""
    verdicts = view.article.verdicts
    if len(verdicts) != 1 or verdicts[0].basis in (None, "accuracy") or not verdicts[0].strong:
        return []
    return [Link(view.say("mistakes.differing"), _address(view, verdicts[0], "differ"))]


def position_bias(view: View) -> list[str]:
    """Say how often the judges that a study's one verdict is about change their choice when a pair is swapped."""
    if len(view.article.verdicts) != 1:
        return []
    steady = order_consistency(view, view.article.verdicts[0])
    return [
        view.say("mistakes.order", judge=judge, share=1 - kept) for judge, kept in steady.items() if kept < 1
    ]


def left_out(view: View) -> list[str]:
    """Say that the linked lists can be longer than the counts, where the verdict left cases or repeats out."""
    is_longer = any(each.strong_failures and each.basis == "accuracy" for each in view.article.verdicts)
    has_repeats = any(each.against == REPEAT for each in view.article.flips)
    applies = {"mistakes.left_out": is_longer, "mistakes.repeats": has_repeats}
    return [view.say(key) for key, holds in applies.items() if holds]

"""The true rates of the labels, beside a judge's raw shares."""

from judgetrial.analysis.article.rates import QuestionRates, TrueRate
from judgetrial.common.grouping import grouped
from judgetrial.report.tables import Entry, Row, Stat, Table
from judgetrial.report.view import View
from judgetrial.report.words import NOTHING, percent, points

# The first screen has room for this many rates.
MOST_HEADLINES = 3
# The report shows a question's commonest labels, and rates.csv has them all.
MOST_LABELS = 12


def headlines(view: View) -> list[str]:
    """State in one sentence the rate of each question that was drawn for a rate, or that it awaits labels."""
    questions = [question for question in view.article.rates if question.is_goal]
    if questions and not any(question.rates for question in questions):
        return [view.say("rates.not_labelled", q=questions[0])]
    sentences = []
    for question in questions:
        overall = [rate for rate in _shown_rates(view, question) if not rate.group]
        if len(overall) == 2:
            # The second label's rate only mirrors the first's.
            overall.pop()
        commonest = sorted(overall, key=lambda rate: -(rate.estimate or 0))
        sentences += [_headline(view, question, rate) for rate in commonest]
    return sentences[:MOST_HEADLINES]


def _headline(view: View, question: QuestionRates, rate: TrueRate) -> str:
    raw = ""
    if rate.judge_share is not None:
        raw = view.say("rates.raw", judge=question.judge, share=rate.judge_share)
    key = "rates.headline_exact" if _is_exact(rate) else "rates.headline"
    return view.say(key, topic=_name(view, question), q=question, r=rate, raw=raw)


def _is_exact(rate: TrueRate) -> bool:
    return rate.labelled == rate.cases and not rate.halfway


def _name(view: View, question: QuestionRates) -> str:
    return view.topic(question.task, question.question)


def _shown_labels(view: View, question: QuestionRates) -> set[str]:
    """The labels whose rates are worth showing. The rate of `no` only mirrors that of `yes`."""
    if view.tasks[question.task].questions[question.question].type == "noul":
        return {"yes"}
    overall = [rate for rate in question.rates if not rate.group]
    return {rate.label for rate in sorted(overall, key=lambda rate: -(rate.estimate or 0))[:MOST_LABELS]}


def _shown_rates(view: View, question: QuestionRates) -> list[TrueRate]:
    labels = _shown_labels(view, question)
    return [rate for rate in question.rates if rate.label in labels]


def is_estimated(view: View) -> bool:
    """Tell whether any rate comes from a sample. Where none does, the rates are mere counts of the labels."""
    return any(question.sampling != "all" for question in view.article.rates)


def rates_table(view: View, *, by_group: bool) -> Table:
    """Tabulate each label's true rate beside the judge's raw share: for all cases, or for each group."""
    rows: list[Row] = [
        {
            "question": _name(view, question),
            "group": rate.group,
            "gold": rate.label,
            "true_rate": _rate_entry(view, rate),
            "judge_share": _raw_entry(question, percent(rate.judge_share)),
            "future_rate": _future_entry(view, rate),
            "cases": f"{rate.cases:,}",
            "labelled": f"{rate.labelled:,}",
            "skipped": f"{rate.skipped:,}" if rate.skipped else NOTHING,
        }
        for question in view.article.rates
        for rate in _shown_rates(view, question)
        if bool(rate.group) == by_group
    ]
    return view.table(rows, text_columns=3)


def _rate_entry(view: View, rate: TrueRate) -> Entry:
    if rate.estimate is None:
        return NOTHING
    if _is_exact(rate):
        return percent(rate.estimate)
    return Stat(
        percent(rate.estimate), [view.say("common.range", low=percent(rate.low), high=percent(rate.high))]
    )


def _future_entry(view: View, rate: TrueRate) -> Entry:
    if rate.future_low is None:
        return NOTHING
    return view.say("common.range", low=percent(rate.future_low), high=percent(rate.future_high))


def scope_note(view: View) -> str:
    """Say which cases the rates speak of, and what their intervals promise."""
    sentences = [view.say("rates.scope")]
    if any(rate.future_low is not None for question in view.article.rates for rate in question.rates):
        sentences.append(view.say("rates.future"))
    if any(len({rate.label for rate in question.rates}) > MOST_LABELS for question in view.article.rates):
        sentences.append(view.say("rates.commonest", n=MOST_LABELS))
    return " ".join([*sentences, view.say("rates.intervals")])


def _raw_entry(question: QuestionRates, text: str) -> Entry:
    return Stat(text, [question.judge]) if question.judge else NOTHING


def differences_table(view: View) -> Table:
    """Tabulate the difference in each label's rate between every two groups of a column."""
    rows: list[Row] = []
    for question in view.article.rates:
        labels = _shown_labels(view, question)
        for each in question.differences:
            if each.label not in labels:
                continue
            true: Entry = points(each.estimate)
            if each.low < each.high:
                true = view.difference(each.estimate, (each.low, each.high))
            raw = NOTHING if each.judge_difference is None else points(each.judge_difference)
            rows.append(
                {
                    "question": _name(view, question),
                    "contrast": view.say("rates.minus", d=each),
                    "gold": each.label,
                    "true_difference": true,
                    "judge_difference": _raw_entry(question, raw),
                }
            )
    return view.table(rows, text_columns=3)


def sampling_notes(view: View) -> list[str]:
    """Say how the labels were chosen, or why they give no rate. Questions that are alike share a note."""
    by_note = grouped(view.article.rates, lambda question: _sampling_note(view, question))
    if len(by_note) == 1:
        return list(by_note)
    return [
        f"{view.say.some(_name(view, question) for question in questions)}: {note}"
        for note, questions in by_note.items()
    ]


def _sampling_note(view: View, question: QuestionRates) -> str:
    say = view.say
    sentences = [say(f"rates.{question.sampling}", q=question)]
    if question.rates:
        whole = question.rates[0]
        if whole.cases < view.tasks[question.task].cases:
            sentences.append(say("rates.part", n=whole.cases, total=view.tasks[question.task].cases))
        if unreached := max(0, question.drawn - whole.labelled - whole.skipped):
            sentences.append(say("rates.unfinished", n=unreached))
        if whole.skipped:
            sentences.append(say("rates.skipped", n=whole.skipped))
        if any(rate.halfway for rate in question.rates):
            sentences.append(say("rates.halfway"))
        if question.rounds > 1:
            sentences.append(say("rates.later_round", q=question))
    return " ".join(sentences)

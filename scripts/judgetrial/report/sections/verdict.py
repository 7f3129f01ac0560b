"""The verdict in plain sentences."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from judgetrial.analysis.article.verdict import Verdict
from judgetrial.report.tables import Entry, Row, Stat, Table
from judgetrial.report.view import View
from judgetrial.report.words import NOTHING

# More verdicts than this are summed up in one statement, and listed in a table.
MAX_STATEMENTS = 2
# The reasons that rest on a frozen policy and not on a comparison of accuracy.
POLICY_REASONS = ("certified", "certified_pile", "bound_exceeded", "too_few_to_certify", "nothing_certified")
REASONS_WITHOUT_SAVING = (
    "one_judge",
    "incomplete",
    "too_few_to_certify",
    "nothing_certified",
    "strong_fails",
    "no_cases",
)


class Statement(NamedTuple):
    """What to do, in a line, and the paragraph that says why."""

    advice: str
    grounds: str


def statements(view: View) -> list[Statement]:
    """State each verdict or, where there are none or many, sum them up in one statement."""
    verdicts = view.article.verdicts
    if not verdicts or needs_table(view):
        return [Statement(lead(view), " ".join(grounds(view)))]
    return [Statement(_advice(view, each), " ".join(_grounds_of(view, each))) for each in verdicts]


def needs_table(view: View) -> bool:
    """Tell whether the study has too many verdicts to state one by one."""
    return len(view.article.verdicts) > MAX_STATEMENTS


def caveats(view: View) -> list[str]:
    """Return the caveats of the tasks that the verdict rests on, or of all tasks if it rests on none."""
    return view.task_notes(view.headline or view.tasks)


def lead(view: View) -> str:
    """Sum up all of the study's verdicts in one line."""
    say, verdicts = view.say, view.article.verdicts
    if not verdicts:
        return say("verdict.none")
    if len(verdicts) == 1:
        return _advice(view, verdicts[0])
    uses = Counter(say(f"share.{each.use}", v=each) for each in verdicts)
    if len(uses) == 1:
        return say("verdict.all", n=len(verdicts), use=next(iter(uses)))
    parts = ", ".join(say("verdict.part", use=use, n=count) for use, count in uses.most_common())
    return say("verdict.mixed", n=len(verdicts), parts=parts)


def grounds(view: View) -> list[str]:
    """Return the sentences that explain the line that `lead` gives."""
    say, verdicts = view.say, view.article.verdicts
    if not verdicts:
        return [say("verdict.no_answers" if view.headline else "verdict.no_headline")]
    if len(verdicts) == 1:
        return list(_grounds_of(view, verdicts[0]))
    sentences = []
    if any(each.loss_interval for each in verdicts):
        sentences.append(say("verdict.many", margin=verdicts[0].margin * 100))
    if any(each.loss_among for each in verdicts):
        sentences.append(say("verdict.sides"))
    if on_policy := next((each for each in verdicts if each.reason in POLICY_REASONS), None):
        return [*sentences, _advice(view, on_policy), *_grounds_of(view, on_policy)]
    if any(each.about == "cascade" for each in verdicts):
        sentences += _replay_note(view)
    return [*sentences, *view.modelled()] or [say("verdict.see_reasons")]


def _advice(view: View, verdict: Verdict) -> str:
    """Say what one verdict advises and, if the study has several, which question it is about."""
    key = f"undecided.{verdict.reason}" if verdict.use == "undecided" else f"use.{verdict.use}"
    advice = view.say(key, v=verdict, who=_option(view, verdict))
    if len(view.article.verdicts) == 1:
        return advice
    return f"{view.topic(verdict.task, verdict.question, verdict.condition)}: {advice}"


def _option(view: View, verdict: Verdict) -> str:
    """Name the option that a verdict weighs against the strong judge: the cheap judge, or the cascade."""
    key = "verdict.the_cascade" if verdict.about == "cascade" else "verdict.the_judge"
    return view.say(key, name=verdict.cheap)


def _grounds_of(view: View, verdict: Verdict) -> Iterator[str]:
    """Explain one verdict: its reason, the loss in accuracy, what is certified or lacking, and the saving."""
    say = view.say
    yield say(f"reason.{verdict.reason}", v=verdict, who=_option(view, verdict), margin=verdict.margin * 100)
    yield from _loss_sentences(view, verdict)
    if verdict.reason in POLICY_REASONS:
        yield from _policy_sentences(view, verdict)
    elif verdict.more_cases:
        yield say("verdict.more_cases", n=verdict.more_cases)
    elif verdict.reason == "too_few_cases":
        yield say("verdict.no_estimate")
    if verdict.reason not in REASONS_WITHOUT_SAVING:
        yield from _saving_sentences(view, verdict)
    if verdict.about == "cascade":
        yield from _replay_note(view)


def _loss_sentences(view: View, verdict: Verdict) -> list[str]:
    """Say how much less accurate the option was than the strong judge, with the interval."""
    if verdict.loss is None or not verdict.loss_interval:
        return []
    say = view.say
    if verdict.loss_among:
        among = say("verdict.on_side", n=verdict.cases, label=say.term(verdict.loss_among))
    else:
        among = say("verdict.on_cases", n=verdict.cases)
    if verdict.loss > 0:
        key = "verdict.less_accurate"
    elif verdict.loss < 0:
        key = "verdict.more_accurate"
    else:
        key = "verdict.equally_accurate"
    low, high = verdict.loss_interval
    return [
        say(key, v=verdict, who=_option(view, verdict), among=among),
        say("verdict.loss_interval", low=low, high=high),
    ]


def _saving_sentences(view: View, verdict: Verdict) -> list[str]:
    """Say how much less, or more, the option costs than the strong judge."""
    saving = verdict.saving_per_1000_usd
    if saving is None:
        return [view.say("verdict.saving_unknown")]
    if saving > 0:
        key = "verdict.saves"
    elif saving < 0:
        key = "verdict.costs_more"
    else:
        key = "verdict.costs_the_same"
    return [view.say(key, v=verdict, who=_option(view, verdict), usd=abs(saving)), *view.modelled()]


def _policy_sentences(view: View, verdict: Verdict) -> Iterator[str]:
    """Say what the frozen policy certifies about each risk, or why it certifies nothing."""
    say, cascade = view.say, view.article.cascade
    assert cascade and cascade.policy
    if cascade.certificate:
        yield say("cascade.certificate", c=cascade.certificate, then=cascade.then)
    for name, bound in cascade.policy.bounds.items():
        values = {
            "b": bound,
            "first": cascade.first,
            "risk": say.get(f"risk.{name}", name),
            "cases": say.get(f"risk.{name}_of", say("risk.cases")),
        }
        if bound.bound is None:
            lacking = bound.needed - bound.units
            yield say("verdict.needs" if lacking > 0 else "verdict.uncertified", n=lacking, **values)
        elif verdict.reason == "bound_exceeded" and cascade.live:
            yield say("verdict.realised", r=cascade.live.realised[name], **values)
        else:
            key = f"verdict.bound_{name}" if say.has(f"verdict.bound_{name}") else "verdict.bound"
            yield say(key, confidence=cascade.policy.confidence, **values)
    if verdict.use == "cascade" and cascade.live and cascade.live.fewer_strong_calls is not None:
        yield say("verdict.fewer_calls", share=cascade.live.fewer_strong_calls, v=verdict)


def _replay_note(view: View) -> list[str]:
    """Say that the routing is hypothetical, if the cascade made no calls of its own."""
    cascade = view.article.cascade
    return [view.say("verdict.hypothetical")] if cascade and not cascade.fresh_calls else []


def verdicts_table(view: View) -> Table:
    """Tabulate each verdict with its reason, loss and saving."""
    return view.table((_verdict_row(view, verdict) for verdict in view.article.verdicts), text_columns=2)


def _verdict_row(view: View, verdict: Verdict) -> Row:
    say = view.say
    details = [say(f"because.{verdict.reason}")]
    # Among several judges, each row may be about another pair.
    if verdict.strong and (len(view.judges) > 2 or verdict.about == "cascade"):
        details.append(say("verdict.pair", v=verdict, who=_option(view, verdict)))
    loss: Entry = NOTHING
    if verdict.loss is not None and verdict.loss_interval:
        loss = view.difference(verdict.loss, verdict.loss_interval)
        if verdict.loss_among:
            loss.details = [*loss.details, say("verdict.among", label=say.term(verdict.loss_among))]
    has_saving = verdict.reason not in REASONS_WITHOUT_SAVING
    return {
        "question": view.topic(verdict.task, verdict.question, verdict.condition),
        "verdict": Stat(say(f"short.{verdict.use}", v=verdict), details),
        "loss": loss,
        "saving_per_1000": say.usd(verdict.saving_per_1000_usd) if has_saving else NOTHING,
        "more_cases": say.count(verdict.more_cases) if verdict.more_cases else NOTHING,
    }

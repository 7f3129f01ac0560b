"""The verdict in plain sentences, and the thresholds that the study requires."""

from collections import Counter
from collections.abc import Iterator

from judgetrial.analysis.article import RequirementResult, Verdict
from judgetrial.report.document import Block, Entry, Stat, Text, notes
from judgetrial.report.view import View
from judgetrial.report.words import NOTHING, percent, stated

MOST_IN_SENTENCES = 2
# The reasons that rest on a frozen policy and not on a comparison of accuracy.
OF_POLICY = ("certified", "certified_pile", "bound_exceeded", "too_few_to_certify", "nothing_certified")
WITHOUT_SAVING = (
    "one_judge",
    "incomplete",
    "too_few_to_certify",
    "nothing_certified",
    "strong_fails",
    "no_cases",
)


def verdict(view: View) -> Iterator[Block]:
    say, verdicts = view.say, view.article.verdicts
    if 0 < len(verdicts) <= MOST_IN_SENTENCES:
        for each in verdicts:
            yield Text(_titled(view, each), "lead")
            yield Text(" ".join(_grounds(view, each)))
    else:
        yield Text(lead(view), "lead")
        head = say.each("column", "question verdict loss saving_per_1000 more_cases")
        yield from view.table(head, (_row(view, each) for each in verdicts), 2)
        yield Text(" ".join(grounds(view)))
    yield from (Text(text, "warning") for text in view.cautions("incomplete"))
    if needs := view.article.requirements:
        unmet = sum(not need.met for need in needs)
        text = say("requirements.unmet" if unmet else "requirements.all_met", n=unmet, of=len(needs))
        yield Text(text, "warning" if unmet else "plain")
    yield from notes(view.task_notes(view.headline or view.tasks))


def lead(view: View) -> str:
    """The whole verdict in a line."""
    say, verdicts = view.say, view.article.verdicts
    if not verdicts:
        return say("verdict.none")
    if len(verdicts) == 1:
        return _titled(view, verdicts[0])
    uses = Counter(say(f"share.{each.use}", v=each) for each in verdicts)
    if len(uses) == 1:
        return say("verdict.all", n=len(verdicts), use=next(iter(uses)))
    parts = ", ".join(say("verdict.part", use=use, n=n) for use, n in uses.most_common())
    return say("verdict.mixed", n=len(verdicts), parts=parts)


def grounds(view: View) -> list[str]:
    """The sentences that follow `lead`."""
    say, verdicts = view.say, view.article.verdicts
    if not verdicts:
        return [say("verdict.no_answers" if view.headline else "verdict.no_headline")]
    if len(verdicts) == 1:
        return list(_grounds(view, verdicts[0]))
    found = []
    if any(each.loss_interval for each in verdicts):
        found.append(say("verdict.many", margin=verdicts[0].margin * 100))
    if any(each.loss_among for each in verdicts):
        found.append(say("verdict.sides"))
    if of_policy := next((each for each in verdicts if each.reason in OF_POLICY), None):
        return [*found, _titled(view, of_policy), *_grounds(view, of_policy)]
    if any(each.about == "cascade" for each in verdicts):
        found += _hypothetical(view)
    return [*found, *view.modelled()] or [say("verdict.see_reasons")]


def _titled(view: View, verdict: Verdict) -> str:
    key = f"undecided.{verdict.reason}" if verdict.use == "undecided" else f"use.{verdict.use}"
    advice = view.say(key, v=verdict, who=_who(view, verdict))
    if len(view.article.verdicts) == 1:
        return advice
    return f"{view.topic(verdict.task, verdict.question, verdict.condition)}: {advice}"


def _who(view: View, verdict: Verdict) -> str:
    return view.say(
        "verdict.the_cascade" if verdict.about == "cascade" else "verdict.the_judge", name=verdict.cheap
    )


def _grounds(view: View, verdict: Verdict) -> Iterator[str]:
    say, who = view.say, _who(view, verdict)
    yield say(f"reason.{verdict.reason}", v=verdict, who=who, margin=verdict.margin * 100)
    if verdict.loss is not None and verdict.loss_interval:
        among = say("verdict.on_cases", n=verdict.cases)
        if verdict.loss_among:
            among = say("verdict.on_side", n=verdict.cases, label=say.term(verdict.loss_among))
        way = "less" if verdict.loss > 0 else "more" if verdict.loss < 0 else "equally"
        yield say(f"verdict.{way}_accurate", v=verdict, who=who, among=among)
        yield say("verdict.loss_interval", low=verdict.loss_interval[0], high=verdict.loss_interval[1])
    if verdict.reason in OF_POLICY:
        yield from _of_policy(view, verdict)
    elif verdict.more_cases:
        yield say("verdict.more_cases", n=verdict.more_cases)
    elif verdict.reason == "too_few_cases":
        yield say("verdict.no_estimate")
    if _has_saving(verdict):
        saving = verdict.saving_per_1000_usd
        if saving is None:
            yield say("verdict.saving_unknown")
        else:
            way = "costs_more" if saving < 0 else "saves" if saving else "costs_the_same"
            yield say(f"verdict.{way}", v=verdict, who=who, usd=abs(saving))
            yield from view.modelled()
    if verdict.about == "cascade":
        yield from _hypothetical(view)


def _of_policy(view: View, verdict: Verdict) -> Iterator[str]:
    say, cascade = view.say, view.article.cascade
    assert cascade and cascade.policy
    if cascade.certificate:
        yield say("cascade.certificate", c=cascade.certificate, then=cascade.then)
    for name, bound in cascade.policy.bounds.items():
        values = {
            "b": bound,
            "first": cascade.first,
            "risk": say(f"risk.{name}"),
            "cases": say(f"risk.{name}_of"),
        }
        if bound.bound is None:
            lacking = bound.needed - bound.units
            yield say("verdict.needs" if lacking > 0 else "verdict.uncertified", n=lacking, **values)
        elif verdict.reason == "bound_exceeded" and cascade.live:
            yield say("verdict.realised", r=cascade.live.realised[name], **values)
        else:
            yield say(f"verdict.bound_{name}", confidence=cascade.policy.confidence, **values)
    if verdict.use == "cascade" and cascade.live and cascade.live.fewer_strong_calls is not None:
        yield say("verdict.fewer_calls", share=cascade.live.fewer_strong_calls, v=verdict)


def _hypothetical(view: View) -> list[str]:
    cascade = view.article.cascade
    return [view.say("verdict.hypothetical")] if cascade and not cascade.fresh_calls else []


def _has_saving(verdict: Verdict) -> bool:
    return verdict.reason not in WITHOUT_SAVING


def _row(view: View, verdict: Verdict) -> list[Entry]:
    say = view.say
    loss: Entry = NOTHING
    details = [say(f"because.{verdict.reason}")]
    # Among several judges, each row may be about another pair.
    if verdict.strong and (len(view.judges) > 2 or verdict.about == "cascade"):
        details.append(say("verdict.pair", v=verdict, who=_who(view, verdict)))
    if verdict.loss is not None and verdict.loss_interval:
        loss = view.difference(verdict.loss, verdict.loss_interval)
        if verdict.loss_among:
            loss.details = [*loss.details, say("verdict.among", label=say.term(verdict.loss_among))]
    return [
        view.topic(verdict.task, verdict.question, verdict.condition),
        Stat(say(f"short.{verdict.use}", v=verdict), details),
        loss,
        say.usd(verdict.saving_per_1000_usd) if _has_saving(verdict) else NOTHING,
        say.count(verdict.more_cases) if verdict.more_cases else NOTHING,
    ]


def requirements(view: View) -> Iterator[Block]:
    say = view.say

    def row(need: RequirementResult) -> list[Entry]:
        money = need.measure == "max_cost_usd"
        return [
            say(f"requirements.{need.measure}", limit=say.usd(need.limit) if money else stated(need.limit)),
            need.judge,
            view.topic(need.task, need.question),
            say("common.unknown") if need.value is None else (say.usd if money else percent)(need.value),
            Stat(say("requirements.met" if need.met else "requirements.not_met")),
        ]

    unmet_first = sorted(view.article.requirements, key=lambda need: need.met)
    yield from view.table(
        say.each("column", "requirement judge question measured result"), map(row, unmet_first), 3
    )

"""The verdict in plain sentences, and the table of the options that it weighed."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from judgetrial.analysis.article.verdict import OptionResult, Verdict
from judgetrial.report.sections import monitor
from judgetrial.report.sections.cascade import routing_rules
from judgetrial.report.sections.grounds import (
    NEGATIVE_LABELS,
    Fact,
    facts_of,
    grounds_of,
    option_name,
    option_of,
    reference_of,
)
from judgetrial.report.tables import Column, Entry, Row, Stat, Table
from judgetrial.report.view import View
from judgetrial.report.words import NOTHING, decimal, percent, points_up
from judgetrial.study.schema import CASCADE

# More verdicts than this are summed up in one statement, and listed in a table.
MAX_STATEMENTS = 2
# The rows of the first table that are shown before it is unfolded.
OPEN_ROWS = 8
# With these, more data may yet show a cheaper option to be safe.
REASONS_TO_WAIT = ("too_few_cases", "sparse_audit", "bound_exceeded", "too_few_to_certify", "no_labels")


class Statement(NamedTuple):
    """What to do, in a line; what that means in practice; and the facts that it rests on."""

    advice: str
    detail: str
    facts: Sequence[Fact] = ()
    table: Table | None = None


def statements(view: View) -> list[Statement]:
    """State each verdict or, where there are none or many, sum them up in one statement."""
    verdicts = view.article.verdicts
    if series := view.article.monitor:
        return [Statement(lead(view), " ".join(grounds(view)), table=monitor.watches_table(view, series))]
    if not verdicts:
        return [Statement(lead(view), " ".join(grounds(view)))]
    if needs_table(view):
        return [Statement(lead(view), " ".join(grounds(view)), table=verdicts_table(view))]
    return [
        Statement(
            _advice(view, each),
            " ".join(_in_practice(view, each)),
            facts_of(view, each),
            options_table(view, each),
        )
        for each in verdicts
    ]


def _in_practice(view: View, verdict: Verdict) -> list[str]:
    """Say how a recommended cascade routes or, where nothing is recommended, what to stay with."""
    say, cascade = view.say, view.article.cascade
    if verdict.use == "cascade" and cascade and cascade.policy:
        if cascade.origin == "pile":
            return [say("practice.pile")]
        rules = routing_rules(view, cascade, cascade.policy)
        # A certified bound on false clears says this itself.
        if "clear" in cascade.policy.thresholds and "false_clear" not in cascade.policy.bounds:
            rules.append(say("cascade.not_approval"))
        return [*rules, say("practice.exact_rule")]
    if verdict.reason == "no_better_than_guessing":
        return [say("practice.neither")]
    sentences = []
    if verdict.reason in REASONS_TO_WAIT and verdict.strong:
        sentences.append(say("practice.wait", v=verdict))
    elif verdict.reason in ("worse", "label_loses"):
        sentences.append(say("practice.none_as_good"))
    reference = reference_of(verdict)
    own_errors = 1 - reference.quality if reference and reference.quality is not None else 0
    if sentences and verdict.basis == "accuracy" and own_errors:
        sentences.append(say("practice.own_errors", v=verdict, share=own_errors))
    if verdict.about == "cascade":
        sentences.append(say("practice.cascade", v=verdict))
    return sentences


def needs_table(view: View) -> bool:
    """Tell whether the study has too many verdicts to state one by one."""
    return len(view.article.verdicts) > MAX_STATEMENTS


def caveats(view: View) -> list[str]:
    """Return the caveats of the tasks that the verdict rests on, or of all tasks if it rests on none."""
    return view.task_notes(view.headline or view.tasks)


def lead(view: View) -> str:
    """Sum up all of the study's verdicts in one line. A period of a series has its alarm in their place."""
    say, verdicts = view.say, view.article.verdicts
    if view.article.monitor:
        return monitor.lead(view, view.article.monitor)
    if not verdicts:
        return say("verdict.none")
    if len(verdicts) == 1:
        return _advice(view, verdicts[0])
    if _none_replaces_the_reference(verdicts):
        return say("verdict.keep_everywhere", v=verdicts[0], n=len(verdicts))
    return _tally(view)


def _none_replaces_the_reference(verdicts: Sequence[Verdict]) -> bool:
    """Tell whether every verdict weighed options against the same judge, and recommends none of them."""
    same_reference = len({each.strong for each in verdicts}) == 1
    reasons = (*REASONS_TO_WAIT, "worse", "label_loses")
    return same_reference and all(each.strong and each.reason in reasons for each in verdicts)


def _tally(view: View) -> str:
    """Count the verdicts by what they advise."""
    say, verdicts = view.say, view.article.verdicts
    uses = Counter(say(f"share.{each.use}", v=each) for each in verdicts)
    if len(uses) == 1:
        return say("verdict.all", n=len(verdicts), use=next(iter(uses)))
    parts = ", ".join(say("verdict.part", use=use, n=count) for use, count in uses.most_common())
    return say("verdict.mixed", n=len(verdicts), parts=parts)


def grounds(view: View) -> list[str]:
    """Return the sentences that explain the line that `lead` gives."""
    say, verdicts = view.say, view.article.verdicts
    if view.article.monitor:
        return monitor.grounds(view, view.article.monitor)
    if not verdicts:
        return [say("verdict.no_answers" if view.headline else "verdict.no_headline")]
    if len(verdicts) == 1:
        return grounds_of(view, verdicts[0])
    sentences = [_tally(view)] if _none_replaces_the_reference(verdicts) else []
    if weighed := next((each for each in verdicts if _used_the_studys_margin(each)), None):
        sentences.append(say("verdict.many", margin=weighed.margin * 100))
    if on_cascade := next((each for each in verdicts if _concerns_the_cascade(each)), None):
        return [*sentences, _advice(view, on_cascade), *grounds_of(view, on_cascade)]
    return [*sentences, *view.modelled()] or [say("verdict.see_reasons")]


def _used_the_studys_margin(verdict: Verdict) -> bool:
    """Whether a verdict weighed a loss, and not against a cascade's own `recall`."""
    option = option_of(verdict)
    return verdict.loss is not None and not (option and option.margin)


def _concerns_the_cascade(verdict: Verdict) -> bool:
    return verdict.about == "cascade" or verdict.reason == "too_few_to_certify"


def _advice(view: View, verdict: Verdict) -> str:
    """Say what one verdict advises and, if the study has several, which question it is about."""
    option = option_of(verdict)
    has_failures = option and option.failures
    if verdict.use != "undecided":
        key = f"use.{verdict.use}"
    elif verdict.reason == "one_judge" and option:
        key = f"alone.{verdict.basis}"
    elif verdict.reason == "label_loses" and verdict.loss_among in NEGATIVE_LABELS and not has_failures:
        key = "verdict.false_alarms"
    else:
        key = f"undecided.{verdict.reason}"
    label = view.say.term(verdict.loss_among or "")
    checks = ", ".join(f"{name} ({count:,})" for name, count in verdict.failed_checks.items())
    advice = view.say(key, v=verdict, who=option_name(view, verdict), o=option, label=label, checks=checks)
    if len(view.article.verdicts) == 1:
        return advice
    return f"{view.topic(verdict.task, verdict.question, verdict.condition)}: {advice}"


def options_table(view: View, verdict: Verdict) -> Table | None:
    """Tabulate every option on the same cases, the best first. None where no two were weighed."""
    if len(verdict.options) < 2:
        return None
    options = verdict.options
    if len(options) > OPEN_ROWS:
        # The two that the verdict is about must not be folded away.
        options = sorted(options, key=lambda each: each not in (option_of(verdict), reference_of(verdict)))
    return view.table(_option_row(view, verdict, option) for option in options)


def _option_row(view: View, verdict: Verdict, option: OptionResult) -> Row:
    say = view.say
    name = Stat(
        option_title(view, option),
        [_standing(view, verdict, option)],
        is_advised=_is_advised(verdict, option),
    )
    row: dict[Column, Entry] = {"option": name}
    if verdict.basis == "ratings":
        row |= {"spearman": decimal(option.quality), "weighted_kappa": decimal(option.weighted_kappa)}
    else:
        is_accuracy = verdict.basis in ("accuracy", "strata")
        row["accuracy" if is_accuracy else "same_answer"] = percent(option.quality)
    defects = option.recalls.get("defect") or option.recalls.get("yes")
    row["defects_found"] = f"{defects.count:,}/{defects.of:,}" if defects else NOTHING
    clean = option.recalls.get("clean") or option.recalls.get("no")
    row["false_alarms"] = f"{clean.of - clean.count:,}/{clean.of:,}" if defects and clean else NOTHING
    row["loss_at_most"] = _most_lost(option)
    if any(0 < each.strong_calls < 1 for each in verdict.options):
        row["strong_calls"] = percent(option.strong_calls)
    if any(each.cost_per_1000_usd for each in verdict.options):
        row["cost_per_1000"] = say.usd(option.cost_per_1000_usd)
    return row


def _most_lost(option: OptionResult | None) -> str:
    """Write the rule's own bound on a loss, since a plain interval can lie within the margin where it does not."""
    return points_up(max(option.loss.bound, 0)) if option and option.loss else NOTHING


def option_title(view: View, option: OptionResult) -> str:
    """Name an option in a table or a figure."""
    return view.say("verdict.cascade_option") if option.name == CASCADE else option.name


def _is_advised(verdict: Verdict, option: OptionResult) -> bool:
    """Tell whether the verdict says to use this option."""
    if verdict.use == "undecided":
        return False
    return option is (reference_of(verdict) if verdict.use == "strong" else option_of(verdict))


def _standing(view: View, verdict: Verdict, option: OptionResult) -> str:
    """Say in a few words how an option fares against the reference."""
    say = view.say
    if option.standing is None:
        # An option gets that standing only where the reference is not shown to beat guessing either.
        if any(each.standing == "no_better_than_guessing" for each in verdict.options):
            return f"{say('because.reference')}, {say('because.no_better_than_guessing')}"
        return say("because.reference")
    if verdict.reason == "within_margin" and option is option_of(verdict):
        return say("because.recommended")
    if option.standing == "label_loses":
        return say("verdict.worse_on", label=say.term(option.label_losses[0].label or ""))
    return say(f"because.{option.standing}")


def verdicts_table(view: View) -> Table:
    """Tabulate each verdict with its reason, loss and saving."""
    return view.table((_verdict_row(view, verdict) for verdict in view.article.verdicts), text_columns=2)


def _accuracy(view: View, verdict: Verdict, option: OptionResult | None) -> str:
    """Name one side of a verdict's comparison with its accuracy, where the two were compared by that."""
    if not (option and reference_of(verdict) and verdict.basis in ("accuracy", "strata")):
        return NOTHING
    return f"{option_title(view, option)} {percent(option.quality)}"


def _verdict_row(view: View, verdict: Verdict) -> Row:
    say, option = view.say, option_of(verdict)
    details = [say(f"because.{verdict.reason}")]
    if verdict.reason in ("worse", "label_loses"):
        label = say.term(verdict.loss_among or "")
        details = [say(f"row.{verdict.reason}", who=option_name(view, verdict), label=label)]
    # Among several judges, each row may be about another pair.
    if verdict.strong and (len(view.judges) > 2 or verdict.about == "cascade"):
        details.append(say("verdict.pair", v=verdict, who=option_name(view, verdict)))
    if verdict.reason == "one_judge" and option:
        details = [say(f"alone.{verdict.basis}", v=verdict, o=option)]
    saving = verdict.saving_per_1000_usd
    return {
        "question": view.topic(verdict.task, verdict.question, verdict.condition),
        "verdict": Stat(say(f"short.{verdict.use}", v=verdict), details),
        "option_accuracy": _accuracy(view, verdict, option),
        "strong_accuracy": _accuracy(view, verdict, reference_of(verdict)),
        "loss_at_most": _most_lost(option),
        "saving_per_1000": NOTHING if saving is None else say.usd(saving),
        "more_cases": say.count(verdict.more_cases) if verdict.more_cases else NOTHING,
    }

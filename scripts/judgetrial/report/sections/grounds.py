"""The sentences that explain one verdict: how the option did, what it may lose, and what it saves."""

from collections.abc import Iterator
from typing import NamedTuple

from judgetrial.analysis.article.verdict import Loss, OptionResult, Verdict
from judgetrial.report.sections import briefs
from judgetrial.report.sections.cascade import search_findings
from judgetrial.report.view import View
from judgetrial.study.schema import CASCADE

# What an option would save matters only if it might be used, or if its cost or its loss rules it out.
REASONS_WITH_SAVING = ("within_margin", "too_few_cases", "sparse_audit", "costs_more", "worse", "label_loses")
# The labels on which a wrong answer is a false alarm.
NEGATIVE_LABELS = ("no", "clean")
# The labels on which a wrong answer is a miss.
POSITIVE_LABELS = ("yes", "defect")


class Fact(NamedTuple):
    """One part of the answer, such as what it saves: a heading, a few words to skim, and the sentences."""

    heading: str
    brief: str
    sentences: list[str]

    @property
    def line(self) -> str:
        """The whole fact as one line of plain text."""
        brief = [f"{self.brief}."] if self.brief else []
        return " ".join([f"{self.heading}:", *brief, *self.sentences])

    @property
    def brief_line(self) -> str:
        """The fact in a few words or, if it has no brief form, whole."""
        return f"{self.heading}: {self.brief}." if self.brief else self.line


def option_name(view: View, verdict: Verdict) -> str:
    """Name the option that a verdict is about: one judge, or the cascade."""
    key = "verdict.the_cascade" if verdict.about == "cascade" else "verdict.the_judge"
    return view.say(key, name=verdict.cheap)


def option_of(verdict: Verdict) -> OptionResult | None:
    """Return the results of the option that a verdict is about, if it got as far as weighing any."""
    name = CASCADE if verdict.about == "cascade" else verdict.cheap
    return next((option for option in verdict.options if option.name == name), None)


def reference_of(verdict: Verdict) -> OptionResult | None:
    """Return the results of the judge that would be replaced, if any option was weighed against it."""
    return next((option for option in verdict.options if option.name == verdict.strong), None)


def order_consistency(view: View, verdict: Verdict) -> dict[str, float]:
    """Return, for each of a verdict's two judges, the share of pairs on which it keeps its choice after a swap."""
    return {
        row.judge: row.value
        for row in view.article.metrics
        if row.metric == "order_consistency"
        and row.judge in (verdict.cheap, verdict.strong)
        and (row.task, row.question, row.condition) == (verdict.task, verdict.question, verdict.condition)
    }


def grounds_of(view: View, verdict: Verdict) -> list[str]:
    """Explain one verdict in plain sentences without headings, the most important first."""
    facts = [*_quality_facts(view, verdict), *_saving_facts(view, verdict)]
    return [sentence for fact in facts for sentence in fact.sentences]


def facts_of(view: View, verdict: Verdict) -> list[Fact]:
    """Explain one verdict under up to three headings: what it saves, what it loses, and how sure that is."""
    return [*_saving_facts(view, verdict), *_quality_facts(view, verdict)]


def _saving_facts(view: View, verdict: Verdict) -> list[Fact]:
    """Say what the verdict's option saves. Empty where that does not matter."""
    option, words = option_of(verdict), _Sentences(view, verdict)
    if not option or verdict.reason not in REASONS_WITH_SAVING:
        return []
    heading = words.say("fact.saves" if verdict.reason == "within_margin" else "fact.would_save")
    return [Fact(heading, briefs.saving(view, verdict, option), [words.saving(option), *view.modelled()])]


def _quality_facts(view: View, verdict: Verdict) -> list[Fact]:
    """Say what the verdict's option loses and how sure that is or, where none was weighed, why not."""
    say, option, words = view.say, option_of(verdict), _Sentences(view, verdict)
    if verdict.reason == "one_judge" and option:
        return [Fact(say("fact.sure"), "", list(_of_one_judge(view, verdict, option)))]
    if not (option and option.loss):
        return [Fact(say("fact.why"), "", list(words.certainty(option)))]
    if verdict.reason == "no_better_than_guessing":
        # A small loss against a judge that only guesses would read as good news.
        sentences = [*words.comparison(option, option.loss), *words.certainty(option)]
        return [Fact(say("fact.why"), say("brief.guessing"), sentences)]
    is_recommended = verdict.reason == "within_margin"
    if is_recommended and option.margin:
        losses, certainty = words.recall_losses(option), words.recall_certainty()
    else:
        losses, certainty = words.comparison(option, option.loss), words.certainty(option)
    heading = words.say("fact.loses" if is_recommended else "fact.would_lose")
    return [
        Fact(heading, briefs.loss(view, verdict, option), list(losses)),
        Fact(say("fact.sure"), briefs.certainty(view, verdict, option), list(certainty)),
    ]


def _of_one_judge(view: View, verdict: Verdict, judge: OptionResult) -> Iterator[str]:
    """Say how sure a lone judge's agreement with the labels is, and where it fails."""
    say = view.say
    assert judge.quality_interval
    low, high = judge.quality_interval
    yield say(f"alone.{verdict.basis}_interval", v=verdict, o=judge, low=low, high=high)
    if not verdict.beats_guessing:
        yield say("alone.guessing")
    for label, recall in list(judge.recalls.items())[:2]:
        yield say("alone.recall", r=recall, label=say.term(label))
    if judge.failures:
        yield say(_failure_key(verdict), n=judge.failures, who=option_name(view, verdict))
    if verdict.drawn and verdict.drawn.skipped:
        yield say("drawn.skipped_alone", d=verdict.drawn)
    yield say("alone.add_a_judge")


def _failure_key(verdict: Verdict) -> str:
    """Name the sentence that says how a missing answer was counted."""
    return "verdict.rating_failed" if verdict.basis == "ratings" else "verdict.option_failed"


class _Sentences:
    """Words the parts of a verdict that compares options."""

    def __init__(self, view: View, verdict: Verdict) -> None:
        self.view, self.verdict = view, verdict

    def say(self, key: str, **values: object) -> str:
        """Fill in an entry of the catalogue. Each may name the verdict, its option and its margin."""
        verdict = self.verdict
        who = option_name(self.view, verdict)
        return self.view.say(key, v=verdict, who=who, margin=verdict.margin * 100, **values)

    def comparison(self, option: OptionResult, loss: Loss) -> Iterator[str]:
        """Set the option beside the reference: overall, and on each label that counts by itself."""
        verdict = self.verdict
        reference = reference_of(verdict)
        assert reference
        has_unused_labels = verdict.drawn and verdict.basis == "agreement"
        key = "drawn.agreement" if has_unused_labels else f"compared.{verdict.basis}"
        yield self.say(key, o=option, r=reference)
        if verdict.basis == "disagreements":
            key = "drawn.behind" if loss.value >= 0 else "drawn.ahead"
            yield self.say(key, gap=abs(loss.value))
            if verdict.loss_interval:
                low, high = verdict.loss_interval
                yield self.say("drawn.interval", low=low, high=high)
        label_losses = option.label_losses[:2]
        # Flagging every case finds every defect, so recall is not given without the false alarms.
        if (
            len(label_losses) == 1
            and label_losses[0].label in POSITIVE_LABELS
            and verdict.basis == "accuracy"
        ):
            for label in NEGATIVE_LABELS:
                if label in option.recalls and label in reference.recalls:
                    yield self._false_alarms(option, reference, label)
        # Any label that loses is listed first, and is said last, next to the reason.
        for label_loss in reversed(label_losses):
            yield self._on_label(option, reference, label_loss)

    def certainty(self, option: OptionResult | None) -> Iterator[str]:
        """Say how large the loss can be, what follows from that, and what was not checked."""
        verdict = self.verdict
        if option and option.loss:
            yield from self._bounds(option, option.loss)
        if option and verdict.reason == "no_labels":
            yield self.say("verdict.differs")
        yield self.say(f"reason.{verdict.reason}")
        if verdict.reason == "too_few_cases":
            key = "drawn.more_labels" if verdict.drawn else "verdict.more_cases"
            yield self.say(key if verdict.more_cases else "verdict.no_estimate", n=verdict.more_cases)
        yield from self.policy()
        yield from self.small_print(option)
        yield from self.drawn_labels(option)

    def _bounds(self, option: OptionResult, loss: Loss) -> Iterator[str]:
        verdict = self.verdict
        if verdict.reason == "within_margin" or (verdict.reason == "too_few_cases" and loss.bound < 1):
            yield self.say(f"at_most.{verdict.basis}", loss=loss, bound=max(loss.bound, 0))
            for label_loss in option.label_losses:
                label = self.view.say.term(label_loss.label or "")
                if label_loss.cases:
                    yield self.say("at_most.label", label=label, bound=max(label_loss.bound, 0))

    def recall_losses(self, option: OptionResult) -> Iterator[str]:
        """Say what a cascade that was held to its own recall may miss, and what it flags."""
        cascade = self.view.article.cascade
        assert cascade and cascade.recall_certificate
        certificate = cascade.recall_certificate
        yield self.say("verdict.misses", c=certificate, bound=option.label_losses[0].bound)
        yield from search_findings(self.view, certificate, cascade.then)

    def recall_certainty(self) -> Iterator[str]:
        """Say what a certificate of recall does not show."""
        cascade = self.view.article.cascade
        yield self.say("verdict.this_pile")
        yield from self._checks()
        if cascade and not cascade.fresh_calls:
            yield self.say("verdict.hypothetical")

    def _on_label(self, option: OptionResult, reference: OptionResult, loss: Loss) -> str:
        assert loss.label
        label = self.view.say.term(loss.label)
        if not loss.cases:
            return self.say("on_label.none", label=label)
        if self.verdict.basis in ("disagreements", "strata"):
            key = "drawn.label_behind" if loss.value >= 0 else "drawn.label_ahead"
            return self.say(key, label=label, gap=abs(loss.value))
        if loss.label not in option.recalls:
            return self.say("on_label.estimate", label=label, loss=loss, kept=1 - loss.value)
        if self.verdict.basis == "agreement" or loss.label not in reference.recalls:
            return self.say("on_label.own", label=label, o=option.recalls[loss.label])
        if loss.label in NEGATIVE_LABELS:
            return self._false_alarms(option, reference, loss.label)
        own, theirs = option.recalls[loss.label], reference.recalls[loss.label]
        return self.say("on_label.both", label=label, o=own, r=theirs)

    def _false_alarms(self, option: OptionResult, reference: OptionResult, label: str) -> str:
        own, theirs = option.recalls[label], reference.recalls[label]
        wrong = {"own": own.of - own.count, "theirs": theirs.of - theirs.count}
        key = "on_label.false_alarms_or_failures" if option.failures else "on_label.false_alarms"
        return self.say(key, label=self.view.say.term(label), cases=own.of, **wrong)

    def saving(self, option: OptionResult) -> str:
        """Say how much less, or more, the option costs than the reference: in money, or else in its calls."""
        saving = self.verdict.saving_per_1000_usd
        if saving is None:
            return self.say("verdict.saves_calls", share=1 - option.strong_calls)
        if saving == 0:
            return self.say("verdict.costs_the_same")
        return self.say("verdict.saves" if saving > 0 else "verdict.costs_more", usd=abs(saving))

    def policy(self) -> Iterator[str]:
        """Say what the cascade's policy certifies about each risk, or why it certifies nothing."""
        cascade, verdict = self.view.article.cascade, self.verdict
        weighed = any(option.name == CASCADE for option in verdict.options) or verdict.reason in (
            "too_few_to_certify",
            "only_certified",
        )
        if not (cascade and cascade.policy and weighed) or verdict.use == "cheap" or cascade.withdrawn:
            return
        say = self.view.say
        if cascade.certificate:
            yield say("cascade.certificate", c=cascade.certificate, then=cascade.then)
            yield say("cascade.audited", c=cascade.certificate, then=cascade.then)
        if cascade.recall_certificate:
            yield say("cascade.recall", c=cascade.recall_certificate, then=cascade.then)
        for name, bound in cascade.policy.bounds.items():
            values = {
                "b": bound,
                "first": cascade.first,
                "risk": say.get(f"risk.{name}", name),
                "cases": say.get(f"risk.{name}_of", say("risk.cases")),
            }
            if cascade.policy.withheld:
                return
            if bound.bound is None:
                lacking = bound.needed - bound.units
                yield say("verdict.needs" if lacking > 0 else "verdict.uncertified", n=lacking, **values)
            elif self._cascade_broke_its_bound() and cascade.live and name in cascade.live.realised:
                yield say("verdict.realised", r=cascade.live.realised[name], **values)
            elif verdict.use == "cascade" or verdict.reason == "only_certified":
                key = f"verdict.bound_{name}" if say.has(f"verdict.bound_{name}") else "verdict.bound"
                yield say(key, confidence=cascade.policy.confidence, **values)

    def _cascade_broke_its_bound(self) -> bool:
        return any(option.standing == "bound_exceeded" for option in self.verdict.options)

    def drawn_labels(self, option: OptionResult | None) -> Iterator[str]:
        """Say what the labels of a `rate` or `comparison` draw could not show."""
        drawn = self.verdict.drawn
        if not drawn:
            return
        if not drawn.labelled:
            yield self.say("drawn.unused")
        if drawn.skipped:
            yield self.say("drawn.skipped", d=drawn)
        if drawn.labelled and option and option.label_losses and self.verdict.reason == "within_margin":
            yield self.say("drawn.agreed_taken_as_right")
        if self.verdict.basis == "disagreements":
            yield self.say("drawn.no_accuracy")
        if drawn.unranked:
            yield self.say("drawn.unranked", names=", ".join(drawn.unranked))

    def _checks(self) -> Iterator[str]:
        """Say how the cases that a failed check decided were counted, where no label judges them."""
        verdict = self.verdict
        if verdict.decided_by_checks and verdict.basis in ("agreement", "audit"):
            yield self.say(f"verdict.checks_in_{verdict.basis}", n=verdict.decided_by_checks)

    def _order(self) -> Iterator[str]:
        """Warn if the cheap judge is swayed by the order of a pair more than the reference, by over the margin."""
        verdict = self.verdict
        steady = order_consistency(self.view, verdict)
        if (
            verdict.cheap in steady
            and steady.get(verdict.strong or "", 1) - steady[verdict.cheap] > verdict.margin
        ):
            yield self.say("verdict.first_order", share=1 - steady[verdict.cheap])

    def small_print(self, option: OptionResult | None) -> Iterator[str]:
        """Say what was left out, assumed or not checked."""
        verdict, say, cascade = self.verdict, self.view.say, self.view.article.cascade
        if option and option.unchecked_labels and verdict.reason in ("within_margin", "too_few_cases"):
            yield self.say("verdict.unchecked", labels=say.some(option.unchecked_labels))
        if failures := verdict.strong_failures:
            by_label = {say.term(label): cases for label, cases in failures.items() if label}
            yield self.say("verdict.strong_failed", n=sum(failures.values()))
            if by_label and verdict.basis != "ratings":
                yield self.say("verdict.failed_labels", labels=say.tally(by_label))
        if option and option.failures:
            yield self.say(_failure_key(verdict), n=option.failures)
        elif any(each.failures for each in verdict.options) and verdict.basis != "ratings":
            yield self.say("verdict.others_failed")
        yield from self._checks()
        if verdict.use == "cheap":
            yield from self._order()
        if verdict.strong_assumed_right:
            yield self.say("verdict.assumed_right")
        if verdict.options_tried > 1 and verdict.reason in ("within_margin", "too_few_cases"):
            yield self.say("verdict.tried")
        if not verdict.costs_known and len(verdict.options) > 2 and verdict.reason == "within_margin":
            yield self.say("verdict.listed_order")
        if verdict.about == "cascade" and cascade and (cascade.shadow or not cascade.fresh_calls):
            yield self.say("verdict.hypothetical")

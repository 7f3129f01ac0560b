"""The options of one topic, set side by side on the same cases."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from judgetrial.analysis.advice.sample import Sample, sample_of
from judgetrial.analysis.article.cascade import CascadeInfo, RoutingSummary
from judgetrial.analysis.article.verdict import Basis
from judgetrial.analysis.columns import tally
from judgetrial.analysis.drawn_labels import serves, uneven_draw
from judgetrial.analysis.measures import mean_of_all, tidy
from judgetrial.analysis.scored_study import YES_OR_NO, ScoredStudy, Topic
from judgetrial.common.records import DECISION, Shape
from judgetrial.scoring.cascade import as_audited
from judgetrial.stats.intervals import Codes, Floats
from judgetrial.study.schema import CASCADE

Labels = NDArray[np.object_]
"""A label for each case. It is empty where there is none."""


@dataclass
class CertifiedRecall:
    """What the search of a pile certifies about the defects that it misses, at its policy's confidence."""

    label: str
    """What a defect is called in the trial."""
    most_missed_share: float


@dataclass
class Option:
    """Something that the user could deploy: one judge alone, or the cascade."""

    name: str
    decisions: Labels
    cost_per_1000_usd: float | None = None
    strong_calls: float = 0.0
    breaks_its_bound: bool = False
    margin: float | None = None
    """The share of defects that its own policy lets it miss. It takes the place of the study's margin."""
    certified: CertifiedRecall | None = None
    """The evidence that is held against that margin."""


@dataclass
class Audit:
    """How a pile's cases came to the reference judge, where it has not seen them all."""

    rates: Floats
    """Each case's chance of being put to it: 1 for those that were escalated."""
    presumed: Labels
    """The decision that the cascade gives each case if it is not."""
    allowed: int
    """The most disagreements that the audit's schedule lets go unseen, at 95% confidence or the policy's if higher."""


@dataclass
class Trial:
    """The cases that every option is compared on, with the truth and the reference's decision for each."""

    basis: Basis
    shape: Shape
    truth: Labels
    """The gold label or, where there is none, the reference's decision."""
    families: Codes
    reference: Option
    options: list[Option]
    """The others, cheapest first."""
    must_hold: list[str] = field(default_factory=list)
    """The labels among whose cases the margin must be shown, and not only overall."""
    audit: Audit | None = None
    sample: Sample | None = None
    """How the labels were drawn, where cases had unequal chances of one."""

    @cached_property
    def label_counts(self) -> dict[str, int]:
        """How many cases each label is the truth of."""
        return tally(self.truth)


@dataclass
class Gathered:
    """A trial, and what had to be left out or assumed to make it."""

    trial: Trial
    ids: "pd.Series[str]"
    labels: dict[str, int]
    """The cases of each label, before any was left out."""
    reference_failures: dict[str, int]
    reference_assumed_right: int
    decided_by_checks: int


def evaluation_cases(scored: ScoredStudy, topic: Topic, judge: str, other: str | None) -> pd.DataFrame:
    """Two judges' first passes side by side, without the development cases."""
    cases = scored.compared(topic, judge, other)
    return cases[cases["split"] != "dev"].reset_index(drop=True)


def evaluation_pass(scored: ScoredStudy, topic: Topic, judge: str) -> pd.DataFrame:
    """One judge's first-pass decisions, without the development cases."""
    decisions = scored.decisions(topic, judge)
    is_evaluated = (scored.cases["split"] != "dev").to_numpy()
    return decisions[is_evaluated[decisions["case_row"].to_numpy()]].reset_index(drop=True)


def cost_per_1000(cases: pd.DataFrame, prefix: str = "") -> float | None:
    """What a thousand of a judge's answers cost, if all are known. Its columns' names start with `prefix`."""
    return mean_of_all(1000 * cases[f"{prefix}cost_usd"][cases[f"{prefix}answered"]])


def as_labels(topic: Topic, decisions: "pd.Series[str]") -> Labels:
    """Decisions in the user's words: one yes/no question has yes and no, not defect and clean."""
    codes, distinct = decisions.factorize()
    labels = list(map(str, distinct))
    if topic.name != DECISION and topic.questions[topic.name].type == "noul":
        labels = [YES_OR_NO[label] for label in labels]
    # A missing decision has the code -1, and so takes the last entry.
    return np.array([*labels, ""], dtype=np.object_).take(codes)


def gather(
    scored: ScoredStudy,
    topic: Topic,
    passes: dict[str, pd.DataFrame],
    reference: str,
    cascade: tuple[CascadeInfo, pd.DataFrame] | None,
) -> Gathered | None:
    """Line up the options. None where neither labels nor the reference's answers can judge them.

    `passes` holds each baseline's `evaluation_pass`, and `cascade` the cases as the cascade routed them.
    """
    cases = cascade[1] if cascade else passes[reference]
    if not cascade:
        # Imported results may have put other cases to each judge.
        for own in passes.values():
            cases = cases[cases["case_row"].isin(own["case_row"])].reset_index(drop=True)
    passes = {judge: own.set_index("case_row").reindex(cases["case_row"]) for judge, own in passes.items()}
    if reference in passes:
        asked, answers = passes[reference]["settled"], passes[reference]["decision"]
    else:
        asked, answers = cases["then_settled"], cases["then_decision"]
    options = [
        Option(judge, as_labels(topic, own["decision"]), cost_per_1000(own))
        for judge, own in passes.items()
        if judge != reference
    ]
    strong = Option(reference, as_labels(topic, answers), strong_calls=1.0)
    if cascade:
        options, strong.cost_per_1000_usd = _with_cascade(topic, options, *cascade)
    else:
        strong.cost_per_1000_usd = cost_per_1000(passes[reference])
    if all(option.cost_per_1000_usd is not None for option in options):
        options.sort(key=lambda option: option.cost_per_1000_usd or 0)

    gold, was_asked = as_labels(topic, cases["gold"]), asked.to_numpy(bool)
    shape, audit = next(iter(topic.questions.values())), None
    basis: Basis
    if cascade and not was_asked.all():
        audit = _audit(scored, topic, *cascade)
    if audit:
        basis, truth, counted = "audit", strong.decisions, np.ones(len(cases), dtype=bool)
    elif (gold != "").any():
        basis, truth, counted = "ratings" if shape.type == "score" else "accuracy", gold, gold != ""
        # Taking the reference as right where it was not asked can only make an option look worse.
        strong.decisions = np.where(was_asked, strong.decisions, gold)
    elif was_asked.all():
        basis, truth, counted = "agreement", strong.decisions, was_asked
    else:
        return None

    failed = counted & was_asked & (strong.decisions == "")
    kept = counted & ~failed
    for option in (strong, *options):
        option.decisions = option.decisions[kept]
    if audit:
        audit.rates, audit.presumed = audit.rates[kept], audit.presumed[kept]
    trial = Trial(
        basis, shape, truth[kept], cases["family_code"].to_numpy()[kept], strong, options, audit=audit
    )
    if basis == "agreement" and shape.type != "score":
        add_drawn_labels(scored, topic, trial, cases["case"][kept])
    trial.must_hold = _must_hold(scored, topic, trial)
    if cascade and not scored.study.sets_margin:
        _hold_to_its_recall(trial, cascade[0])
    failures = tally(gold[failed])
    if unlabelled := int((gold[failed] == "").sum()):
        failures[""] = unlabelled
    assumed = 0 if audit else int((kept & ~was_asked).sum())
    by_checks = int(cases["check_failed"][kept].sum()) if cascade else 0
    return Gathered(trial, cases["case"][kept], tally(gold), failures, assumed, by_checks)


def add_drawn_labels(scored: ScoredStudy, topic: Topic, trial: Trial, ids: "pd.Series[str]") -> None:
    """Put the labels of a `rate` or `comparison` draw into a trial of these cases, if they serve its topic."""
    draw = uneven_draw(scored, topic.task)
    if not (draw and serves(draw, topic)):
        return
    trial.sample = sample_of(draw, topic.name, ids)
    if trial.sample:
        gold = as_labels(topic, ids.map(scored.withheld_gold[topic.name]))
        if trial.shape.type == "score":
            # Only a lone judge's ratings get here. Its answer is right for a mean rating near it.
            pairs = zip(trial.reference.decisions, gold, strict=True)
            is_near = [
                bool(answer and rating) and trial.shape.is_right(answer, rating) for answer, rating in pairs
            ]
            gold = np.where(is_near, trial.reference.decisions, gold)
        trial.truth = np.where(trial.sample.labelled, gold, trial.truth)
        trial.basis = "disagreements" if draw.goal == "comparison" else "strata"


def _with_cascade(
    topic: Topic, judges: list[Option], info: CascadeInfo, routed: pd.DataFrame
) -> tuple[list[Option], float | None]:
    """Put the cascade's first judge and the cascade ahead of the other judges. Also returns the reference's cost."""
    summary = info.replayed if info.shadow else info.live
    assert summary

    def per_1000(usd: float | None) -> float | None:
        return None if usd is None else tidy(1000 * usd / summary.cases)

    first = [option for option in judges if option.name == info.first]
    if not first and routed["first_settled"].all():
        first = [
            Option(info.first, as_labels(topic, routed["first_decision"]), cost_per_1000(routed, "first_"))
        ]
    cascade = Option(
        CASCADE,
        as_labels(topic, routed["decision"]),
        per_1000(summary.cost_usd),
        strong_calls=tidy(routed["asks_strong"].mean()),
        breaks_its_bound=_breaks_its_bound(info, summary),
    )
    others = [option for option in judges if option.name != info.first]
    return [*first, cascade, *others], per_1000(summary.strong_cost_usd)


def _hold_to_its_recall(trial: Trial, info: CascadeInfo) -> None:
    """Give a cascade with a recall target that target as its margin, where the reference is the yardstick."""
    certificate = info.recall_certificate
    if certificate and trial.basis in ("audit", "agreement"):
        cascade = next(option for option in trial.options if option.name == CASCADE)
        cascade.margin = tidy(1 - certificate.recall)
        cascade.certified = CertifiedRecall(trial.must_hold[0], tidy(certificate.most_missed_share))


def _breaks_its_bound(info: CascadeInfo, summary: RoutingSummary) -> bool:
    """Whether the evaluation cases show, beyond chance, a rate above the risk that the study asked for."""
    assert info.policy
    for name, bound in info.policy.bounds.items():
        realised = summary.realised.get(name)
        interval = realised and realised.best_interval
        if interval and interval[0] > bound.risk:
            return True
    return False


def _audit(scored: ScoredStudy, topic: Topic, info: CascadeInfo, routed: pd.DataFrame) -> Audit | None:
    """The audit behind a pile's routes. None for a policy that audits nothing."""
    assert info.policy
    unchecked = ~routed["check_failed"].to_numpy()
    audited = info.policy.rules.audit(info.policy, as_audited(routed[unchecked]), scored.study.seed)
    if audited is None:
        return None
    rates = np.ones(len(routed))
    rates[unchecked] = audited.rates
    presumed = routed["decision"].copy()
    presumed[unchecked] = audited.presumed
    return Audit(rates, as_labels(topic, presumed), audited.allowed)


def _must_hold(scored: ScoredStudy, topic: Topic, trial: Trial) -> list[str]:
    """The defects and, of two answers, the rarer one. Never giving a rare answer is accurate, but useless."""
    if trial.shape.type == "noul":
        labels = ["defect", "clean"] if topic.name == DECISION else ["yes", "no"]
    elif trial.shape.type == "choice" and len(trial.shape.labels) == 2 and not _is_pair(scored, topic):
        labels = list(trial.shape.labels)
    else:
        return []
    # In an audit the reference's answers are known only in part, and lean toward the doubtful cases.
    seen = np.where(trial.truth == "", trial.audit.presumed, trial.truth) if trial.audit else trial.truth
    rarer = min(labels, key=lambda label: int((seen == label).sum()))
    return list(dict.fromkeys([labels[0], rarer])) if trial.shape.type == "noul" else [rarer]


def _is_pair(scored: ScoredStudy, topic: Topic) -> bool:
    """Whether a question asks which of two answers is better, so that neither label is a kind of case."""
    task = scored.study.all_tasks.get(topic.task)
    return bool(task and task.questions[topic.name].pair)

"""A verdict's saving, loss and certainty, each in a few words that a reader can skim."""

from judgetrial.analysis.article.verdict import OptionResult, Verdict
from judgetrial.report.view import View

# The confidence of every bound on a loss.
CONFIDENCE = 0.95


def saving(view: View, verdict: Verdict, option: OptionResult) -> str:
    """Give what an option saves as a share of the cost or, without prices, of the strong calls."""
    saved, cost = verdict.saving_per_1000_usd, option.cost_per_1000_usd
    if saved is None or cost is None:
        return view.say("brief.calls", share=1 - option.strong_calls)
    if saved > 0:
        return view.say("brief.cost", share=saved / (cost + saved))
    return view.say("brief.no_saving")


def loss(view: View, verdict: Verdict, option: OptionResult) -> str:
    """Give what an option loses: on the label that rules it out, or else on all cases."""
    say = view.say
    assert option.loss
    if option.margin and verdict.reason == "within_margin":
        return say("brief.defects", bound=option.label_losses[0].bound)
    if verdict.reason == "label_loses":
        worst = option.label_losses[0]
        return say("brief.label", gap=worst.value, label=say.term(worst.label or ""))
    if verdict.basis in ("agreement", "audit"):
        return say("brief.differ", share=option.loss.value)
    if option.loss.value <= 0:
        return say("brief.no_loss")
    return say("brief.ratings" if verdict.basis == "ratings" else "brief.accuracy", gap=option.loss.value)


def certainty(view: View, verdict: Verdict, option: OptionResult) -> str:
    """Say whether the result is settled. Empty where cost alone decides it."""
    say, cascade, reason = view.say, view.article.cascade, verdict.reason
    if reason == "within_margin" and option.margin and cascade and cascade.recall_certificate:
        return say("brief.confident", confidence=cascade.recall_certificate.confidence)
    if reason == "within_margin":
        return say("brief.confident", confidence=CONFIDENCE)
    if reason in ("worse", "label_loses", "bound_exceeded"):
        return say("brief.real_loss")
    return "" if reason in ("costs_more", "no_saving") else say("brief.unsettled")

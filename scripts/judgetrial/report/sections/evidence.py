"""What the evidence does not support: a withdrawn bound, labels that were chosen, and repeated cases."""

from judgetrial.report.view import View


def withdrawal(view: View) -> list[str]:
    """Say that the policy's bound is withdrawn, why, and what to do. Empty where the bound stands."""
    cascade = view.article.cascade
    if not (cascade and cascade.withdrawn):
        return []
    reason = view.say(f"withdrawn.{cascade.withdrawn}", first=cascade.first, then=cascade.then)
    return [view.say("withdrawn.opening"), reason]

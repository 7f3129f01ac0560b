"""What the user is asked to decide: about uncertain calls before a run, and about all that it set aside after."""

from collections import Counter

from judgetrial.common.layout import Layout
from judgetrial.evidence.status import StudyStatus

MOST_REASONS = 5


def question(layout: Layout, study_status: StudyStatus) -> str:
    """Word what waits for the user's decision, with the command that settles it. Empty if nothing waits."""
    lines = []
    for name, judge in study_status.items():
        lines += [f"  {name}: {count:,} held: {why}" for why, count in judge.other_models.items()]
    if lines:
        lines = [
            "Replies came under another model name. They are kept:",
            *_first_few(lines),
            "To accept these names, for later replies too:",
            f"  {layout.resolve_command('--accept')}",
        ]
    reasons = Counter(
        (name, status, why) for name, judge in study_status.items() for _, status, why in judge.set_aside
    )
    if reasons:
        listed = [f"  {name}: {n:,} {status}: {why}" for (name, status, why), n in reasons.most_common()]
        lines += [
            f"Evaluations that were set aside without an answer: {reasons.total():,}",
            *_first_few(listed),
            "To count them all as failed:",
            f"  {layout.resolve_command('--failed')}",
            "With --resend instead, the next run sends them again, which may pay twice.",
        ]
    return "\n".join(lines)


def _first_few(lines: list[str]) -> list[str]:
    if len(lines) <= MOST_REASONS:
        return lines
    return [*lines[:MOST_REASONS], f"  and {len(lines) - MOST_REASONS:,} more kinds"]


def blocked_lines(study_status: StudyStatus) -> list[str]:
    """A line for each call that waits for the user's decision, with the reason."""
    return [
        f"{status}: {name} {evaluation_id} ({why})"
        for name, judge in study_status.items()
        for evaluation_id, status, why in judge.blocked
    ]


def resolve_hint(layout: Layout) -> str:
    """The text that tells the user how to decide about uncertain and held calls."""
    command = layout.resolve_command("--resend")
    return f"An uncertain call may have been billed. Decide with\n  {command}   (or --failed)"

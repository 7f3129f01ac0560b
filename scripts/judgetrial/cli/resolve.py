"""`judgetrial resolve`: append the user's decision to the journal."""

from argparse import Namespace

from judgetrial.calls.resolve import resolve
from judgetrial.common.errors import UserError
from judgetrial.common.layout import Layout
from judgetrial.study.load import load_study


def run(arguments: Namespace) -> None:
    """Record what the user decided about a study's uncertain calls and held replies."""
    if not all("=" in answer and arguments.action == "accept" for answer in arguments.answer):
        raise UserError("--answer takes QUESTION=LABEL, and goes with --accept.")
    loaded = load_study(Layout(arguments.study, arguments.directory))
    answers = dict(answer.split("=", 1) for answer in arguments.answer)
    count = resolve(
        loaded,
        arguments.action,
        arguments.reason,
        evaluations=arguments.evaluation,
        answers=answers,
        stalled=arguments.stalled,
    )
    if count:
        print(
            f"{arguments.study}: {count:,} decided ({arguments.action}). To go on: {loaded.layout.live_command}"
        )
    else:
        print(f"{arguments.study}: nothing waits for a decision.")

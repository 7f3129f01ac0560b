"""`judgetrial resolve`: append the user's decision to the journal."""

from argparse import Namespace

from judgetrial.calls.resolve import resolve
from judgetrial.common.errors import UserError
from judgetrial.common.layout import Layout
from judgetrial.study.load import load_study


def run(given: Namespace) -> None:
    if not all("=" in answer and given.action == "accept" for answer in given.answer):
        raise UserError("--answer takes QUESTION=LABEL, and goes with --accept.")
    loaded = load_study(Layout(given.study, given.directory))
    answers = dict(answer.split("=", 1) for answer in given.answer)
    count = resolve(
        loaded,
        given.action,
        given.reason,
        evaluations=given.evaluation,
        answers=answers,
        stalled=given.stalled,
    )
    if count:
        print(f"{given.study}: {count:,} decided ({given.action}). To go on: {loaded.layout.live_command}")
    else:
        print(f"{given.study}: nothing waits for a decision.")

"""`judgetrial resolve`: append the user's decision to the journal."""

from argparse import Namespace

from judgetrial.calls.question import question
from judgetrial.calls.resolve import go_on, resolve
from judgetrial.cli import amend
from judgetrial.common.errors import UserError
from judgetrial.common.layout import Layout
from judgetrial.evidence.status import cached_status
from judgetrial.study.load import load_study


def run(arguments: Namespace) -> None:
    """Record what the user decided about a study's unsettled calls, or about one of its judges."""
    if amend.is_asked_for(arguments):
        amend.run(arguments)
        return
    if not all("=" in answer and arguments.action == "accept" for answer in arguments.answer):
        raise UserError("--answer takes QUESTION=LABEL, and goes with --accept.")
    loaded = load_study(Layout(arguments.study, arguments.directory))
    if arguments.go_on:
        go_on(loaded, arguments.go_on, arguments.reason)
        print(
            f"{arguments.study}: {arguments.go_on} will make all its calls. To go on: {loaded.layout.live_command}"
        )
        return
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
        if waiting := question(loaded.layout, cached_status(loaded.layout, loaded.study)):
            print(waiting)
    else:
        print(f"{arguments.study}: nothing waits for a decision.")

"""The user's decision about calls that the engine will not settle by itself."""

from collections.abc import Collection, Mapping
from typing import Literal

from judgetrial.calls.run_locks import RunLocks
from judgetrial.common.answers import OPEN
from judgetrial.common.errors import UserError, refuse, suggest
from judgetrial.common.layout import Layout
from judgetrial.evidence import journal
from judgetrial.evidence.entries import Allowed, Decision, Opened, stamp
from judgetrial.evidence.history import MODEL, History
from judgetrial.evidence.manifests import read_manifest
from judgetrial.evidence.status import histories
from judgetrial.inputs.cases.options import read_label
from judgetrial.study.load import LoadedStudy

Action = Literal["resend", "failed", "accept"]


def resolve(
    loaded: LoadedStudy,
    action: Action,
    reason: str,
    *,
    evaluations: Collection[str] = (),
    answers: Mapping[str, str] | None = None,
    stalled: bool = False,
) -> int:
    """Append a decision for the evaluations named, or else for all that wait for one. Returns how many.

    `stalled` takes in those that were tried without an answer and are still pending. Replies that are held
    for their model name are a question apart: `accept` settles them first, and the other actions last.
    """
    layout = loaded.layout
    _check_decision(layout, reason)
    with RunLocks(layout).alone():
        manifest = read_manifest(layout.lock, layout)
        studied = list(histories(layout, loaded.study, manifest))
        if action == "accept" and not (evaluations or answers) and (count := _accept_names(studied, reason)):
            return count
        for history in studied:
            evaluations = _with_batches(history, evaluations)
        files: dict[tuple[str, str], list[Decision]] = {}
        for history, evaluation_id in _meant(studied, action, evaluations, stalled=stalled):
            decision = Decision(
                *stamp(),
                id=evaluation_id,
                attempt=history.last_number(evaluation_id),
                action=action,
                reason=reason,
                by="user",
                answers=_answers(history, evaluation_id, answers or {}) if action == "accept" else {},
            )
            files.setdefault((history.name, history.stage), []).append(decision)
        decided = {decision.id for decisions in files.values() for decision in decisions}
        unknown = [evaluation_id for evaluation_id in evaluations if evaluation_id not in decided]
        refuse(
            "These evaluations do not wait for a decision:", unknown, f"See: judgetrial status {layout.name}"
        )
        if answers and len(decided) > 1:
            raise UserError(
                f"{len(decided)} replies are held, and --answer is for one. Name it with --evaluation."
            )
        for (judge, stage), decisions in files.items():
            journal.write_file(layout, judge, stage, [Opened(*stamp(), manifest.sha256), *decisions])
    return len(decided)


def go_on(loaded: LoadedStudy, judge: str, reason: str) -> None:
    """Append the decision that a judge makes all its calls, however many of them give no answer."""
    layout, judges = loaded.layout, [name for name, each in loaded.study.judges.items() if each.makes_calls]
    _check_decision(layout, reason)
    if judge not in judges:
        raise UserError(f"--go-on: no judge that makes calls is named {judge!r}. {suggest(judge, judges)}")
    with RunLocks(layout).alone():
        journal.write_file(layout, judge, MODEL, [Allowed(*stamp(), reason, "user", fruitless_calls=True)])


def _check_decision(layout: Layout, reason: str) -> None:
    """Refuse a decision that has no reason, or is about a study that is not under way."""
    if not layout.lock.exists() or layout.seal.exists():
        state = "sealed" if layout.seal.exists() else "not started"
        raise UserError(f"{layout.name} has nothing to resolve: it is {state}.")
    if not reason.strip():
        raise UserError("Give a reason. It is kept with the evidence.")


def _accept_names(studied: list[History], reason: str) -> int:
    """Accept every model name that replies are held for, also for later replies. Returns how many were held."""
    names: dict[str, list[str]] = {}
    for history in studied:
        names.setdefault(history.name, []).extend(filter(None, map(history.other_model, history.attempts)))
    for judge, models in names.items():
        if models:
            allowed = Allowed(*stamp(), reason, "user", models=sorted(set(models)))
            journal.write_file(studied[0].layout, judge, MODEL, [allowed])
    return sum(map(len, names.values()))


def _meant(
    studied: list[History], action: Action, named: Collection[str], *, stalled: bool
) -> list[tuple[History, str]]:
    """The evaluations that a decision applies to, each with its history."""
    statuses = {
        (history, key): history.standing(key).status for history in studied for key in history.attempts
    }
    if named:
        return [
            (history, key) for (history, key), status in statuses.items() if key in named and status in OPEN
        ]
    if action == "accept" and (held := [each for each, status in statuses.items() if status == "held"]):
        return held
    waiting = {"uncertain", "held", "unanswered"}
    if stalled:
        waiting.add("pending")
    meant = [each for each, status in statuses.items() if status in waiting]
    # Good replies under a new name must not be given up along with a few bad cases.
    return [(history, key) for history, key in meant if not history.other_model(key)] or meant


def _with_batches(history: History, names: Collection[str]) -> dict[str, None]:
    """Replace each batch id among these names by the ids of that batch's evaluations that are still out."""
    out = {
        evaluation_id: attempt.batch
        for evaluation_id in history.attempts
        if (attempt := history.last_attempt(evaluation_id))
        and attempt.batch in names
        and history.standing(evaluation_id).status == "submitted"
    }
    batches = set(out.values())
    return dict.fromkeys([*(name for name in names if name not in batches), *out])


def _answers(history: History, evaluation_id: str, given: Mapping[str, str]) -> dict[str, str]:
    """Check the answers that the user gives for a held reply, and return them as labels by question."""
    if history.standing(evaluation_id).status != "held":
        raise UserError(
            f"{evaluation_id} has no reply to accept. Use --resend or --failed, or name others with --evaluation."
        )
    shapes, labels = history.manifest.shapes_of(history.evaluations[evaluation_id].case), {}
    for name, text in given.items():
        if name not in shapes:
            raise UserError(f"--answer: no question is named {name!r}. {suggest(name, shapes)}")
        try:
            labels[name] = read_label(text, shapes[name]) or ""
        except ValueError as error:
            raise UserError(f"--answer {name}: {error}.") from None
    return {name: label for name, label in labels.items() if label}

"""The user's decision about calls that the engine will not settle by itself."""

from collections.abc import Collection, Mapping
from typing import Literal

from judgetrial.calls.run_locks import RunLocks
from judgetrial.common.answers import OPEN
from judgetrial.common.errors import UserError, refuse, suggest
from judgetrial.evidence import journal
from judgetrial.evidence.entries import Decision, Opened, stamp
from judgetrial.evidence.history import History
from judgetrial.evidence.lock import read_manifest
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
    """Append a decision for the evaluations named, or else for all that are uncertain or held. Returns how many.

    `stalled` takes in those that were tried without an answer and are still pending.
    """
    layout = loaded.layout
    if not layout.lock.exists() or layout.seal.exists():
        state = "sealed" if layout.seal.exists() else "not started"
        raise UserError(f"{layout.name} has nothing to resolve: it is {state}.")
    if not reason.strip():
        raise UserError("Give a reason. It is kept with the evidence.")
    with RunLocks(layout).alone():
        manifest = read_manifest(layout.lock, layout)
        files: dict[tuple[str, str], list[Decision]] = {}
        for history in histories(layout, loaded.study, manifest):
            evaluations = _with_batches(history, evaluations)
            for evaluation_id in history.attempts:
                if not _is_meant(
                    evaluation_id, history.standing(evaluation_id).status, evaluations, stalled=stalled
                ):
                    continue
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


def _is_meant(evaluation_id: str, status: str, named: Collection[str], *, stalled: bool) -> bool:
    """Whether the user's decision applies to an evaluation that has been tried and has this status."""
    if named:
        return evaluation_id in named and status in OPEN
    return status in ("uncertain", "held") or (stalled and status == "pending")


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

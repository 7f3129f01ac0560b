"""A judge's settings freeze with its own first call that may have been billed, and are free until then."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import msgspec

from judgetrial.common.errors import UserError, suggest
from judgetrial.common.grouping import grouped
from judgetrial.common.hashing import file_sha256
from judgetrial.common.layout import Layout
from judgetrial.common.records import Manifest
from judgetrial.evidence.amendments import (
    JudgeChanged,
    Restated,
    Unfrozen,
    append,
    changes_of,
    read_amendments,
)
from judgetrial.evidence.costs import Call
from judgetrial.evidence.history import History
from judgetrial.evidence.lock import read_policy
from judgetrial.evidence.responses import response
from judgetrial.plan.builders import fingerprints, outdated_builders
from judgetrial.providers import PROVIDERS
from judgetrial.settings.judges import Judge
from judgetrial.study.schema import Study


def frozen_judges(lock: Manifest, current: Mapping[str, Judge]) -> dict[str, Judge]:
    """The lock's judges that make calls, with settings that read their replies whatever the study file says now."""
    judges = {}
    for name, frozen in lock.design.get("judges", {}).items():
        judge = current.get(name)
        if judge is None or judge.provider != frozen["provider"]:
            judge = PROVIDERS[frozen["provider"]].settings.model_construct(**frozen)
        if judge.makes_calls:
            judges[name] = judge
    return judges


def judge_histories(layout: Layout, lock: Manifest, name: str, judge: Judge) -> Iterator[History]:
    """Read one judge's journal, stage by stage."""
    own = (evaluation for evaluation in lock.evaluations if evaluation.judge == name)
    for stage, evaluations in grouped(own, lambda evaluation: evaluation.stage).items():
        yield History(layout, lock, name, judge, stage, evaluations)


@dataclass
class Purchases:
    """What a judge has bought under its present settings."""

    calls: dict[str, list[Call]]
    """By evaluation, without those that another study paid for."""
    answers: int
    """Evaluations that have an answer, or wait in a batch for one."""

    @property
    def billed_calls(self) -> int:
        """The number of calls that may have been billed."""
        return sum(call.billable for calls in self.calls.values() for call in calls)


def purchases(layout: Layout, lock: Manifest, name: str, judge: Judge) -> Purchases:
    """Count a judge's calls and answers from its journal."""
    bought = Purchases({}, 0)
    for history in judge_histories(layout, lock, name, judge):
        for evaluation_id, attempts in list(history.attempts.items()):
            calls = map(history.call, attempts)
            bought.calls[evaluation_id] = [call for call in calls if not call.reused_from]
            bought.answers += response(history, evaluation_id).status in ("ok", "submitted")
    return bought


def _written_off(layout: Layout, name: str) -> int:
    """How many of a judge's billed calls the user has given up with `--unfreeze`, under its present settings."""
    calls = 0
    for amendment in read_amendments(layout):
        if isinstance(amendment, Unfrozen | JudgeChanged) and amendment.judge == name:
            calls = amendment.billed_calls if isinstance(amendment, Unfrozen) else 0
    return calls


def _open_purchases(layout: Layout, lock: Manifest, study: Study, name: str) -> Purchases | None:
    """A judge's purchases if its settings could be freed, which takes an unsealed study and no answer."""
    before, now = frozen_judges(lock, study.judges).get(name), study.judges.get(name)
    if layout.seal.exists() or not (before and now and now.makes_calls):
        return None
    bought = purchases(layout, lock, name, before)
    return None if bought.answers else bought


def is_free(layout: Layout, lock: Manifest, study: Study, name: str) -> bool:
    """Whether a judge of a frozen study may have other settings, with no further decision."""
    bought = _open_purchases(layout, lock, study, name)
    return bought is not None and bought.billed_calls <= _written_off(layout, name)


def may_restate(layout: Layout, lock: Manifest, study: Study, name: str) -> bool:
    """Whether a judge's settings may spell out an earlier version's defaults, to finish a study that it started.

    The requests must then be the frozen ones, which the planner checks.
    """
    frozen, judge = lock.design["judges"][name], study.judges[name]
    is_same_model = (frozen["provider"], frozen["model"]) == (judge.provider, judge.model)
    return is_same_model and not layout.seal.exists() and name in outdated_builders(study, lock)


def can_be_unfrozen(layout: Layout, lock: Manifest, study: Study, name: str) -> bool:
    """Whether `--unfreeze` would free a judge's settings."""
    return _open_purchases(layout, lock, study, name) is not None


def unfreeze(layout: Layout, lock: Manifest, study: Study, name: str, reason: str) -> None:
    """Log the decision that frees the settings of a judge whose calls bought no answer."""
    if name not in (judges := frozen_judges(lock, study.judges)):
        raise UserError(f"--unfreeze: no judge that makes calls is named {name!r}. {suggest(name, judges)}")
    if (bought := _open_purchases(layout, lock, study, name)) is None:
        raise UserError(
            f"{name} has answers or a batch that is still out, or the study is sealed, so its settings stay. "
            f"Make a new study with `extends: {layout.name}` and `reuse: true`: it pays only for what differs."
        )
    append(layout, Unfrozen(judge=name, billed_calls=bought.billed_calls, reason=reason))


def log_change(layout: Layout, lock: Manifest, study: Study, planned: Manifest, name: str) -> None:
    """Log a judge's new settings, which `planned` has: a free judge's, or ones that give the frozen requests."""
    if is_free(layout, lock, study, name):
        _start_judge_over(layout, lock, study, planned, name)
    else:
        before, after = (manifest.design["judges"][name] for manifest in (lock, planned))
        append(layout, Restated(judge=name, before=before, after=after))


def _start_judge_over(layout: Layout, lock: Manifest, study: Study, planned: Manifest, name: str) -> None:
    """Log that a free judge has the settings and requests of `planned` from now on."""
    calls = purchases(layout, lock, name, frozen_judges(lock, study.judges)[name]).calls
    for own in calls.values():
        for call in own:
            # The study file's price will be that of another model.
            call.stated_usd = call.charged_usd
            call.superseded = True
    superseded = {file for change in changes_of(layout, name) for file in change.journals}
    files = layout.journal_files(name)
    change = JudgeChanged(
        judge=name,
        before=lock.design["judges"][name],
        after=planned.design["judges"][name],
        requests={e.id: (e.request, e.bytes) for e in planned.evaluations if e.judge == name},
        builders={name: fingerprints(study)[name]},
        journals={path.name: file_sha256(path) for path in files if path.name not in superseded},
        calls=calls,
    )
    if study.cascade and study.cascade.first == name and layout.policy.exists():
        # It names the cheap judge's model and settings, and has routed none of its answers.
        change.policy = msgspec.to_builtins(read_policy(layout.policy))
        layout.policy.unlink()
    append(layout, change)

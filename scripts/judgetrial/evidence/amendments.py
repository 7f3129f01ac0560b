"""Changes to a frozen study. The lock is never rewritten: each change is one more file beside it."""

from collections import defaultdict
from functools import lru_cache
from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from judgetrial.common.errors import RESTORE, UserError
from judgetrial.common.files import write_json
from judgetrial.common.hashing import digest
from judgetrial.common.layout import Layout
from judgetrial.common.records import Evaluation, Manifest, Record
from judgetrial.evidence.costs import Call
from judgetrial.evidence.entries import stamp
from judgetrial.study.schema import DEV

AMENDMENT_FORMAT = 2


class Amendment(Struct, tag_field="type", kw_only=True):
    """One logged change. `append` fills in every field of this class but the reason."""

    format: int = AMENDMENT_FORMAT
    at: str = ""
    reason: str = ""
    previous: str = ""
    """The hash of the amendment before this one, so that a removed one is noticed."""
    sha256: str = ""


class Unfrozen(Amendment, tag="unfrozen"):
    """The user's decision that a judge which was billed, and gave no answer, may have other settings."""

    judge: str
    billed_calls: int
    """How many calls the decision covers. One more freezes the judge again."""


class JudgeChanged(Amendment, tag="judge_changed"):
    """New settings and requests for a judge without answers. Its earlier calls count only as spend."""

    judge: str
    before: dict[str, Any]
    after: dict[str, Any]
    requests: dict[str, tuple[str, int]]
    """The hash and size of each evaluation's new request."""
    builders: dict[str, str]
    """The fingerprint of the code that built them."""
    journals: dict[str, str]
    """The SHA-256 of each journal file of the earlier calls, by its name in the judge's folder."""
    calls: dict[str, list[Call]]
    """The earlier calls by evaluation, each with its cost at the prices of its day."""
    policy: dict[str, Any] | None = None
    """The frozen policy that named the earlier settings, and is frozen anew."""


class Restated(Amendment, tag="restated"):
    """Settings with which a later version builds exactly the requests that were frozen."""

    judge: str
    before: dict[str, Any]
    after: dict[str, Any]


Scope = Literal["none", "dev", "all"]
"""Which cases a judge is asked about. `none` is for one that the study does not have."""


class ScopeChanged(Amendment, tag="scope_changed"):
    """A judge that joins or leaves a study, or moves in or out of `dev_only`. It loses no call that was made."""

    judge: str
    before: Scope
    after: Scope
    settings: dict[str, Any] | None = None
    """The frozen settings of a judge that joins."""
    builder: str | None = None
    """The fingerprint of the code that built its requests."""
    added: list[Evaluation] = []

    def apply(self, manifest: Manifest) -> None:
        """Change a manifest's design and evaluations to what they are from this amendment on."""
        design, name = manifest.design, self.judge
        if self.settings and self.builder:
            design["judges"][name] = self.settings
            manifest.builders = (manifest.builders or {}) | {name: self.builder}
        if self.after == "none":
            del design["judges"][name]
        for key, scope in (("baselines", "all"), ("dev_only", "dev")):
            others = [other for other in design.get(key, ()) if other != name]
            design[key] = sorted([*others, name]) if self.after == scope else others
        if not design["dev_only"]:
            del design["dev_only"]
        kept = [each for each in manifest.evaluations if each.judge != name or self._keeps(each)]
        # Copies, because a later amendment may change them and this one is cached.
        manifest.evaluations = [*kept, *map(replace, self.added)]

    def _keeps(self, evaluation: Evaluation) -> bool:
        return self.after == "all" or (self.after == "dev" and evaluation.stage == DEV)


class HostChanged(Amendment, tag="host_changed"):
    """The user's decision that another host serves the same judge."""

    judge: str
    before: list[str]
    after: str


class Labels(Record):
    """All the labels of one case, as `CaseRecord` has them."""

    gold: dict[str, str]
    overruled: dict[str, str]
    votes: dict[str, dict[str, str]]


class LabelsCorrected(Amendment, tag="labels_corrected"):
    """The user's correction of some cases' labels. It is the one amendment that a sealed study takes."""

    before: dict[str, Labels]
    after: dict[str, Labels]
    fitted: list[str]
    """Those of the cases that a frozen policy had been fitted on."""


class StartedAfresh(Amendment, tag="started_afresh"):
    """The user's decision to go on without evidence that is lost, and so to pay for its calls again."""

    lost: list[str]


AnyAmendment = (
    Unfrozen | JudgeChanged | Restated | ScopeChanged | HostChanged | LabelsCorrected | StartedAfresh
)
_decode = msgspec.json.Decoder(AnyAmendment).decode


def _own_hash(amendment: Amendment) -> str:
    return digest(replace(amendment, sha256=""))


@lru_cache(maxsize=64)
def _parse(content: bytes) -> AnyAmendment | None:
    """Decode an amendment, or return None if it does not match its hash. A job reads each many times."""
    try:
        amendment: AnyAmendment = _decode(content)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None
    is_whole = amendment.format <= AMENDMENT_FORMAT and amendment.sha256 == _own_hash(amendment)
    return amendment if is_whole else None


def read_amendments(layout: Layout) -> list[AnyAmendment]:
    """Read a study's amendments, oldest first, refusing one that was edited or whose forerunner is gone."""
    amendments, previous = [], ""
    for path in layout.amendment_files():
        amendment = _parse(path.read_bytes())
        if amendment is None:
            raise UserError(f"{layout.shown(path)} was edited, or written by a later release. {RESTORE}")
        if amendment.previous != previous:
            raise UserError(f"The amendment before {layout.shown(path)} is missing. {RESTORE}")
        amendments.append(amendment)
        previous = amendment.sha256
    return amendments


def append(layout: Layout, amendment: AnyAmendment) -> None:
    """Add an amendment to the evidence, durably. The caller holds the build lock."""
    earlier = read_amendments(layout)
    _, amendment.at = stamp()
    amendment.previous = earlier[-1].sha256 if earlier else ""
    amendment.sha256 = _own_hash(amendment)
    write_json(layout.amendments / f"{len(earlier) + 1:04d}.json", amendment, durable=True)


def apply_amendments(layout: Layout, manifest: Manifest) -> None:
    """Bring a lock that was just read up to date with its judges' new settings and its corrected labels.

    Its hash stays, since journals, stage approvals and the policy know the study by it.
    """
    for amendment in read_amendments(layout):
        if isinstance(amendment, JudgeChanged):
            manifest.design["judges"][amendment.judge] = amendment.after
            manifest.builders = (manifest.builders or {}) | amendment.builders
            for evaluation in manifest.evaluations:
                if evaluation.id in amendment.requests:
                    evaluation.request, evaluation.bytes = amendment.requests[evaluation.id]
        elif isinstance(amendment, Restated):
            manifest.design["judges"][amendment.judge] = amendment.after
        elif isinstance(amendment, ScopeChanged):
            amendment.apply(manifest)
        elif isinstance(amendment, LabelsCorrected):
            for case_id, labels in amendment.after.items():
                if case := manifest.case.get(case_id):
                    case.gold, case.overruled, case.votes = labels.gold, labels.overruled, labels.votes


def changes_of(layout: Layout, judge: str) -> list[JudgeChanged]:
    """List the changes of one judge's settings, oldest first."""
    return [
        each for each in read_amendments(layout) if isinstance(each, JudgeChanged) and each.judge == judge
    ]


def superseded_calls(layout: Layout, judge: str) -> dict[str, list[Call]]:
    """The calls that a judge made under its earlier settings, by evaluation. They stay in the spend."""
    calls: dict[str, list[Call]] = defaultdict(list)
    for change in changes_of(layout, judge):
        for evaluation_id, own in change.calls.items():
            calls[evaluation_id] += own
    return dict(calls)


def given_up(layout: Layout) -> set[str]:
    """The names of the lost journal files that the user decided to go on without."""
    return {name for each in read_amendments(layout) if isinstance(each, StartedAfresh) for name in each.lost}

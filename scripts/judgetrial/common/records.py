"""The manifest: everything that was planned, and no case text. Frozen, it is the lock."""

import re
from functools import cached_property
from typing import Any, Literal

from msgspec import Struct

from judgetrial.common.hashing import digest

# Every stored record carries this. A change to a stored format raises it and comes with a migration.
FORMAT = 1
# The key of a case's overall label among its gold labels. No question can have this name.
DEFECT = "(defect)"
# The name that several defect questions have together, as one decision: `defect` or `clean`.
DECISION = "(decision)"

Kind = Literal["noul", "choice", "score"]
_UNSAFE = re.compile(r"[^A-Za-z0-9_-]|^-")


class Record(Struct, omit_defaults=True, gc=False):
    pass


class SourceRecord(Record):
    name: str
    sha256: str
    url: str | None = None


class Shape(Record):
    """What an answer to a question may be."""

    type: Kind
    labels: tuple[str, ...]


class Audit(Record):
    """How a task's rows became its cases."""

    rows: int
    matched: int
    eligible: int
    selected: int
    method: str
    excluded: dict[str, list[str]] = {}
    strata: dict[str, tuple[int, int]] = {}
    """Eligible and drawn, by stratum."""


class CaseRecord(Record):
    id: str
    task: str
    hash: str
    """Of everything that a judge can see of the case."""
    gold: dict[str, str] = {}
    overruled: dict[str, str] = {}
    """The first labeller's label, where an adjudication replaced it."""
    family: str = ""
    split: str = ""
    groups: dict[str, str] = {}
    labels: dict[str, tuple[str, ...]] = {}
    """Where a question's labels differ from the task's."""
    checks: dict[str, str] = {}
    ambiguous: bool = False
    packet: dict[str, Any] | None = None
    """Source, hash and excerpt ranges of an execution record."""

    @property
    def cluster(self) -> str:
        """The unit of independent evidence: the family, or else the case alone."""
        return f"family {self.family}" if self.family else self.id

    @property
    def packet_id(self) -> str:
        """Names the case to a labeller. The prefix stops spreadsheets from reading a number."""
        return f"p-{self.hash[:16]}"


class Evaluation(Record):
    id: str
    judge: str
    case: str
    stage: str
    request: str
    """The SHA-256 of the request."""
    bytes: int = 0
    condition: str = ""
    variant: str = ""
    repeat: int = 0


class Manifest(Struct, omit_defaults=True, dict=True):
    format: int
    design: dict[str, Any]
    sources: list[SourceRecord]
    audit: dict[str, Audit]
    shapes: dict[str, dict[str, Shape]]
    """By task and question."""
    cases: list[CaseRecord]
    evaluations: list[Evaluation]
    reused_policy: dict[str, Any] | None = None
    restored: dict[str, Any] | None = None
    """What an import found and checked."""
    sha256: str = ""

    @cached_property
    def case(self) -> dict[str, CaseRecord]:
        return {case.id: case for case in self.cases}

    def shapes_of(self, case_id: str) -> dict[str, Shape]:
        case = self.case[case_id]
        shapes = self.shapes[case.task]
        if not case.labels:
            return shapes
        return {
            name: Shape(shape.type, case.labels.get(name, shape.labels)) for name, shape in shapes.items()
        }


def evaluation_id(judge: str, case: str, condition: str = "", variant: str = "", repeat: int = 0) -> str:
    """Readable where the case's id is plain, and a safe file name whatever it is."""
    return f"{_UNSAFE.sub('_', case[:40])}-{digest((judge, case, condition, variant, repeat))[:16]}"

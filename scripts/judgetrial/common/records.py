"""The manifest: everything that was planned, and no case text. Frozen, it is the lock."""

import re
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal

from msgspec import Struct

from judgetrial.common.hashing import digest

# Every stored record carries this. A change to a stored format raises it and comes with a migration.
FORMAT = 1
# The key of a case's overall label among its gold labels. No question can have this name.
DEFECT = "(defect)"
# The name that several defect questions have together, as one decision: `defect` or `clean`.
DECISION = "(decision)"
# Stands in the place of a judge's name, for the people who gave the gold labels.
PEOPLE = "(people)"
# The reason under which a period's manifest lists the cases that its series has judged already.
REPEATED = "repeats an earlier case of the series"

# A noul is a yes-or-no question.
Kind = Literal["noul", "choice", "score"]
_UNSAFE = re.compile(r"[^A-Za-z0-9_-]|^-")


class Record(Struct, omit_defaults=True, gc=False):
    """The base of stored records. Fields at their defaults are left out of the JSON."""


class SourceRecord(Record):
    """A file that a study read, by name and hash."""

    name: str
    sha256: str
    url: str | None = None


class Shape(Record):
    """The type of a question and the labels that its answer may have."""

    type: Kind
    labels: tuple[str, ...]

    @property
    def numbered_levels(self) -> list[float]:
        """A score question's levels as numbers. Empty if any has a name, and for other questions."""
        try:
            return [float(label) for label in self.labels] if self.type == "score" else []
        except ValueError:
            return []

    def is_right(self, answer: str, gold: str) -> bool:
        """Whether an answer is the gold label or, against a mean rating, a level than which none is nearer."""
        if self.type != "score" or gold in self.labels:
            return answer == gold
        return abs(self.position(answer) - self.position(gold)) <= 0.5 + 1e-9

    def position(self, rating: str) -> float:
        """Where a rating lies among a score question's levels, counted from 0.

        A mean rating lies between levels. It is written on the levels' own scale where they are all numbers,
        and otherwise as its position.
        """
        if rating in self.labels:
            return self.labels.index(rating)
        if not (levels := self.numbered_levels):
            return float(rating)
        for position, (below, above) in enumerate(pairwise(levels)):
            if min(below, above) <= float(rating) <= max(below, above):
                return position + (float(rating) - below) / (above - below)
        raise ValueError(f"{rating} lies outside the scale from {self.labels[0]} to {self.labels[-1]}")


class Audit(Record):
    """How a task's rows became its cases: how many were matched, excluded and drawn."""

    rows: int
    matched: int
    eligible: int
    selected: int
    method: str
    excluded: dict[str, list[str]] = {}
    strata: dict[str, tuple[int, int]] = {}
    """Eligible and drawn, by stratum."""
    masked: dict[str, int] = {}
    """The secrets masked in the selected cases, by kind. Each counts once in every case that has it."""
    passed_over: list[str] = []
    """Files in a folder of runs from which no run could be read."""


class CaseRecord(Record):
    """A case as the manifest keeps it: its id, labels and groups, and a hash in place of its text.

    Like cases share their dicts, so a dict is replaced, and never changed in place.
    """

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
    votes: dict[str, dict[str, str]] = {}
    """Each person's own label, by question and column, where `gold` names several columns."""
    unread: float = 0
    """The `cut_share` that keeps a cascade from clearing the run. The first release routed without it."""
    audit_draw: float | None = None
    """Only in a period's published copy, which lacks the id and hash that the audit's sample was drawn from."""

    @property
    def cluster(self) -> str:
        """The unit of independent evidence: the family, or else the case alone."""
        return f"family {self.family}" if self.family else self.id

    @property
    def cut_share(self) -> float:
        """The share of an agent run that was cut from its packet, whichever release cut it."""
        omitted = self.packet and self.packet.get("omitted")
        return omitted / self.packet["characters"] if self.packet and omitted else self.unread

    @property
    def packet_id(self) -> str:
        """Names the case to a labeller. The prefix stops spreadsheets from reading a number."""
        return f"p-{self.hash[:16]}"


class Evaluation(Record):
    """One planned request: a case, put to a judge under one condition, variant and repeat."""

    id: str
    judge: str
    case: str
    stage: str
    request: str
    """The SHA-256 of the request."""
    bytes: int = 0
    """The size of the request."""
    condition: str = ""
    variant: str = ""
    repeat: int = 0
    window: int = 0
    """Which window of a long run it shows, from 1. This and the fields below are 0 where one request shows all."""
    windows: int = 0
    first_step: int = 0
    last_step: int = 0


class Manifest(Struct, omit_defaults=True, dict=True):
    """A study's whole plan: its frozen settings, sources, cases and evaluations."""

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
    earlier_looks: int | None = None
    """How many other trials had been scored on the evaluation cases, if any.

    The hash leaves it out, so that running another study does not undo a stage's approval.
    """
    builders: dict[str, str] | None = None
    """Fingerprints of the code that built each judge's requests, and the packets. The hash leaves them out."""

    @cached_property
    def case(self) -> dict[str, CaseRecord]:
        """The cases by id."""
        return {case.id: case for case in self.cases}

    def shapes_of(self, case_id: str) -> dict[str, Shape]:
        """The shape of each question that is asked about a case, with the case's own labels where it has them."""
        case = self.case[case_id]
        shapes = self.shapes[case.task]
        if not case.labels:
            return shapes
        return {
            name: Shape(shape.type, case.labels.get(name, shape.labels)) for name, shape in shapes.items()
        }


def evaluation_id(
    judge: str, case: str, condition: str = "", variant: str = "", repeat: int = 0, window: int = 0
) -> str:
    """Make an evaluation's id: the start of the case's id, made safe as a file name, and a hash."""
    whole = f"{_UNSAFE.sub('_', case[:40])}-{digest((judge, case, condition, variant, repeat))[:16]}"
    return f"{whole}-w{window}" if window else whole

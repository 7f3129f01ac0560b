"""Defect or clean: what each judge, check and cascade detects, and what it raises falsely."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from judgetrial.analysis.article import Detection
from judgetrial.analysis.measures import grouped, rate
from judgetrial.analysis.passes import Passes, Topic
from judgetrial.cascade.routing import Routed
from judgetrial.cascade.units import Said
from judgetrial.common.records import CaseRecord
from judgetrial.inputs.cases.labels import gold_decision

Source = Literal["judge", "check", "cascade", "replay"]


class Decided(NamedTuple):
    case: CaseRecord
    decision: str | None
    said: Said | None = None


def detection(
    passes: Passes, routes: Mapping[Source, Sequence[Routed]], ambiguous: set[str]
) -> Iterator[Detection]:
    for topic in passes.topics():
        task = passes.study.all_tasks.get(topic.task)
        if (
            not task
            or topic.shapes != passes.defect_shapes(topic.task)
            or topic.condition != passes.study.cascade_condition(task)
        ):
            continue
        cases = passes.cases[topic.task]
        sources: dict[tuple[Source, str], list[Decided]] = {}
        for judge in passes.judges(topic):
            units = passes.units(topic, judge, None)
            sources["judge", judge] = [Decided(u.case, u.first_decision, u.first) for u in units]
        for check in cases[0].checks:
            sources["check", check] = [
                Decided(c, "defect" if c.checks[check] == "fail" else "clean") for c in cases
            ]
        if len(cases[0].checks) > 1:
            sources["check", "(any)"] = [
                Decided(c, "defect" if "fail" in c.checks.values() else "clean") for c in cases
            ]
        for source, routed in routes.items():
            sources[source, source] = [
                Decided(r.unit.case, r.decision) for r in routed if r.unit.case.task == topic.task
            ]
        for names, decided in sources.items():
            for split, part in sorted(grouped(decided, lambda row: row.case.split).items()):
                yield _measure(names, topic, split, False, part)
                if len(certain := [row for row in part if row.case.id not in ambiguous]) < len(part):
                    yield _measure(names, topic, split, True, certain)


def _measure(
    names: tuple[Source, str], topic: Topic, split: str, without: bool, rows: list[Decided]
) -> Detection:
    decided = [row for row in rows if row.decision]
    by_gold = grouped(rows, lambda row: gold_decision(row.case.gold, list(topic.shapes), nouls=True))

    def share(part: list[Decided], decision: str) -> list[tuple[bool, str]]:
        return [(row.decision == decision, row.case.cluster) for row in part if row.decision]

    found = Detection(
        *(*names, topic.task, split, without),
        rate(share(by_gold.get("defect", []), "defect")),
        rate(share(by_gold.get("clean", []), "defect")),
        rate(share(by_gold.get("defect", []), "clean")),
        len(rows) - len(decided),
        sum(not row.decision for row in by_gold.get("defect", [])),
        rate(share(decided, "defect")),
    )
    flags = [
        (row.case.gold[name], row.said.response.answers[name].label)
        for row in decided
        for name in topic.shapes
        if row.said and name in row.case.gold
    ]
    if flags and len(topic.shapes) > 1:
        found.extra_flags, found.missed_flags = flags.count(("no", "yes")), flags.count(("yes", "no"))
    return found

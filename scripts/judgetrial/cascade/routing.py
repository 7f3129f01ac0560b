"""Each case's route and final decision under a policy."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from judgetrial.cascade.units import Unit
from judgetrial.policy import Policy, Route, Signal

STRONG_ROUTES = ("audit", "escalate")


@dataclass(slots=True)
class Routed:
    unit: Unit
    route: str | None
    """None while it cannot be told."""
    decision: str | None = None
    score: float | None = None

    @property
    def asks_strong(self) -> bool:
        return self.route in STRONG_ROUTES

    @property
    def settled(self) -> bool:
        return self.route is not None and not (self.asks_strong and self.unit.then is None)


def route_all(policy: Policy, units: Sequence[Unit], seed: int) -> list[Routed]:
    routes = (
        _pile_routes(policy, units, seed)
        if policy.kind == "pile"
        else [_route(policy, unit) for unit in units]
    )
    routed = [
        Routed(unit, *route) if route else Routed(unit, None)
        for unit, route in zip(units, routes, strict=True)
    ]
    for row in routed:
        if row.asks_strong:
            row.decision = row.unit.then_decision
    return routed


def _route(policy: Policy, unit: Unit) -> Route | None:
    if unit.first is None and not unit.check_failed:
        return None
    return policy.decide(
        unit.first.signal if unit.first else Signal(None, None, None), check_failed=unit.check_failed
    )


def _pile_routes(policy: Policy, units: Sequence[Unit], seed: int) -> list[Route | None]:
    """The audit is replayed from its seed and the answers so far, so a resumed run never redraws it."""
    from judgetrial.stats.pile import next_step

    assert policy.agreement and policy.confidence
    routes: list[Route | None] = [Route("check", "defect") if unit.check_failed else None for unit in units]
    pile = [(i, unit) for i, unit in enumerate(units) if not unit.check_failed]
    signals = [unit.first.signal for _, unit in pile if unit.first]
    if not pile or len(signals) < len(pile):
        return routes
    codes = {decision: code for code, decision in enumerate(sorted({s.decision or "" for s in signals}))}
    # A strong call that failed cannot confirm the cheap answer, so it counts against it.
    agrees = {
        position: unit.then_decision is not None and unit.then_decision == unit.first_decision
        for position, (_, unit) in enumerate(pile)
        if unit.then
    }
    confidences = [math.nan if s.confidence is None else s.confidence for s in signals]
    predicted = [codes[s.decision or ""] for s in signals]
    step = next_step(confidences, predicted, agrees, policy.agreement, 1 - policy.confidence, seed)
    audited, escalated = set(step.audited), set(step.escalated)
    for position, ((i, _), first) in enumerate(zip(pile, signals, strict=True)):
        if position in audited or position in escalated:
            routes[i] = Route("audit" if position in audited else "escalate", None, first.confidence)
        elif not step.ask:
            routes[i] = Route("accept", first.decision, first.confidence)
    return routes

"""Scores a study's responses, once, into the tables that everything else is computed from."""

from contextlib import suppress
from typing import Any

import pandas as pd

from judgetrial.common.errors import UserError
from judgetrial.common.frames import join_tables, to_frame
from judgetrial.evidence.responses import Response
from judgetrial.evidence.seal import checksums
from judgetrial.plan.builders import outdated_builders
from judgetrial.plan.stage_review import read_review
from judgetrial.policies.frozen import Policy
from judgetrial.scoring.amendments import changes_since_freezing
from judgetrial.scoring.cascade import (
    cascade_cases,
    no_routing,
    route_cases,
    routed_questions,
    routing_table,
)
from judgetrial.scoring.cases import cases_frame, checks_frame, groups_frame
from judgetrial.scoring.decisions import Decider, Decision
from judgetrial.scoring.drawn_policy import as_development, fitted_cases
from judgetrial.scoring.escalation import Escalator
from judgetrial.scoring.labels import read_labels
from judgetrial.scoring.outcomes import batches
from judgetrial.scoring.reading import readings
from judgetrial.scoring.results import Results
from judgetrial.scoring.scores import ScoreTables
from judgetrial.scoring.tables import ScoredTables, StudyFacts
from judgetrial.scoring.usage import UsageTables
from judgetrial.scoring.votes import votes_frame
from judgetrial.scoring.windows import DecidingWindow, deciding_windows
from judgetrial.study.schema import CASCADE, ESCALATE


def score_study(results: Results, policy: Policy | None) -> ScoredTables:
    """Score every response, and route the cascade's cases under the policy."""
    study, manifest = results.study, results.manifest
    choose_recorded_escalations(results, policy)
    labels, doubted = read_labels(results)
    cases = routed_cases = cases_frame(study, manifest, doubted)
    if study.draws_its_dev_cases and results.draw:
        # Every case is routed, but those that fitted the policy are no evidence of how well it does.
        manifest = as_development(manifest, fitted_cases(results.draw, policy))
        cases = cases_frame(study, manifest, doubted)
    scored, usage, decider = ScoreTables(), UsageTables(results.loaded), Decider(study, manifest)
    decided, windows = [], []
    for batch in batches(manifest, results.answered()):
        scored.add(batch)
        usage.add(batch)
        decided.append(batch.table(Decision, decider.rows))
        windows += [row for outcome in batch.outcomes for row in deciding_windows(outcome.response)]
    for batch in batches(manifest, results.not_escalated or []):
        decided.append(batch.table(Decision, decider.rows))
    scores, probabilities = scored.finish()
    evaluations, calls = usage.finish()
    decisions = join_tables(Decision, decided)
    routing = _routing(results, policy, routed_cases, decisions)
    return ScoredTables(
        facts=_facts(results, routing),
        scores=scores,
        routing=routing,
        probabilities=probabilities,
        decisions=decisions,
        evaluations=evaluations,
        calls=calls,
        cases=cases,
        groups=groups_frame(manifest),
        checks=checks_frame(manifest),
        labels=labels,
        votes=votes_frame(manifest),
        windows=to_frame(DecidingWindow, windows),
    )


def choose_recorded_escalations(results: Results, policy: Policy | None) -> None:
    """Keep only those answers of a recorded strong judge that the cascade calls for, as a calling job would.

    The others move to `results.not_escalated`. Doing it again changes nothing.
    """
    study, responses = results.study, results.responses
    is_recorded = any(not study.judges[judge].makes_calls for judge in study.stage_judges.get(ESCALATE, ()))
    if not is_recorded or results.not_escalated is not None:
        return
    planned = [evaluation for evaluation in results.manifest.evaluations if evaluation.stage == ESCALATE]
    escalator = Escalator(study, results.manifest, policy, responses)
    escalated = escalator.escalated((evaluation, responses[evaluation.id]) for evaluation in planned)
    wanted, status = set(escalated or ()), "pending" if escalated is None else "skipped"
    unused = [(each, responses[each.id]) for each in planned if each.case not in wanted]
    responses.put([each.id for each, _ in unused], Response("", "", status))
    results.not_escalated = [] if escalated is None else unused


def _routing(
    results: Results, policy: Policy | None, cases: pd.DataFrame, decisions: pd.DataFrame
) -> pd.DataFrame:
    """The cascade's routes: those that a shadow would have taken, and none for a study without a cascade."""
    study = results.study
    if not study.cascade:
        return no_routing()
    questions = routed_questions(study, results.manifest.shapes)
    variant = "" if study.cascade.shadow else CASCADE
    cascaded = cascade_cases(study, questions, cases, decisions, variant=variant)
    return routing_table(route_cases(policy, cascaded, study.seed))


def _facts(results: Results, routing: pd.DataFrame) -> StudyFacts:
    manifest, layout = results.manifest, results.loaded.layout
    cases = manifest.case
    asked = {(cases[evaluation.case].task, evaluation.stage): None for evaluation in manifest.evaluations}
    stages = {task: [s for s in results.study.stage_judges if (task, s) in asked] for task, _ in asked}
    sources = {source.sha256: source for source in (*manifest.sources, *results.sources.records.values())}
    return StudyFacts(
        name=layout.name,
        manifest=manifest.sha256,
        shapes=manifest.shapes,
        stages=stages,
        audit=manifest.audit,
        sources=list(sources.values()),
        restored=manifest.restored,
        checksums=checksums(layout),
        stage_reviews=_stage_reviews(results),
        later_labelled=results.later_labelled,
        earlier_looks=manifest.earlier_looks or 0,
        changes=list(changes_since_freezing(layout)),
        outdated=outdated_builders(results.study, manifest),
        draw=results.draw,
        reading=list(readings(results, routing)),
    )


def _stage_reviews(results: Results) -> dict[str, dict[str, Any]]:
    """The approval of each gated stage. A stage that is not approved yet has none, and is simply pending."""
    reviews = {}
    for stage, file in results.study.reviews("").items():
        with suppress(UserError):
            review, _ = read_review(results.loaded.layout, stage, file, results.manifest.sha256)
            reviews[stage] = review.model_dump()
    return reviews

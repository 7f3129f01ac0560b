"""Scores a study's responses, once, into the tables that everything else is computed from."""

from collections import defaultdict
from contextlib import suppress
from itertools import chain
from typing import Any

import pandas as pd

from judgetrial.common.errors import UserError
from judgetrial.common.frames import to_frame
from judgetrial.evidence.responses import Response
from judgetrial.evidence.seal import checksums
from judgetrial.plan.builders import outdated_builders
from judgetrial.plan.stage_review import read_review
from judgetrial.policies.frozen import Policy
from judgetrial.scoring.amendments import changes_since_freezing
from judgetrial.scoring.cascade import (
    cascade_cases,
    route_cases,
    routed_questions,
    routing_table,
    side_by_side,
)
from judgetrial.scoring.cases import cases_frame, checks_frame, groups_frame
from judgetrial.scoring.decisions import decisions_frame
from judgetrial.scoring.drawn_policy import as_development, fitted_cases
from judgetrial.scoring.escalation import Escalator
from judgetrial.scoring.labels import read_labels
from judgetrial.scoring.reading import readings
from judgetrial.scoring.results import Results
from judgetrial.scoring.scores import Answered, Probability, probability_rows, scores_frame
from judgetrial.scoring.tables import ScoredTables, StudyFacts
from judgetrial.scoring.usage import EvaluationRow, calls_frame, evaluation_rows
from judgetrial.scoring.votes import votes_frame
from judgetrial.scoring.windows import DecidingWindow, deciding_windows
from judgetrial.study.schema import CASCADE, ESCALATE


def score_study(results: Results, policy: Policy | None) -> ScoredTables:
    """Score every response, and route the cascade's cases under the policy."""
    study, manifest = results.study, results.manifest
    not_escalated = _choose_recorded_escalations(results, policy)
    labels, doubted = read_labels(results)
    cases = routed_cases = cases_frame(study, manifest, doubted)
    if study.draws_its_dev_cases and results.draw:
        # Every case is routed, but those that fitted the policy are no evidence of how well it does.
        manifest = as_development(manifest, fitted_cases(results.draw, policy))
        cases = cases_frame(study, manifest, doubted)
    decisions = decisions_frame(study, manifest, chain(results.answered(), not_escalated))
    routing = _routing(results, policy, routed_cases, decisions)
    return ScoredTables(
        facts=_facts(results, routing),
        scores=scores_frame(manifest, results.answered()),
        routing=routing,
        probabilities=to_frame(Probability, probability_rows(manifest, results.answered())),
        decisions=decisions,
        evaluations=to_frame(EvaluationRow, evaluation_rows(results)),
        calls=calls_frame(results),
        cases=cases,
        groups=groups_frame(manifest),
        checks=checks_frame(manifest),
        labels=labels,
        votes=votes_frame(manifest),
        windows=to_frame(DecidingWindow, deciding_windows(results.answered())),
    )


def _choose_recorded_escalations(results: Results, policy: Policy | None) -> Answered:
    """Keep only those answers of a recorded strong judge that the cascade calls for, as a calling job would.

    Returns the answers to the cases that were not escalated, which are known all the same.
    """
    study, responses = results.study, results.responses
    if not any(not study.judges[judge].makes_calls for judge in study.stage_judges.get(ESCALATE, ())):
        return []
    planned = [evaluation for evaluation in results.manifest.evaluations if evaluation.stage == ESCALATE]
    escalator = Escalator(study, results.manifest, policy, responses)
    escalated = escalator.escalated((evaluation, responses[evaluation.id]) for evaluation in planned)
    wanted, status = set(escalated or ()), "pending" if escalated is None else "skipped"
    unused = [(each, responses[each.id]) for each in planned if each.case not in wanted]
    for evaluation, _ in unused:
        responses[evaluation.id] = Response(evaluation.id, evaluation.request, status)
    return [] if escalated is None else unused


def _routing(
    results: Results, policy: Policy | None, cases: pd.DataFrame, decisions: pd.DataFrame
) -> pd.DataFrame:
    """The cascade's routes: those that a shadow would have taken, and none for a study without a cascade."""
    study = results.study
    if study.cascade:
        questions = routed_questions(study, results.manifest.shapes)
        variant = "" if study.cascade.shadow else CASCADE
        cascaded = cascade_cases(study, questions, cases, decisions, variant=variant)
    else:
        cascaded = side_by_side(cases.head(0), decisions.head(0), decisions.head(0))
    return routing_table(route_cases(policy, cascaded, study.seed))


def _facts(results: Results, routing: pd.DataFrame) -> StudyFacts:
    manifest, layout = results.manifest, results.loaded.layout
    stages = defaultdict(set)
    for evaluation in manifest.evaluations:
        stages[manifest.case[evaluation.case].task].add(evaluation.stage)
    sources = {source.sha256: source for source in (*manifest.sources, *results.sources.records.values())}
    return StudyFacts(
        name=layout.name,
        manifest=manifest.sha256,
        shapes=manifest.shapes,
        stages={task: [s for s in results.study.stage_judges if s in own] for task, own in stages.items()},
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

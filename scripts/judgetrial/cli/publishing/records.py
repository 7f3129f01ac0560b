"""The plan, answers, labels and policy of a copy, built field by field from the original's."""

from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec
import pandas as pd
from msgspec import Struct

from judgetrial.cli.publishing.names import Names, model_names
from judgetrial.cli.publishing.settings import WITHHELD
from judgetrial.common.answers import Answer
from judgetrial.common.draws import Draw
from judgetrial.common.frames import plain_rows
from judgetrial.common.records import (
    REPEATED,
    Audit,
    CaseRecord,
    Evaluation,
    Shape,
    SourceRecord,
    evaluation_id,
)
from judgetrial.evidence.responses import Response
from judgetrial.inputs.cases.sampling import shuffled
from judgetrial.policies.frozen import Policy
from judgetrial.scoring.amendments import Change
from judgetrial.scoring.audit import audit_draw
from judgetrial.scoring.copies import COPY_FORMAT, Copy, CopyRecord
from judgetrial.scoring.labels import LabelRow
from judgetrial.scoring.results import Results
from judgetrial.scoring.tables import ScoredTables, StudyFacts
from judgetrial.study.schema import Study

S = TypeVar("S", bound=Struct)
NUMBER = (int, float)


def _allowed(record: S, *kept: str, **replaced: Any) -> S:
    """Copy a record's numbers and flags, and the fields named in `kept`. Any other is replaced or left out."""
    fields = msgspec.structs.asdict(record).items()
    plain = {name: value for name, value in fields if name in kept or isinstance(value, NUMBER)}
    return type(record)(**plain | replaced)


class Copier:
    """Makes the copy of one scored study."""

    def __init__(self, results: Results, policy: Policy | None, names: Names) -> None:
        self.results, self.policy, self.names = results, policy, names
        reported = [response.model for response in results.responses.values() if response.model]
        self.models = model_names(results.study, [*reported, *(policy.reported_models if policy else ())])
        # The hash of a short text gives it away to anyone who can guess, and so does its rank among the hashes.
        hashes = dict.fromkeys(case.hash for case in results.manifest.cases)
        self.states = {state: f"state-{number}" for number, state in enumerate(hashes, 1)}
        self.audit_draws = _audit_draws(results.study, results.manifest.cases)

    def copy(self, tables: ScoredTables, design: dict[str, Any]) -> Copy:
        """Build the copy. `design` is that of the copy's own study file."""
        original, facts = self.results.manifest, self._facts(tables.facts)
        evaluations = [self._evaluation(each) for each in original.evaluations]
        manifest = _allowed(
            original,
            design=design,
            sources=_sources(original.sources),
            audit=facts.audit,
            shapes=facts.shapes,
            cases=[self._case(case) for case in original.cases],
            evaluations=evaluations,
        )
        record = CopyRecord(
            format=COPY_FORMAT,
            original=facts,
            labels=[self._label_row(LabelRow(*row)) for row in plain_rows(tables.labels)],
            doubted=[self.names.cases[case] for case in tables.cases["case"][tables.cases["doubted"]]],
            units=_units(tables.cases["family"], self.results.study.seed),
        )
        responses = (
            self._response(self.results.responses[old.id], new)
            for old, new in zip(original.evaluations, evaluations, strict=True)
        )
        return Copy(record, manifest, responses, self._policy(self.policy) if self.policy else None)

    def _label(self, label: str | None) -> str | None:
        return label and self.names.labels[label]

    def _labels(self, labels: Mapping[str, str]) -> dict[str, str]:
        return {key: self.names.labels[label] for key, label in labels.items()}

    def _options(self, labels: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(self.names.labels[label] for label in labels)

    def _shapes(self, shapes: Mapping[str, Shape]) -> dict[str, Shape]:
        return {name: Shape(shape.type, self._options(shape.labels)) for name, shape in shapes.items()}

    def _case(self, case: CaseRecord) -> CaseRecord:
        return _allowed(
            case,
            "task",
            "split",
            "checks",
            id=self.names.cases[case.id],
            hash=self.states[case.hash],
            gold=self._labels(case.gold),
            overruled=self._labels(case.overruled),
            family=self.names.families[case.family],
            groups={column: self.names.groups[column][value] for column, value in case.groups.items()},
            labels={question: self._options(labels) for question, labels in case.labels.items()},
            votes={question: self._labels(votes) for question, votes in case.votes.items()},
            audit_draw=self.audit_draws.get(case.id),
        )

    def _evaluation(self, old: Evaluation) -> Evaluation:
        case = self.names.cases[old.case]
        new_id = evaluation_id(old.judge, case, old.condition, old.variant, old.repeat, old.window)
        return _allowed(old, "judge", "stage", "condition", "variant", id=new_id, case=case, request=WITHHELD)

    def _response(self, response: Response, evaluation: Evaluation) -> Response:
        return _allowed(
            response,
            "status",
            id=evaluation.id,
            request=evaluation.request,
            answers={question: self._answer(answer) for question, answer in response.answers.items()},
            model=response.model and self.models[response.model],
            calls=[_allowed(call, "status", "usage", "reused_from") for call in response.calls],
        )

    def _answer(self, answer: Answer) -> Answer:
        chances = answer.probabilities and {self.names.labels[k]: p for k, p in answer.probabilities.items()}
        return _allowed(answer, "status", label=self._label(answer.label), probabilities=chances)

    def _label_row(self, row: LabelRow) -> LabelRow:
        labels = {field: self._label(getattr(row, field)) for field in ("gold", "first", "second")}
        return _allowed(row, "task", "question", case=self.names.cases[row.case], **labels)

    def _policy(self, policy: Policy) -> Policy:
        has_own_prompt = policy.template and "prompt" in policy.template.judge
        return _allowed(
            policy,
            "kind",
            "provider",
            "model",
            "manifest",
            "bounds",
            "scale",
            "withheld",
            "extract",
            template=None if has_own_prompt else policy.template,
            questions=self._shapes(policy.questions),
            trusted=policy.trusted and [self._label(label) for label in policy.trusted],
            reported_models=[self.models[model] for model in policy.reported_models],
        ).hashed()

    def _change(self, change: Change) -> Change:
        """A logged change without its reason. Of old and new values, only labels are kept, and no host."""
        if change.kind != "label":
            before, after = (value and WITHHELD for value in (change.before, change.after))
            subject = change.subject
        else:
            before, after = self._label(change.before), self._label(change.after)
            subject = self.names.cases[change.subject]
        return _allowed(
            change, "kind", "date", "part", reason=WITHHELD, subject=subject, before=before, after=after
        )

    def _draw(self, draw: Draw) -> Draw:
        def renamed(ids: list[str]) -> list[str]:
            return [self.names.cases[case] for case in ids]

        return _allowed(
            draw,
            "goal",
            "task",
            "question",
            "condition",
            "judges",
            "mean_scores",
            "rounds",
            strata=[renamed(ids) for ids in draw.strata],
            sheet=renamed(draw.sheet),
            added=renamed(draw.added),
            labelled={question: renamed(ids) for question, ids in draw.labelled.items()},
            skipped={question: renamed(ids) for question, ids in draw.skipped.items()},
        )

    def _facts(self, facts: StudyFacts) -> StudyFacts:
        return _allowed(
            facts,
            "name",
            "reading",
            "manifest",
            "stages",
            "checksums",
            "later_labelled",
            "outdated",
            changes=[self._change(change) for change in facts.changes],
            shapes={task: self._shapes(shapes) for task, shapes in facts.shapes.items()},
            audit={task: _audit(audit) for task, audit in facts.audit.items()},
            sources=_sources(facts.sources),
            restored=None,
            draw=facts.draw and self._draw(facts.draw),
            stage_reviews={stage: _review(review) for stage, review in facts.stage_reviews.items()},
        )


def _sources(sources: list[SourceRecord]) -> list[SourceRecord]:
    return [SourceRecord(f"source-{number}", source.sha256) for number, source in enumerate(sources, 1)]


def _audit_draws(study: Study, cases: list[CaseRecord]) -> dict[str, float]:
    """Give a period's cases new draws, with the same sample in the same order. The old ones are hashes of text."""
    if not study.follows:
        return {}
    sample = sorted((draw, case.id) for case in cases if (draw := audit_draw(study, case)) is not None)
    sampled = {case: study.audit * place / len(sample) for place, (_, case) in enumerate(sample)}
    return {case.id: sampled.get(case.id, 1.0) for case in cases}


def _audit(audit: Audit) -> Audit:
    """How many rows were excluded and drawn, without the user's reasons, the ids or the strata's names."""
    excluded = {
        reason if reason == REPEATED else f"reason-{n}": [WITHHELD] * len(ids)
        for n, (reason, ids) in enumerate(audit.excluded.items(), 1)
    }
    strata = {f"stratum-{n}": counts for n, counts in enumerate(audit.strata.values(), 1)}
    passed_over = [WITHHELD] * len(audit.passed_over)
    return _allowed(audit, "method", "masked", excluded=excluded, strata=strata, passed_over=passed_over)


def _review(review: dict[str, Any]) -> dict[str, Any]:
    """That a stage was approved, without anything that its reviewer wrote."""
    kept = ("manifest_hash", "all_selected_text_complete")
    return {key: value if key in kept else WITHHELD for key, value in review.items()}


def _units(families: pd.Series, seed: int) -> list[str]:
    """Rename each case's unit of evidence so that a seeded draw of units picks the same cases as before."""
    old = shuffled(families.unique().tolist(), seed)
    new = shuffled((f"unit-{number}" for number in range(len(old))), seed)
    renamed = dict(zip(old, new, strict=True))
    return [renamed[family] for family in families]

"""Each evaluation's answers as decisions: what cascades route on, and what verdicts compare."""

from collections.abc import Iterator, Mapping

import pandas as pd

from judgetrial.common.answers import OPEN
from judgetrial.common.frames import join_tables
from judgetrial.common.records import DECISION, Manifest, Record, Shape
from judgetrial.inputs.cases.labels import gold_decision
from judgetrial.policies.signal import signal
from judgetrial.scoring.outcomes import Outcome, batches
from judgetrial.scoring.windows import Answered, JoinedResponse, join_windows
from judgetrial.study.schema import Study

Questions = dict[str, Shape]


class Decision(Record, kw_only=True):
    """What one evaluation decided about one topic."""

    judge: str = ""
    case: str = ""
    task: str = ""
    topic: str
    condition: str = ""
    variant: str = ""
    repeat: int
    stage: str = ""
    gold: str | None
    settled: bool
    """Whether the evaluation has its answer, or has finally failed."""
    answered: bool
    decision: str | None
    score: float | None
    confidence: float | None
    vendor_confidence: float | None
    """Only where the answer has no probabilities."""
    cost_usd: float | None
    latency_ms: float | None
    rescued: bool
    """Whether routes were taken without this decision: its reply was read only later, or was set aside."""
    partial: bool = False
    """Whether it speaks for only a part of a run, which was cut or whose windows chose differently."""


def defect_questions(study: Study, task: str, questions: Questions) -> Questions:
    """Those of a task's questions that together say whether a case has a defect."""
    names = study.defect_questions(study.all_tasks[task]) if task in study.all_tasks else []
    return {name: questions[name] for name in names}


def topic_name(questions: Mapping[str, Shape]) -> str:
    """A topic of one question has that question's name."""
    return DECISION if len(questions) > 1 else next(iter(questions))


def topics_of(study: Study, task: str, questions: Questions) -> dict[str, Questions]:
    """The things to decide about a task's cases: the defect questions as one topic, then each other question."""
    defects = defect_questions(study, task, questions)
    topics = {topic_name(defects): defects} if defects else {}
    return topics | {name: {name: shape} for name, shape in questions.items() if name not in defects}


def gold_of_topic(gold: Mapping[str, str], questions: Questions, *, is_defects: bool) -> str | None:
    """The right decision about a topic, from a case's gold labels."""
    yes_no = next(iter(questions.values())).type == "noul"
    return gold_decision(gold, list(questions), nouls=yes_no, overall=is_defects)


def decisions_frame(study: Study, manifest: Manifest, answered: Answered) -> pd.DataFrame:
    """A row for each of these evaluations and each topic of its task."""
    rows_of = Decider(study, manifest).rows
    joined = join_windows(manifest, answered)
    return join_tables(Decision, [batch.table(Decision, rows_of) for batch in batches(manifest, joined)])


class Decider:
    """Reads responses as decisions about the topics of a study's tasks."""

    def __init__(self, study: Study, manifest: Manifest) -> None:
        self._study = study
        self._topics = {task: topics_of(study, task, shapes) for task, shapes in manifest.shapes.items()}
        self._defects = {
            task: defect_questions(study, task, shapes) for task, shapes in manifest.shapes.items()
        }

    def rows(self, outcome: Outcome) -> Iterator[Decision]:
        """Yield the decision about each topic of the outcome's task."""
        study, response = self._study, outcome.response
        was_cut = outcome.was_cut and not study.judges[outcome.judge].bound
        differing = response.differing if isinstance(response, JoinedResponse) else []
        # A route that was taken without an answer stays, whatever is decided or answered later.
        passed_over = response.set_aside and study.decides_routes(outcome.judge, outcome.stage)
        for topic, questions in self._topics[outcome.task].items():
            decision, score, confidence = signal(response.answers, questions)
            answer = response.answers.get(next(iter(questions)))
            read_later = response.rescued and any(
                given.rescued for name, given in response.answers.items() if name in questions
            )
            is_defects = questions == self._defects[outcome.task]
            yield Decision(
                topic=topic,
                repeat=outcome.repeat,
                gold=gold_of_topic(outcome.gold, questions, is_defects=is_defects),
                settled=response.status not in OPEN or passed_over,
                answered=response.status == "ok",
                decision=decision,
                score=score,
                confidence=confidence,
                vendor_confidence=answer.confidence if answer and not answer.probabilities else None,
                cost_usd=response.cost_usd,
                latency_ms=response.ms,
                rescued=passed_over or read_later,
                partial=was_cut or not questions.keys().isdisjoint(differing),
            )

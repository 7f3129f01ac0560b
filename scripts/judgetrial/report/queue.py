"""Writes the review queue: a list and a CSV file without the cases' text, and the page on which they are reviewed."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from judgetrial.analysis.queue import QueuedCase, review_queue
from judgetrial.analysis.scored_study import ScoredStudy
from judgetrial.common.files import write_whole
from judgetrial.common.hashing import digest
from judgetrial.common.sheets import write_csv
from judgetrial.common.windows import split_into_windows
from judgetrial.inputs.cases.filled_sheet import ID, FilledSheet
from judgetrial.inputs.cases.reviewed import read_reviewed, reviewer_column
from judgetrial.plan.manifest import CaseText, read_texts
from judgetrial.plan.review_packets import visible_parts
from judgetrial.policies.frozen import Policy
from judgetrial.report.labelling.page import CaseToLabel, write_labelling_page
from judgetrial.report.render import Renderer
from judgetrial.report.tables import MAX_ROWS, Row, make_table
from judgetrial.report.words import Words, decimal
from judgetrial.scoring.cascade import routed_questions
from judgetrial.scoring.tables import ScoredTables
from judgetrial.study.load import LoadedStudy
from judgetrial.study.schema import Study

# The review page holds the cases' text, so it takes only this many beyond those already reviewed.
UNREVIEWED_ON_PAGE = 200
CSV_COLUMNS = (
    "rank",
    "case",
    "route",
    "decision",
    "score",
    "question",
    "window",
    "first_step",
    "last_step",
    "judge",
    "answer",
    "failed_checks",
    "reviewer",
    "note",
)


@dataclass(frozen=True)
class Queue:
    """A study's queued cases in order, with what reviewers have said of them so far."""

    loaded: LoadedStudy
    questions: list[str]
    cases: Sequence[QueuedCase]
    reviewed: FilledSheet

    @property
    def title(self) -> str:
        """The study's title, or else its name."""
        return self.loaded.study.title or self.loaded.layout.name

    def questions_for(self, queued: QueuedCase) -> list[str]:
        """Return what a reviewer is asked about a case: the question that raised it or, if none did, all."""
        return [queued.question] if queued.question else self.questions

    def reviewer_answer(self, queued: QueuedCase) -> str | None:
        """Return a reviewer's answer about a case. Of several questions, any yes counts, and a no needs all."""
        labels = self.reviewed.labels.get(queued.case)
        if not labels:
            return None
        answers = [labels.get(name) for name in self.questions_for(queued)]
        if "yes" in answers:
            return "yes"
        return answers[0] if all(answers) else None


def load_queue(loaded: LoadedStudy, tables: ScoredTables, policy: Policy | None) -> Queue:
    """Order a study's cases for review, and read the labels that reviewers have saved."""
    cases = review_queue(ScoredStudy(loaded.study, tables), policy)
    questions = routed_questions(loaded.study, tables.facts.shapes)
    reviewed = read_reviewed(loaded.layout, [queued.case for queued in cases], questions)
    return Queue(loaded, list(questions), cases, reviewed)


def write_queue_csv(path: Path, queue: Queue) -> None:
    """Write every queued case as a row, most suspect first."""
    rows = (
        [
            rank,
            queued.case,
            queued.route,
            queued.decision,
            queued.score,
            queued.question,
            queued.window and queued.window.number,
            queued.window and queued.window.first_step,
            queued.window and queued.window.last_step,
            queued.judge,
            queued.answer,
            "; ".join(queued.failed_checks),
            queue.reviewer_answer(queued),
            queue.reviewed.notes.get(queued.case),
        ]
        for rank, queued in enumerate(queue.cases, start=1)
    )
    write_csv(path, CSV_COLUMNS, rows, for_people=True)


def write_queue_page(path: Path, queue: Queue) -> None:
    """Write the page that lists the top of the queue, and counts what reviewers confirmed."""
    language = queue.loaded.study.language
    say = Words(language)
    rows: list[Row] = [
        {
            "rank": f"{rank:,}",
            "case": queued.case,
            "queue_route": say.term(queued.route or ""),
            "queue_decision": say.term(queued.decision) if queued.decision else say("queue.undecided"),
            "failed_checks": ", ".join(queued.failed_checks),
            "question": queued.question or "",
            "queue_answer": f"{queued.judge}: {say.term(queued.answer)}" if queued.answer else "",
            "reviewer": say.term(queue.reviewer_answer(queued) or ""),
            "window": say("queue.window_short", window=queued.window) if queued.window else "",
            "cheap_score": decimal(queued.score),
        }
        for rank, queued in enumerate(queue.cases[:MAX_ROWS], start=1)
    ]
    reviewed = [queued for queued in queue.cases if queue.reviewer_answer(queued)]
    answered = [queued for queued in reviewed if queued.answer]
    confirmed = sum(queue.reviewer_answer(queued) == queued.answer for queued in answered)
    page = Renderer("html", language, figures={}).render(
        "queue",
        title=queue.title,
        table=make_table(say, rows, text_columns=9),
        cases=len(queue.cases),
        reviewed=len(reviewed),
        confirmed=confirmed,
        overruled=len(answered) - confirmed,
    )
    write_whole(path, f"{page}\n".encode())


def write_review_page(path: Path, queue: Queue) -> None:
    """Write the labelling page for the top of the queue, with each case's text and the question that raised it."""
    study, layout, reviewed = queue.loaded.study, queue.loaded.layout, queue.reviewed
    say = Words(study.language)
    # Earlier work stays on the page, because the file that it saves replaces the one before.
    kept = {*reviewed.labels, *reviewed.notes}
    unreviewed = [queued.case for queued in queue.cases if queued.case not in kept]
    wanted = kept.union(unreviewed[:UNREVIEWED_ON_PAGE])
    texts = {text.id: text for text in read_texts(layout.texts) if text.id in wanted}
    cases = []
    for rank, queued in enumerate(queue.cases, start=1):
        if queued.case not in wanted:
            continue
        text, labels = texts.get(queued.case), reviewed.labels.get(queued.case, {})
        questions = study.all_tasks[queued.task].questions
        own_options = text.options if text else {}
        cases.append(
            CaseToLabel(
                id=queued.case,
                state=_shown_state(study, queued, text) if text else {},
                questions={
                    reviewer_column(name): questions[name] for name in [*queue.questions_for(queued), *labels]
                },
                options={
                    reviewer_column(name): next(iter(by_language.values()))
                    for name, by_language in own_options.items()
                },
                labels={reviewer_column(name): label for name, label in labels.items()},
                note=reviewed.notes.get(queued.case, ""),
                context=_reason(say, rank, queued),
            )
        )
    file = layout.reviewed.name
    write_labelling_page(
        path,
        [ID, *map(reviewer_column, queue.questions)],
        cases,
        title=say("queue.page_title", title=queue.title),
        language=study.language,
        progress_key=digest([layout.name, "queue"])[:16],
        file_name=file,
        next_steps=[say(f"queue.{step}", file=file) for step in ("step_save", "step_move", "step_run")],
    )


def _shown_state(study: Study, queued: QueuedCase, text: CaseText) -> dict[str, Any]:
    """Return what a reviewer reads of a case: its state, with a long run narrowed to the window that raised it."""
    parts = visible_parts(text)
    if not (queued.window and queued.judge):
        return parts
    settings, raised = study.all_tasks[queued.task].cases, queued.window
    bound = study.judges[queued.judge].bound or settings.bound
    for field in parts.keys() & settings.packet_fields:
        windows = split_into_windows(parts[field], bound)
        # A run that was cut, or that another version split otherwise, is shown as it is.
        if len(windows) == raised.of:
            window = windows[raised.number - 1]
            if (window.first_step, window.last_step) == (raised.first_step, raised.last_step):
                parts[field] = window.text
    return parts


def _reason(say: Words, rank: int, queued: QueuedCase) -> str:
    """Tell a reviewer why a case stands where it does in the queue."""
    parts = [say("queue.place", rank=rank, case=queued.case)]
    if queued.failed_checks:
        parts.append(say("queue.failed", checks=", ".join(queued.failed_checks)))
    if queued.answer:
        answer = say.term(queued.answer)
        parts.append(say("queue.answered", judge=queued.judge, answer=answer, question=queued.question))
    if queued.window:
        parts.append(say("queue.window", window=queued.window))
    return " ".join(parts)

"""The scored tables, and their files. Everything that is reported is computed from these alone."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd
import pyarrow as pa

from judgetrial.common.draws import Draw
from judgetrial.common.files import write_json
from judgetrial.common.frame_files import read_parquet, write_parquet, write_table
from judgetrial.common.reading import Reading
from judgetrial.common.records import Audit, Record, Shape, SourceRecord
from judgetrial.scoring.amendments import Change

FOR_USERS = ("scores", "usage", "routing")
USAGE_COLUMNS = [
    "evaluation",
    "judge",
    "case",
    "stage",
    "status",
    "calls",
    "model",
    "latency_ms",
    "input_tokens",
    "output_tokens",
    "cost_usd",
]


class StudyFacts(Record):
    """What the article needs to know of the manifest and the evidence, beside the tables."""

    name: str
    manifest: str
    """The manifest's hash."""
    shapes: dict[str, dict[str, Shape]]
    """By task and question."""
    stages: dict[str, list[str]]
    """The stages that each task has evaluations in."""
    audit: dict[str, Audit]
    sources: list[SourceRecord]
    restored: dict[str, Any] | None
    checksums: dict[str, str]
    stage_reviews: dict[str, dict[str, Any]]
    later_labelled: list[int]
    """How many cases each of the study's `later_labels` labelled."""
    earlier_looks: int = 0
    """How many other trials had been scored on this study's evaluation cases when it was planned."""
    changes: list[Change] = []
    """What was changed after the study froze."""
    outdated: list[str] = []
    """The judges whose requests today's code words otherwise, and `(packets)` if it cuts those otherwise."""
    draw: Draw | None = None
    reading: list[Reading] = []


@dataclass
class ScoredTables:
    """One study, scored. The module of each row type says what its columns mean."""

    facts: StudyFacts
    scores: pd.DataFrame
    """A row for each evaluation and question: `scores.Score`."""
    routing: pd.DataFrame
    """A row for each case that the cascade routes."""
    probabilities: pd.DataFrame
    """A row for each label of each answer that has probabilities: `scores.Probability`."""
    decisions: pd.DataFrame
    """A row for each evaluation and topic: `decisions.Decision`.

    Alone among the tables, it has a recorded strong judge's answers to the cases that were not escalated.
    """
    evaluations: pd.DataFrame
    """A row for each evaluation: `usage.EvaluationRow`."""
    calls: pd.DataFrame
    """A row for each attempt: `usage.CallRow`."""
    cases: pd.DataFrame
    """A row for each case: `cases.CaseRow`."""
    groups: pd.DataFrame
    """A row for each case and grouping column: `cases.Attribute`."""
    checks: pd.DataFrame
    """A row for each case and deterministic check: `cases.Attribute`."""
    labels: pd.DataFrame
    """A row for each case and question that anyone labelled: `labels.LabelRow`."""
    votes: pd.DataFrame
    """A row for each label that one of several people gave: `votes.Vote`."""
    windows: pd.DataFrame
    """A row for each answer about a run that was read in windows: `windows.DecidingWindow`."""

    @property
    def draw(self) -> Draw | None:
        """The cases drawn for labelling. None without `labelling`, and while the draw waits for answers."""
        return self.facts.draw

    @property
    def usage(self) -> pd.DataFrame:
        """Each evaluation's calls, model, latency, tokens and cost."""
        return self.evaluations[USAGE_COLUMNS]


def write_tables(tables: ScoredTables, folder: Path) -> None:
    """Write the scores, usage and routing into a study's results, and the other tables under `tables/`."""
    write_json(folder / "tables" / "facts.json", tables.facts)
    # Arrow writes without Python's lock, so a second thread halves the wait.
    with ThreadPoolExecutor(2) as pool:
        writes = [pool.submit(write_table, getattr(tables, name), folder, name) for name in FOR_USERS]
        for name, path in _frame_files(folder).items():
            if name not in FOR_USERS:
                writes.append(pool.submit(write_parquet, getattr(tables, name), path))
    for write in writes:
        write.result()


def read_tables(folder: Path) -> ScoredTables:
    """Read what `write_tables` wrote."""
    facts = msgspec.json.decode((folder / "tables" / "facts.json").read_bytes(), type=StudyFacts)
    known: dict[str, pa.ChunkedArray] = {}
    frames = {name: read_parquet(path, known) for name, path in _frame_files(folder).items()}
    return ScoredTables(facts, **frames)


def _frame_files(folder: Path) -> dict[str, Path]:
    names = [field.name for field in fields(ScoredTables) if field.type is pd.DataFrame]
    return {name: (folder if name in FOR_USERS else folder / "tables") / f"{name}.parquet" for name in names}

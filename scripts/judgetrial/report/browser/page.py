"""Writes `cases.html`, the case browser. It streams, so that no text, request or reply stays in memory.

Whatever has an order goes in as pairs or as text, since JavaScript would sort keys such as "2" and "1".
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec

from judgetrial.common.hashing import encode
from judgetrial.common.records import DEFECT, Record
from judgetrial.policies.frozen import Policy
from judgetrial.report.assets import page_markup, page_script, page_words
from judgetrial.report.browser.cases import CaseWriter
from judgetrial.report.browser.chunks import ChunkStore
from judgetrial.report.browser.index import case_index
from judgetrial.report.browser.routes import cascade_facts, case_routes
from judgetrial.report.fonts import hangul_style
from judgetrial.scoring.results import Results
from judgetrial.scoring.score import choose_recorded_escalations
from judgetrial.scoring.tables import ScoredTables
from judgetrial.settings.questions import Text

SCRIPTS = ("chunks.js", "texts.js", "address.js", "filters.js", "route.js", "case.js", "row.js", "main.js")
_EMPTY_STATE = msgspec.Raw(b"{}")


class _Text(Record):
    """A line of case-text.jsonl, read only far enough to tell whether it holds any text."""

    id: str
    states: dict[str, msgspec.Raw]
    options: msgspec.Raw = msgspec.Raw()


class _Reply(Record):
    """A line of a response file, read only for its raw reply."""

    id: str
    outcome: msgspec.Raw


def write_browser(
    path: Path,
    results: Results,
    tables: ScoredTables,
    response_files: Iterable[Path | str],
    policy: Policy | None,
) -> None:
    """Write `cases.html`: every case with its text, each judge's answer, and the raw requests and replies."""
    study, layout = results.study, results.loaded.layout
    choose_recorded_escalations(results, policy)
    words = page_words("browser", study.language)
    head = page_markup("browser", study=study, title=study.title or layout.name, words=words)
    recorded = [name for name, judge in study.judges.items() if not judge.makes_calls]
    with path.open("wb") as page:
        page.write(head.encode())
        stores = [ChunkStore(page, name) for name in ("texts", "replies", "requests", "cases", "index")]
        texts, replies, requests, cases, start = stores
        text_of = _store_texts(texts, results)
        routes = case_routes(study, tables)
        case_writer = CaseWriter(results, cases, requests, _store_replies(replies, response_files))
        case_writer.write(routes, policy)
        about = {
            "words": words,
            "tasks": _tasks(results),
            "textOf": text_of,
            "cascade": cascade_facts(study, tables, policy),
            "defect": DEFECT,
            "recorded": recorded,
            "lackingRequests": case_writer.lacking_requests,
        }
        start.add(encode(case_index(study, results.manifest, tables, routes) | about))
        for store in stores:
            store.flush()
        letters = "".join(letter for store in stores for letter in store.letters)
        page.write(hangul_style(head + letters).encode())
        script = page_script("browser", SCRIPTS)
        page.write(f'<script type="module">\n{script}</script>\n'.encode())


def _store_texts(store: ChunkStore, results: Results) -> list[int | None]:
    """Write each case's text into the page. Returns its number in the store, or None where it has no text."""
    decode, numbers = msgspec.json.Decoder(_Text).decode, {}
    with results.loaded.layout.texts.open("rb") as lines:
        for line in lines:
            text = decode(line)
            if text.options or any(state != _EMPTY_STATE for state in text.states.values()):
                numbers[text.id] = store.add(line)
    return [numbers.get(case.id) for case in results.manifest.cases]


def _store_replies(store: ChunkStore, response_files: Iterable[Path | str]) -> dict[str, int]:
    """Write each raw reply into the page. Returns its number in the store, by evaluation."""
    decode, numbers = msgspec.json.Decoder(_Reply).decode, {}
    for path in response_files:
        with Path(path).open("rb") as lines:
            for reply in map(decode, lines):
                if (outcome := bytes(reply.outcome)) != b"null":
                    numbers[reply.id] = store.add(outcome)
    return numbers


def _tasks(results: Results) -> dict[str, Any]:
    """Return each task's questions and notes. A restored study may have questions that its file does not word."""
    tasks = {}
    for name, shapes in results.manifest.shapes.items():
        task, questions = results.study.all_tasks.get(name), []
        for key, shape in shapes.items():
            question = task.questions.get(key) if task else None
            options = question.fixed_options if question else {}
            questions.append(
                {
                    "name": key,
                    "labels": shape.labels,
                    "instructions": _wordings(question.instructions if question else None),
                    "options": {label: _wordings(about) for label, about in options.items()},
                }
            )
        notes = task.model_dump(include={"title", "caveat", "authored"}) if task else {}
        tasks[name] = {"questions": questions, **notes}
    return tasks


def _wordings(text: Text | None) -> list[tuple[str, str]]:
    """Return a text in each language that it has, as pairs of language and wording."""
    if isinstance(text, dict):
        return list(text.items())
    return [("", text)] if text else []

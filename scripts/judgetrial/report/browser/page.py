"""Writes `cases.html`, the case browser. It streams, so that no text, request or reply stays in memory.

Whatever has an order goes in as pairs, and values as text: JavaScript would sort keys such as "2" and "1",
and round a long number.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import msgspec

from judgetrial.common.hashing import encode
from judgetrial.common.records import DEFECT, CaseRecord, Evaluation, Record
from judgetrial.evidence.responses import Response
from judgetrial.plan.manifest import read_texts
from judgetrial.policies.frozen import Policy
from judgetrial.report.browser.chunks import ChunkStore
from judgetrial.report.browser.index import Index
from judgetrial.report.browser.routes import CaseRoute, cascade_facts, case_routes, reason
from judgetrial.report.fonts import hangul_style
from judgetrial.scoring.results import Results
from judgetrial.scoring.tables import ScoredTables
from judgetrial.scoring.windows import JoinedResponse, join_windows
from judgetrial.settings.questions import Text

SCRIPTS = ("chunks.js", "dom.js", "address.js", "filters.js", "route.js", "case.js", "row.js", "main.js")


class _Reply(Record):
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
    words = msgspec.json.decode(_asset(f"words.{study.language}.json"))
    head = jinja2.Template(_asset("page.html"), autoescape=True, trim_blocks=True).render(
        study=study, title=study.title or layout.name, words=words, style=_asset("page.css")
    )
    recorded = [name for name, judge in study.judges.items() if not judge.makes_calls]
    with path.open("wb") as page:
        page.write(head.encode())
        stores = [ChunkStore(page, name) for name in ("texts", "replies", "requests", "cases", "index")]
        texts, replies, requests, cases, start = stores
        text_of = _store_texts(texts, results)
        index = Index(results, tables, case_routes(study, tables))
        _store_cases(
            cases,
            requests,
            results,
            index,
            _store_replies(replies, response_files),
            policy,
        )
        about = {
            "words": words,
            "tasks": _tasks(results),
            "textOf": text_of,
            "cascade": cascade_facts(study, tables, policy),
            "defect": DEFECT,
            "recorded": recorded,
            "lackingRequests": sum(each.judge not in recorded for each, _ in results.asked())
            - requests.count,
        }
        start.add(encode(index.data() | about))
        for store in stores:
            store.flush()
        letters = "".join(letter for store in stores for letter in store.letters)
        page.write(hangul_style(head + letters).encode())
        page.write(f'<script type="module">\n{"".join(map(_asset, SCRIPTS))}</script>\n'.encode())


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def _store_texts(store: ChunkStore, results: Results) -> list[int | None]:
    """Write each case's text into the page. Returns its number in the store, or None where it has no text."""
    numbers: dict[str, int | None] = dict.fromkeys(results.manifest.case)
    for text in read_texts(results.loaded.layout.texts):
        states = [
            (language, [(field, _as_text(value)) for field, value in state.items()])
            for language, state in text.states.items()
            if state
        ]
        options = [
            (question, label, language, about)
            for question, languages in text.options.items()
            for language, own in languages.items()
            for label, about in own.items()
        ]
        if states or options:
            numbers[text.id] = store.add(encode((states, options)))
    return [numbers[case.id] for case in results.manifest.cases]


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else msgspec.json.format(encode(value), indent=2).decode()


def _store_replies(store: ChunkStore, response_files: Iterable[Path | str]) -> dict[str, int]:
    """Write each raw reply into the page. Returns its number in the store, by evaluation."""
    decode, numbers = msgspec.json.Decoder(_Reply).decode, {}
    for path in response_files:
        with Path(path).open("rb") as lines:
            for reply in map(decode, lines):
                if (outcome := bytes(reply.outcome)) != b"null":
                    numbers[reply.id] = store.add(outcome)
    return numbers


def _store_cases(
    store: ChunkStore,
    requests: ChunkStore,
    results: Results,
    index: Index,
    replies: Mapping[str, int],
    policy: Policy | None,
) -> None:
    """Write each case's labels, route, answers and requests into the page, and add it to the index."""
    asked = defaultdict(list)
    for evaluation, _ in results.asked():
        asked[evaluation.case].append(evaluation)

    def shown(e: Evaluation) -> dict[str, Any]:
        response = results.responses[e.id]
        request = None
        if results.study.judges[e.judge].makes_calls:
            # A case's requests lie together, so its text is stored about once however many judges saw it.
            path = results.loaded.layout.request(e)
            with suppress(FileNotFoundError), open(path, "rb", buffering=0) as file:  # noqa: PTH123
                request = requests.add(file.read())
        return _answers(e, response) | {"request": request, "reply": replies.get(e.id), "window": _window(e)}

    for case in results.manifest.cases:
        evaluations = asked.pop(case.id, [])
        index.add(case)
        joined = []
        if windows := [(e, results.responses[e.id]) for e in evaluations if e.window]:
            joined = [_answers(e, response) for e, response in join_windows(results.manifest, windows)]
        facts = _facts(case, index.routes.get(case.id), policy) | {"joined": joined}
        store.add(encode((facts, [shown(e) for e in evaluations])))


def _answers(evaluation: Evaluation, response: Response) -> dict[str, Any]:
    """What a judge answered, as a case's page shows it. For a long run, also the window behind each answer."""
    shown = {
        "judge": evaluation.judge,
        "run": (evaluation.condition, evaluation.variant, evaluation.repeat),
        "status": response.status,
        "detail": response.detail,
        "adjudicated": response.adjudicated,
        "answers": response.answers,
    }
    if isinstance(response, JoinedResponse):
        shown["deciding"] = {question: _window(each) for question, each in response.deciding.items()}
    return shown


def _window(evaluation: Evaluation) -> tuple[int, int, int, int] | None:
    """A window's number, the number of windows, and its first and last step. None for any other request."""
    if not evaluation.window:
        return None
    return evaluation.window, evaluation.windows, evaluation.first_step, evaluation.last_step


def _facts(case: CaseRecord, row: CaseRoute | None, policy: Policy | None) -> dict[str, Any]:
    """A case's labels, checks and route, as its page shows them."""
    return {
        "gold": case.gold,
        "overruled": case.overruled,
        "labels": case.labels,
        "checks": list(case.checks.items()),
        "ambiguous": case.ambiguous,
        "read": f"{1 - case.cut_share:.1%}" if case.cut_share else None,
        "cascade": row
        and {
            "route": row.route,
            "reason": reason(policy, row),
            "score": row.score,
            "first": row.first,
            "decision": row.decision,
            "correct": row.correct,
        },
    }


def _tasks(results: Results) -> dict[str, Any]:
    """Each task's questions and notes. A restored study may have some that its study file does not word."""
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
    """A text in each language that it has, as pairs of language and wording."""
    if isinstance(text, dict):
        return list(text.items())
    return [("", text)] if text else []

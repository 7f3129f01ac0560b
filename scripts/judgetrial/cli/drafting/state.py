"""Which columns a judge may see. In doubt a column is hidden, and the draft says why."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from judgetrial.cli.drafting import names
from judgetrial.cli.drafting.columns import Column
from judgetrial.cli.drafting.question import Question, yes_or_no
from judgetrial.inputs.cases.giveaways import (
    INPUT_WORDS,
    LabelledState,
    chance_of_fixing_gold,
    giveaways,
    is_short,
)
from judgetrial.inputs.values import fold

INPUT = INPUT_WORDS | {"context", "passage", "paragraph", "article", "document", "knowledge", "ctx", "stem"}
ANSWER_BEARING = names.GOLD | names.REFERENCE | names.RATING | names.NOTES | names.MEASURE
# Hiding a column by mistake costs one edit, so less evidence is asked for than `plan` needs to refuse it.
SUSPICIOUS_CHANCE, SUSPICIOUS_SHARE = 0.01, 0.6
# So many rows, drawn at random, tell the share in which a text states the answer to within about two points.
SEARCHED_ROWS = 2000
# What comes before a label where a text states it: "The answer is (B)", "Verdict: yes".
STATEMENT = r"(?:^|(?:answer|verdict|label|option|choice|rating|score|grade|정답)\W*(?:is|was|은)?)\W*"


@dataclass
class State:
    """The columns that a judge sees, and those that it does not."""

    shown: list[Column] = field(default_factory=list)
    suspects: dict[str, str] = field(default_factory=dict)
    """Columns that may give the answer away, each with the reason."""
    unused: list[str] = field(default_factory=list)


def choose_state(columns: list[Column], taken: list[Column], questions: list[Question]) -> State:
    """Choose the state among the columns that are not `taken` by another role."""
    pair = [column for question in questions for column in question.pair]
    candidates = list(_candidates(columns, taken, pair))
    is_quiz = any(question.option_columns or question.pair for question in questions)
    state = State()
    has_output = any(column.named(frozenset({"response", "output", "completion"})) for column in candidates)
    for column in candidates:
        if column in pair:
            state.shown.append(column)
        elif _is_bookkeeping(column):
            state.unused.append(column.name)
        elif reason := _suspect_name(column, answer_is_key=is_quiz or has_output):
            state.suspects[column.name] = reason
        else:
            state.shown.append(column)
    if not state.shown:
        # A table's only text is its cases, even if it is called `comment` or `feedback`.
        texts = [c for c in candidates if c.is_prose and c.named(frozenset({"comment", "feedback", "note"}))]
        for column in texts[:1]:
            state.shown.append(column)
            state.suspects.pop(column.name, None)
    for question in questions:
        _hide(state, _suspect_content(state.shown, question, pair))
    if any(question.option_columns for question in questions) and any(c.named(INPUT) for c in state.shown):
        others = [column.name for column in state.shown if not column.named(INPUT)]
        _hide(state, dict.fromkeys(others, "is neither the question nor its passage, by its name"))
    return state


def _hide(state: State, reasons: dict[str, str]) -> None:
    state.shown = [column for column in state.shown if column.name not in reasons]
    state.suspects |= reasons


def _candidates(columns: list[Column], taken: list[Column], pair: list[Column]) -> Iterator[Column]:
    """List the columns that have no role. An object is split into its fields; a list stays whole."""
    for column in columns:
        if column in taken:
            continue
        if column not in pair and column.parts and any(isinstance(cell, dict) for cell in column.cells):
            yield from _candidates(column.parts, taken, pair)
        elif not any(part in taken for part in column.walk()):
            yield column


def _is_bookkeeping(column: Column) -> bool:
    """Whether a column says where a case is from, or is an id, a number or an address."""
    if not column.values or not column.words or column.words[0] == "unnamed":
        return True
    if all(value.startswith(("http://", "https://")) and " " not in value for value in column.values):
        return True
    if column.is_prose:
        is_mostly_short = 2 * sum(map(is_short, column.values)) > len(column.values)
        return is_mostly_short and column.named(names.METADATA) and not column.named(INPUT)
    if column.named(names.ID | names.METADATA | names.CATEGORY) or column.is_address:
        return True
    return not column.named(INPUT | names.ANSWER) and (column.is_label or bool(column.numbers))


def _suspect_name(column: Column, *, answer_is_key: bool) -> str | None:
    """Say why a column's name, or that of a field within it, suggests the answer. None if none does."""
    if column.lists_labels and not column.named(INPUT):
        return "lists several labels or keywords in a cell; as gold, each label needs a yes_no column"
    for part in column.walk():
        # `model_output` and `gpt4_response` are texts to judge, but `judge_output` is a verdict.
        is_judges = part.named(frozenset({"judge", "grader", "evaluator"}))
        is_judges = is_judges or (part.named(names.JUDGE - {"model", "ai", "llm"}) and not part.is_prose)
        is_qualified = part.named(frozenset({"long", "full", "true", "original"}))
        is_key = (answer_is_key or is_qualified) and part.named(names.ANSWER) and not part.named(names.JUDGE)
        if part.values and (part.named(ANSWER_BEARING) or is_judges or is_key):
            return "is named like an answer or a note on it" if part is column else f"holds {part.name}"
    return None


def _suspect_content(shown: list[Column], question: Question, pair: list[Column]) -> dict[str, str]:
    """Find the columns whose cells give away a question's gold. Maps each name to the reason."""
    reasons: dict[str, str] = {}
    for gold in (column for column in question.golds if not column.has_votes):
        rows = [row for row, text in enumerate(gold.texts) if text]
        labels = [gold.texts[row] for row in rows]
        right_options = [_right_option(question, row, gold.texts[row]) for row in rows]
        cases = (
            LabelledState({column.name: column.cells[row] for column in shown}, label, right_option)
            for row, label, right_option in zip(rows, labels, right_options, strict=True)
        )
        reasons |= giveaways(cases, compared=[column.name for column in pair])
        # What is left of the case itself stays, though a ticket about billing may well say "billing".
        inputs = [column for column in shown if column.named(INPUT)] or shown[:1]
        for column in shown:
            if column not in inputs and column not in pair and len(set(labels)) > 1:
                texts = [fold(column.texts[row]) for row in rows]
                if reason := _hint(texts, labels, right_options):
                    reasons.setdefault(column.name, reason)
    return reasons


def _right_option(question: Question, row: int, label: str) -> str:
    """Give the text of the option that a gold label names, in a row that brings its own options."""
    if question.options:
        return question.options[row].get(label, label)
    sides = dict(zip(question.labels, question.pair, strict=False))
    return sides[label].texts[row] if label in sides else ""


def _hint(texts: list[str], labels: list[str], right_options: list[str]) -> str | None:
    """Say how a column's texts hint at the gold labels. None if they do not."""
    if 2 * len(set(texts)) <= len(texts) and chance_of_fixing_gold(texts, labels) < SUSPICIOUS_CHANCE:
        return "has one gold label for each of its values"
    if chance_of_fixing_gold([bool(text) for text in texts], labels) < SUSPICIOUS_CHANCE:
        return "is filled in for one gold label only"
    patterns = {label: _mention(label) for label in set(labels)}
    filled = [row for row, text in enumerate(texts) if text]
    if len(filled) > SEARCHED_ROWS:
        filled = random.Random(0).sample(filled, SEARCHED_ROWS)
    stating = [
        row
        for row in filled
        if [label for label, pattern in patterns.items() if pattern.search(texts[row])] == [labels[row]]
        or (len(right_options[row]) > 2 and fold(right_options[row]) in texts[row])
    ]
    if len(stating) >= SUSPICIOUS_SHARE * len(filled) and len({labels[row] for row in stating}) > 1:
        return "states the right answer"
    return None


def _mention(label: str) -> re.Pattern[str]:
    """Make the pattern for a text that names a label. A letter, a number, yes or no must be stated as such."""
    before = STATEMENT if len(label) <= 2 or yes_or_no(label) else r"\b"
    return re.compile(rf"{before}(?:{re.escape(fold(label))}|{yes_or_no(label) or '(?!)'})(?![a-z0-9])")

"""The columns in which a judge has already answered, which become a `recorded` judge."""

import re
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from judgetrial.cli.drafting.columns import Column
from judgetrial.cli.drafting.names import (
    CATEGORY,
    CONFIDENCE,
    GOLD,
    JUDGE,
    METADATA,
    PROBABILITY,
    RATER,
    SCORE,
    is_named,
    words_in,
)
from judgetrial.cli.drafting.question import Question, label_question, yes_or_no
from judgetrial.inputs.values import as_number, fold

# Words at either end of a column's name that say what the judge gave, and not which judge it is.
_ROLE = (
    "answer|label|verdict|prediction|pred|decision|choice|grade|rating|confidence|conf|probability|proba|prob|p"
    "|score|yes|cost|usd|latency|ms|s|input|output|prompt|completion|tokens|swapped|winner"
)
ROLE_WORDS = re.compile(rf"^(?:(?:{_ROLE})(?:[\W_]+|$))+|(?:[\W_]+(?:{_ROLE}))+$")
MEASURES = {
    "cost_usd": re.compile(r"\b(cost|usd)\b"),
    "latency_ms": re.compile(r"\b(latency|duration|time) ms\b"),
    "latency_s": re.compile(r"\b(latency s|seconds|time elapsed)\b"),
    "input_tokens": re.compile(r"\b(input|prompt) tokens\b"),
    "output_tokens": re.compile(r"\b(output|completion) tokens\b"),
}
# The judges that every draft proposes.
PROPOSED = ("jev", "luna")


@dataclass
class Judge:
    """A recorded judge of the draft."""

    name: str
    answers: dict[str, dict[str, Any]] = field(default_factory=dict)
    """For each question, the keys of its entry under `answers`."""
    measures: dict[str, str] = field(default_factory=dict)
    doubts: list[str] = field(default_factory=list)

    def column_names(self) -> list[str]:
        """List the columns that it reads."""
        names = list(self.measures.values())
        for answer in self.answers.values():
            for given in answer.values():
                names += given.values() if isinstance(given, dict) else [given]
        return names


def judges_columns(columns: list[Column]) -> list[Column]:
    """List the columns that are a judge's, by their name or by a confidence or a cost beside them."""
    measured = {
        _stem(column) for column in columns if column.numbers and column.named(CONFIDENCE | {"cost"})
    } - {""}
    return [
        column
        for column in columns
        if column.values
        and not column.parts
        and not column.named(RATER | {"gold"})
        and not _names_a_model(column)
        and (column.named(JUDGE) or (_stem(column) in measured and not is_named(_stem(column), GOLD)))
    ]


def question_of_judges(columns: list[Column]) -> Question | None:
    """Draft the question that the judges answered, for a table that has no gold."""
    answers = [column for column in columns if column.is_label and not column.named(CONFIDENCE)]
    if answers:
        question = label_question("verdict", answers[:1])
    elif any(column.is_share and column.named(PROBABILITY | SCORE) for column in columns):
        question = Question("verdict", "yes_no", "Does the label 'verdict' apply to this case?")
    else:
        return None
    question.golds, question.doubt = [], "ask what the recorded judge was asked."
    return question


def recorded_judges(columns: list[Column], questions: list[Question]) -> list[Judge]:
    """Draft a judge for each set of columns that share a name and answer a question."""
    named = judges_columns(columns)
    groups: dict[str, list[Column]] = {}
    for column in columns:
        if column.values and not column.parts and not column.named(RATER):
            groups.setdefault(_stem(column, questions), []).append(column)
    judges: list[Judge] = []
    for stem, group in groups.items():
        judge = Judge(_judge_name(stem))
        for question in questions:
            own = [column for column in group if _question_of(column, questions) in (question, None)]
            own = [column for column in own if column.name not in judge.column_names()]
            if answer := _answer(own, question, is_judge=any(column in named for column in group)):
                judge.answers[question.name] = answer
        if judge.answers and all(judge.name != other.name for other in judges):
            judges.append(judge)
            _add_details(judge, group, questions)
    if len(judges) == 1:
        # With one judge, a bare `confidence` or `cost` is its own.
        bare = [column for column in columns if _stem(column) in ("", "token_usage", "usage", "time_elapsed")]
        _add_details(judges[0], bare, questions)
    if all("cost_usd" in judge.measures for judge in judges):
        # The draft proposes the last as the one to replace.
        numbers = {column.name: column.numbers for column in columns}
        judges.sort(key=lambda judge: fmean(numbers[judge.measures["cost_usd"]]))
    return judges


def _names_a_model(column: Column) -> bool:
    """Whether a column such as `model_a` or `judge_model` says who wrote something, and is no answer."""
    words = [word for word in column.words if len(word) > 1]
    return words[-1:] in (["model"], ["name"], ["id"], ["version"]) and not column.is_yes_no


def _stem(column: Column, questions: list[Question] | None = None) -> str:
    """Take from a column's name the part that names the judge."""
    name = fold(column.name)
    for question in questions or ():
        name = re.sub(rf"^{question.name}[\W_]+|[\W_]+{question.name}(?![^\W_])", "", name)
        if column.numbers and question.type == "choice":
            name = re.sub(rf"[\W_]+(?:{'|'.join(re.escape(fold(x)) for x in question.labels)})$", "", name)
    return ROLE_WORDS.sub("", name)


def _judge_name(stem: str) -> str:
    name = re.sub(r"\W+", "-", stem).strip("-_")[:50] or "recorded"
    return f"{name}-recorded" if name in PROPOSED else name


def _question_of(column: Column, questions: list[Question]) -> Question | None:
    """Find the question that a column's name mentions, if there are several to choose from."""
    mentioned = (question for question in questions if set(words_in(question.name)) <= set(column.words))
    return next(mentioned, None) if len(questions) > 1 else None


def _answer(columns: list[Column], question: Question, *, is_judge: bool) -> dict[str, Any]:
    """Find, among one judge's columns, those that hold its answer to a question."""
    stated = [c for c in columns if question.takes(c) and not c.named(CONFIDENCE | PROBABILITY | {"cost"})]
    swapped = [column for column in stated if "swapped" in column.words]
    predictions = [column for column in stated if column not in swapped]
    if predictions and (is_judge or _is_unnamed_judge(predictions[0], question)):
        answer = {"prediction": predictions[0].name}
        return answer | ({"swapped": swapped[0].name} if swapped and question.pair else {})
    numbers = [column for column in columns if column.has_fractions]
    if question.type == "yes_no":
        vocabulary = PROBABILITY | (SCORE | JUDGE if is_judge else frozenset())
        shares = [c for c in numbers if c.is_share and c.named(vocabulary) and not _measure(c)]
        shares = [column for column in shares if not column.named(CONFIDENCE)]
        return {"probability": shares[0].name} if shares else {}
    by_label = {x: c for x in question.labels for c in numbers if c.words[-len(words_in(x)) :] == words_in(x)}
    if question.type != "choice" or len(by_label) < 2:
        return {}
    rows = zip(*(column.numbers for column in by_label.values()), strict=False)
    is_distribution = by_label.keys() == set(question.labels) and all(abs(sum(r) - 1) < 1e-3 for r in rows)
    return {"probabilities" if is_distribution else "scores": {x: c.name for x, c in by_label.items()}}


def _is_unnamed_judge(column: Column, question: Question) -> bool:
    """Whether a column that answers a question is a judge's, though its name does not say so.

    Yes, no and numbers could answer any question, and a second spelling of gold is no judge.
    """
    if question.type == "yes_no" or column.numbers or not _stem(column) or is_named(_stem(column), GOLD):
        return False
    is_copy = any(column.texts == gold.texts for gold in question.golds)
    return not is_copy and not column.named(METADATA | CATEGORY)


def _measure(column: Column) -> str | None:
    """Name the setting, such as `cost_usd`, that a column of numbers belongs to."""
    name = " ".join(column.words)
    return next((key for key, pattern in MEASURES.items() if column.numbers and pattern.search(name)), None)


def _add_details(judge: Judge, columns: list[Column], questions: list[Question]) -> None:
    """Give a judge the columns that say how sure it was, and what its answers took."""
    by_name = {column.name: column for column in columns}
    for column in columns:
        if column.name in judge.column_names():
            continue
        if key := _measure(column):
            judge.measures.setdefault(key, column.name)
            continue
        question = _question_of(column, questions) or next(q for q in questions if q.name in judge.answers)
        answer = judge.answers.get(question.name, {})
        is_sureness = column.numbers and column.named(CONFIDENCE | PROBABILITY | SCORE)
        if not is_sureness or "prediction" not in answer or answer.keys() & {"probability", "score"}:
            continue
        if question.type != "yes_no":
            answer["probability" if column.is_share else "score"] = column.name
        elif _is_chance_of_yes(column, by_name.get(answer["prediction"])):
            answer["probability"] = column.name
        elif column.named(SCORE | PROBABILITY) and not column.is_share:
            answer["score"] = column.name
        elif column.is_share:
            answer["confidence"] = column.name
            judge.doubts.append(
                f"{column.name} seems to be how sure the judge is of its own answer. A cascade needs the "
                "chance of yes, as `probability`."
            )


def _is_chance_of_yes(column: Column, prediction: Column | None) -> bool:
    """Whether a column of numbers is above a half just where the judge said yes. Rows without one are passed over."""
    if not prediction or not column.is_share:
        return False
    rows = zip(map(as_number, column.texts), map(yes_or_no, prediction.texts), strict=True)
    return all(
        number is None or number == 0.5 or label in (None, "yes" if number > 0.5 else "no")
        for number, label in rows
    )

"""A wire request as questions, and the words in which each family of models is asked them."""

import json
from dataclasses import dataclass
from typing import Any

from judgetrial.common import limits
from judgetrial.common.errors import brief


class Refusal(Exception):
    """One request cannot be answered; the others go on."""

    def __init__(self, error_type: str, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.error_type = error_type
        self.status = status


@dataclass(frozen=True)
class Question:
    id: str
    type: str
    state: dict[str, str]
    instructions: str
    options: dict[str, str]  # Label to description, which may be empty. A noul has "yes", then "no".
    hypothesis: str


def as_text(value: object) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def invalid(message: str) -> Refusal:
    return Refusal("invalid_request", message, 422)


def read_request(request: dict[str, Any]) -> list[Question]:
    state, questions = request.get("state"), request.get("questions")
    if state is None or not questions or not isinstance(questions, dict):
        raise invalid("A request needs a state and at least one question")
    try:
        as_text([state, questions]).encode()
    except UnicodeEncodeError as error:
        raise Refusal("unreadable_text", "The text is not valid Unicode") from error
    fields = state if isinstance(state, dict) else {"text": state}
    texts = {name: as_text(value) for name, value in fields.items()}
    return [read_question(name, question, texts) for name, question in questions.items()]


def read_question(name: str, question: Any, state: dict[str, str]) -> Question:
    options: dict[str, Any]
    match question:
        case {"type": "noul"} if isinstance(criteria := question.get("criteria") or {}, dict):
            options = {"yes": criteria.get("true"), "no": criteria.get("false")}
        case {"type": "choice", "criteria": dict(labels)}:
            options = labels
        case {"type": "score", "criteria": list(levels)}:
            options = {str(level): text for level, text in enumerate(levels)}
        case _:
            raise invalid(f"Question {brief(name)} is not a noul, choice or score with criteria to match")
    if not 2 <= len(options) <= limits.OPTIONS:
        raise invalid(f"Question {brief(name)} needs 2 to {limits.OPTIONS} options, not {len(options)}")
    return Question(
        id=name,
        type=question["type"],
        state=state,
        instructions=as_text(question.get("instructions")),
        options={label: as_text(text) for label, text in options.items()},
        hypothesis=as_text(question.get("hypothesis")),
    )


def state_text(question: Question) -> str:
    return "\n".join(f"{name}: {text}" for name, text in question.state.items())


def option_lines(question: Question) -> list[str]:
    return [f"{label}: {text}" if text else label for label, text in question.options.items()]


def seq2seq_prompt(question: Question) -> tuple[str, list[str]]:
    """The prompt and each option's reply, laid out as in FLAN's training, where a reply copies an option."""
    texts = list(question.options.values())
    # Labels such as "1" or "a" say nothing, and the model would favour one of them whatever its text.
    numbered = any(label.isdigit() or len(label) == 1 for label in question.options)
    lines = texts if numbered and all(texts) and len(set(texts)) == len(texts) else option_lines(question)
    listed = "".join(f"\n- {line}" for line in lines)
    return f"{state_text(question)}\n\n{question.instructions}\nOPTIONS:{listed}", lines


def causal_prompt(question: Question) -> tuple[str, list[str]]:
    """The prompt and each option's reply. The state comes first, so that its questions share it."""
    opening = f"{state_text(question)}\n\n{question.instructions}\n"
    listed = "".join(f"{line}\n" for line in option_lines(question))
    if question.type == "noul":
        criteria = listed if any(question.options.values()) else ""
        return f"{opening}{criteria}Answer Yes or No.", ["Yes", "No"]
    labels = list(question.options)
    return f"{opening}Options:\n{listed}Answer with the label of one option only.", labels


def nli_prompt(question: Question) -> tuple[str, list[str]]:
    """The premise, and a hypothesis for each option; or just one, for a noul that brings its own."""
    premise = next(iter(question.state.values())) if len(question.state) == 1 else state_text(question)
    texts = [text or label for label, text in question.options.items()]
    if not question.hypothesis:
        return premise, [f"{question.instructions} {text}" for text in texts]
    if question.type == "noul":
        return premise, [question.hypothesis]
    if "{}" not in question.hypothesis:
        raise invalid(f"The hypothesis of question {brief(question.id)} needs {{}} for an option's text")
    return premise, [question.hypothesis.replace("{}", text) for text in texts]

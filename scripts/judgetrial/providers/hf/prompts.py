"""Reading a request's questions, and wording them for each family of models."""

import json
from dataclasses import dataclass
from typing import Any

from judgetrial.common import limits
from judgetrial.common.errors import brief


class Refusal(Exception):
    """Raised for a request that the model cannot answer. The rest of its batch goes on."""

    def __init__(self, error_type: str, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.error_type = error_type
        self.status = status


@dataclass(frozen=True)
class LocalQuestion:
    """One question of a request together with the request's state, all as plain text."""

    id: str
    type: str
    state: dict[str, str]
    instructions: str
    options: dict[str, str]  # Label to description, which may be empty. A noul has "yes", then "no".
    hypothesis: str
    classes: dict[str, str]  # The option that each class of a classifier stands for.


def _as_text(value: object) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def invalid(message: str) -> Refusal:
    """The refusal of a request that is malformed."""
    return Refusal("invalid_request", message, 422)


def read_request(request: dict[str, Any]) -> list[LocalQuestion]:
    """Split a request in TypeSafe's format into its questions, or raise a `Refusal`."""
    state, questions = request.get("state"), request.get("questions")
    if state is None or not questions or not isinstance(questions, dict):
        raise invalid("A request needs a state and at least one question")
    try:
        _as_text([state, questions]).encode()
    except UnicodeEncodeError as error:
        raise Refusal("unreadable_text", "The text is not valid Unicode") from error
    fields = state if isinstance(state, dict) else {"text": state}
    texts = {name: _as_text(value) for name, value in fields.items()}
    return [read_question(name, question, texts) for name, question in questions.items()]


def read_question(name: str, question: Any, state: dict[str, str]) -> LocalQuestion:
    """Read and check one question in TypeSafe's format."""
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
    return LocalQuestion(
        id=name,
        type=question["type"],
        state=state,
        instructions=_as_text(question.get("instructions")),
        options={label: _as_text(text) for label, text in options.items()},
        hypothesis=_as_text(question.get("hypothesis")),
        classes=question.get("classes") or {},
    )


def state_text(question: LocalQuestion) -> str:
    """The state as `field: text`, one field after another."""
    return "\n".join(f"{name}: {text}" for name, text in question.state.items())


def option_lines(question: LocalQuestion) -> list[str]:
    """Each option as its label, followed by its description if it has one."""
    return [f"{label}: {text}" if text else label for label, text in question.options.items()]


def seq2seq_prompt(question: LocalQuestion) -> tuple[str, list[str]]:
    """Word a question for an encoder-decoder model: the prompt, and the reply that stands for each option.

    The layout is that of FLAN's training, where a reply copies an option.
    """
    texts = list(question.options.values())
    # Labels such as "1" or "a" say nothing, and the model would favour one of them whatever its text.
    numbered = any(label.isdigit() or len(label) == 1 for label in question.options)
    lines = texts if numbered and all(texts) and len(set(texts)) == len(texts) else option_lines(question)
    listed = "".join(f"\n- {line}" for line in lines)
    return f"{state_text(question)}\n\n{question.instructions}\nOPTIONS:{listed}", lines


def causal_prompt(question: LocalQuestion) -> tuple[str, list[str]]:
    """Word a question for a decoder-only model: the prompt, and the reply that stands for each option.

    The state comes first, so that all questions about it share a prefix.
    """
    opening = f"{state_text(question)}\n\n{question.instructions}\n"
    listed = "".join(f"{line}\n" for line in option_lines(question))
    if question.type == "noul":
        criteria = listed if any(question.options.values()) else ""
        return f"{opening}{criteria}Answer Yes or No.", ["Yes", "No"]
    labels = list(question.options)
    return f"{opening}Options:\n{listed}Answer with the label of one option only.", labels


def nli_prompt(question: LocalQuestion) -> tuple[str, list[str]]:
    """Word a question for an entailment classifier: the premise, and a hypothesis for each option.

    A noul with a `hypothesis` of its own gets only that one.
    """
    premise = next(iter(question.state.values())) if len(question.state) == 1 else state_text(question)
    texts = [text or label for label, text in question.options.items()]
    if not question.hypothesis:
        return premise, [f"{question.instructions} {text}" for text in texts]
    if question.type == "noul":
        return premise, [question.hypothesis]
    if "{}" not in question.hypothesis:
        raise invalid(f"The hypothesis of question {brief(question.id)} needs {{}} for an option's text")
    return premise, [question.hypothesis.replace("{}", text) for text in texts]

"""OpenAI Decisions."""

from collections.abc import Mapping
from typing import Any, Literal

from judgetrial.common.answers import Answer, ParsedReply
from judgetrial.common.hashing import encode
from judgetrial.common.records import Shape
from judgetrial.providers import contract, openai_common
from judgetrial.providers.base import Provider, Shapes, State, WordedQuestion
from judgetrial.providers.json_values import dig, items
from judgetrial.settings.judges import Judge

JSON_BYTES, JSON_VALUES, JSON_LEVELS = 256 << 10, 10_000, 32


class DecisionsJudge(Judge):
    """A model behind OpenAI's Decisions API."""

    provider: Literal["openai-decisions"]


class Decisions(Provider[DecisionsJudge]):
    """Calls OpenAI's Decisions API, which answers each question with probabilities."""

    settings = DecisionsJudge
    endpoint = openai_common.endpoint("/decisions")
    read_usage = staticmethod(openai_common.read_usage)
    classify = staticmethod(openai_common.classify)
    overhead = 150

    def request(self, state: State, questions: Mapping[str, WordedQuestion]) -> dict[str, Any]:
        """Build one request with the state as its input and all the questions."""
        return {
            "model": self.judge.model,
            "input": [{"role": "user", "content": [_content(state)]}],
            "questions": [_question(name, asked) for name, asked in questions.items()],
        }

    @classmethod
    def read(cls, reply: dict[str, Any], shapes: Shapes) -> ParsedReply:
        """Read each question's answer. A refusal of one leaves the others standing."""
        # Answers keep the order of the questions, and need not repeat their names.
        answers = items(reply.get("answers"))
        named = {str(dig(given, "name") or name): given for name, given in zip(shapes, answers, strict=False)}

        def answer(name: str, shape: Shape) -> Answer:
            given = named.get(name)
            if dig(given, "type") == "refusal":
                return Answer("refused")
            if shape.type == "noul" or not isinstance(given, dict):
                return contract.noul(dig(given, "probability"))
            chances = {str(dig(p, "value")): dig(p, "probability") for p in items(given.get("probabilities"))}
            check = contract.choice if shape.type == "choice" else contract.score
            return check(given.get(shape.type), chances, given.get("confidence"), shape)

        return contract.answered(cls.read_bill(reply), shapes, answer)


def _content(state: State) -> dict[str, Any]:
    """The state as a JSON part or, past the API's limits for one, as the same JSON in a text part."""
    compact = encode(state)
    if len(compact) <= JSON_BYTES and _is_small_tree(state):
        return {"type": "input_json", "data": state}
    return {"type": "input_text", "text": compact.decode()}


def _is_small_tree(state: State) -> bool:
    """Whether the state is within the API's limits on the number of values and on nesting."""
    level: list[Any] = [state]
    values = depth = 0
    while level:
        values += len(level)
        containers = [value for value in level if isinstance(value, dict | list)]
        if containers:
            depth += 1
        level = []
        for container in containers:
            level += container.values() if isinstance(container, dict) else container
    return values <= JSON_VALUES and depth <= JSON_LEVELS


def _question(name: str, asked: WordedQuestion) -> dict[str, Any]:
    """One question in the Decisions API's format."""
    if asked.type == "noul":
        # A predicate has no criteria of its own.
        sides = [f"{side.title()}: {meaning}" for side, meaning in asked.options.items() if meaning]
        return {"type": "predicate", "name": name, "instructions": "\n".join([asked.instructions, *sides])}
    group, key = ("choices", "value") if asked.type == "choice" else ("levels", "label")
    options = [
        {key: label} | ({"description": about} if about else {}) for label, about in asked.options.items()
    ]
    return {"type": asked.type, "name": name, "instructions": asked.instructions, group: options}

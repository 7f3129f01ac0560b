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
    settings = DecisionsJudge
    endpoint = openai_common.endpoint("/decisions")
    read_usage = staticmethod(openai_common.read_usage)
    classify = staticmethod(openai_common.classify)
    overhead = 150

    def request(self, state: State, questions: Mapping[str, WordedQuestion]) -> dict[str, Any]:
        return {
            "model": self.judge.model,
            "input": [{"role": "user", "content": [_content(state)]}],
            "questions": [_question(name, asked) for name, asked in questions.items()],
        }

    @classmethod
    def read(cls, reply: dict[str, Any], shapes: Shapes) -> ParsedReply:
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
    """Past the limits of a JSON part, the same JSON goes as text, which only the context window limits."""
    compact, level, values, depth = encode(state), [state], 0, 0
    while level and len(compact) <= JSON_BYTES:
        values += len(level)
        containers = [value for value in level if isinstance(value, dict | list)]
        depth += bool(containers)
        level = [inner for c in containers for inner in (c.values() if isinstance(c, dict) else c)]
    if len(compact) > JSON_BYTES or values > JSON_VALUES or depth > JSON_LEVELS:
        return {"type": "input_text", "text": compact.decode()}
    return {"type": "input_json", "data": state}


def _question(name: str, asked: WordedQuestion) -> dict[str, Any]:
    if asked.type == "noul":
        # A predicate has no criteria of its own.
        sides = [f"{side.title()}: {meaning}" for side, meaning in asked.options.items() if meaning]
        return {"type": "predicate", "name": name, "instructions": "\n".join([asked.instructions, *sides])}
    group, key = ("choices", "value") if asked.type == "choice" else ("levels", "label")
    options = [
        {key: label} | ({"description": about} if about else {}) for label, about in asked.options.items()
    ]
    return {"type": asked.type, "name": name, "instructions": asked.instructions, group: options}

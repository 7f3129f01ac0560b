"""TypeSafe System One (Jev), also through OpenRouter and compatible servers."""

from collections.abc import Mapping
from typing import Any, Literal

from judgetrial.common.answers import Answer, ParsedReply
from judgetrial.common.records import Shape
from judgetrial.providers import contract, openai_common
from judgetrial.providers.base import Endpoint, J, Provider, Shapes, State, WordedQuestion, by_status
from judgetrial.providers.json_values import dig
from judgetrial.settings.judges import Judge

FINAL_ERRORS = {"max_tokens_exceeded": "too_long", "unreadable_text": "unreadable"}


class TypesafeJudge(Judge):
    """A decision model behind TypeSafe's System One API."""

    provider: Literal["typesafe"]


class TypesafeFormat(Provider[J]):
    """TypeSafe's requests and replies, which local models use as well."""

    read_usage = staticmethod(openai_common.read_usage)

    def request(self, state: State, questions: Mapping[str, WordedQuestion]) -> dict[str, Any]:
        """Build one request with the state and all the questions."""
        asked = {name: self.question(question) for name, question in questions.items()}
        return {"model": self.judge.model, "state": state, "questions": asked}

    def question(self, asked: WordedQuestion) -> dict[str, Any]:
        """One question in TypeSafe's format."""
        criteria: Any = asked.options
        if asked.type == "noul":
            sides = {"true": asked.options.get("yes"), "false": asked.options.get("no")}
            criteria = {side: meaning for side, meaning in sides.items() if meaning}
        elif asked.type == "score":
            criteria = list(asked.options.values())
        question = {"type": asked.type, "instructions": asked.instructions}
        if criteria:
            question["criteria"] = criteria
        return question

    @classmethod
    def read(cls, reply: dict[str, Any], shapes: Shapes) -> ParsedReply:
        """Read and check each question's answer and probabilities."""

        def answer(name: str, shape: Shape) -> Answer:
            given = dig(reply, "answers", name)
            if not isinstance(given, dict):
                raise contract.InvalidAnswer("the answer is missing")
            if shape.type == "noul":
                return contract.noul(given.get("noul"))
            check = contract.choice if shape.type == "choice" else contract.score
            return check(given.get(shape.type), given.get("probabilities"), given.get("confidence"), shape)

        return contract.answered(cls.read_bill(reply), shapes, answer)

    @classmethod
    def classify(cls, status: int, reply: Any) -> ParsedReply:
        """Classify a failure by TypeSafe's `error_type`, or else by its HTTP status."""
        detail = dig(reply, "detail")
        kind = str(dig(detail, "error_type") or "")
        message = dig(detail, "message") or dig(detail, 0, "msg") or dig(reply, "error", "message")
        parsed = by_status(status, message or kind or detail)
        openai_common.by_gateway_reason(parsed, status, dig(reply, "error"))
        if kind in FINAL_ERRORS:
            parsed.status = FINAL_ERRORS[kind]
        return parsed


class Typesafe(TypesafeFormat[TypesafeJudge]):
    """Calls TypeSafe's API, or a server that is compatible with it."""

    settings = TypesafeJudge
    endpoint = Endpoint(
        default_url="https://api.typesafe.ai",
        path="/v1/systemone",
        url_variable="TYPESAFE_BASE_URL",
        key_variables=("TYPESAFE_API_KEY", "TYPESAFE_KEY"),
        kept_headers=(*Endpoint.kept_headers, "x-typesafe-request-id"),
    )
    overhead = 300

    def url(self, base_url: str) -> str:
        """The address of requests. Out of habit from OpenAI, people also write the base with `/v1`."""
        return super().url(base_url.removesuffix(self.endpoint.path).removesuffix("/v1"))

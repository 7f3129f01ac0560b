"""The base class of providers whose models write text, and so can be sent the user's own prompt."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from judgetrial.common.answers import ParsedReply, Usage
from judgetrial.common.errors import UserError
from judgetrial.providers import templates, text_answers
from judgetrial.providers.base import HIDDEN_TOKENS, Provider, Shapes, State, WordedQuestion
from judgetrial.providers.json_values import loads
from judgetrial.providers.key_rule import check_destination
from judgetrial.providers.keys import Access, read_key
from judgetrial.providers.text_reader import TextReader
from judgetrial.settings.judges import PromptedJudge, WritingJudge
from judgetrial.settings.prompts import Role
from judgetrial.settings.request_extras import HeaderVariable, output_limits

P = TypeVar("P", bound=PromptedJudge)
W = TypeVar("W", bound=WritingJudge)
Questions = Mapping[str, WordedQuestion]


class Message(NamedTuple):
    """One message to a model, in no provider's format."""

    role: Role
    text: str

    @property
    def is_system(self) -> bool:
        """Whether it instructs the model, rather than being a turn of the conversation."""
        return self.role in ("system", "developer")


class TextProvider(Provider[P]):
    """A provider whose model is sent messages and writes text. A subclass gives `request` and `read_text`."""

    def messages(self, state: State, questions: Questions) -> list[Message]:
        """The messages about one case: the judge's own prompt filled in, or else ours."""
        if not self.judge.prompt:
            return [Message("user", self.own_prompt(state, questions))]
        return [
            Message(message.role, templates.render(message.content or "", state, questions))
            for message in self.judge.prompt
        ]

    def own_prompt(self, state: State, questions: Questions) -> str:
        """The text of the one message that is sent where the judge has no `prompt`."""
        return text_answers.prompt(state, questions)

    def answer_schema(self, questions: Questions) -> dict[str, Any] | None:
        """The JSON Schema that the answer must follow. None where the judge's own prompt is sent as written."""
        return None if self.judge.prompt else text_answers.schema(questions)

    def notes(self, questions: Iterable[Shapes]) -> list[str]:
        """A note if a schema is past OpenAI's limit."""
        return [] if self.judge.prompt else text_answers.schema_notes(questions)

    def read_outcome(self, status: int, body: bytes, shapes: Shapes, *, recheck: bool) -> ParsedReply:
        """Read a reply to this judge, with its `extract`."""
        return self.parse_with(status, body, TextReader(shapes, self.judge.extract, recheck))

    @classmethod
    def parse(cls, status: int, body: bytes, shapes: Shapes, *, recheck: bool) -> ParsedReply:
        """Read a reply without a judge's `extract`."""
        return cls.parse_with(status, body, TextReader(shapes, {}, recheck))

    @classmethod
    def parse_with(cls, status: int, body: bytes, reader: TextReader) -> ParsedReply:
        """Turn a raw reply into a failure, or into the answers that `reader` finds in its text."""
        reply = loads(body)
        return cls.read_failure(status, reply) or cls.read_text(reply, reader)

    @classmethod
    def read_text(cls, reply: dict[str, Any], reader: TextReader) -> ParsedReply:
        """Read a successful reply: start from `read_bill`, and hand its text to `reader` or say why it has none."""
        raise NotImplementedError


class TextApi(TextProvider[W]):
    """A JSON API whose model writes text. A subclass gives `body`, `thinking_tokens` and `read_text`."""

    @property
    def thinking_tokens(self) -> int:
        """The room that the default output limit leaves for thinking."""
        raise NotImplementedError

    def output_cap(self, shapes: Shapes) -> int:
        """The output token limit for these questions."""
        return text_answers.output_cap(self.judge, shapes, self.thinking_tokens)

    def body(self, state: State, questions: Questions) -> dict[str, Any]:
        """Build the request in the provider's format, from `messages`, `answer_schema` and `output_cap`."""
        raise NotImplementedError

    def request(self, state: State, questions: Questions) -> dict[str, Any]:
        """Build the request, with the judge's `extra_body` laid over it."""
        return _laid_over(self.body(state, questions), self.judge.extra_body)

    def worst_usage(self, request_bytes: int, shapes: Shapes) -> Usage:
        """The most tokens that a request can be billed for, with its output at the limit."""
        limit = max([self.output_cap(shapes), *output_limits(self.judge.extra_body)])
        return Usage(request_bytes + HIDDEN_TOKENS, limit)

    @property
    def _header_variables(self) -> list[str]:
        """The variables whose values the judge's `headers` send."""
        return [value.env for value in self.judge.headers.values() if isinstance(value, HeaderVariable)]

    def checked_url(self, root: Path, name: str) -> str:
        """This judge's base address, to which its key and the variables in its `headers` may go."""
        base_url = super().checked_url(root, name)
        for variable in self._header_variables:
            check_destination(root, name, [variable], base_url)
        return base_url

    def destination(self, root: Path, name: str) -> str:
        """Say where this judge's calls go, and with which variables."""
        return " and ".join([super().destination(root, name), *self._header_variables])

    def access(self, root: Path, name: str) -> Access:
        """Work out the address, key and headers of this judge's calls, with its own `headers` over ours."""
        access = super().access(root, name)
        headers = {header.lower(): value for header, value in access.headers.items()}
        secrets = []
        for header, value in self.judge.headers.items():
            if isinstance(value, str):
                headers[header.lower()] = value
            elif secret := read_key(root, (value.env,)):
                headers[header.lower()] = value.prefix + secret
                secrets.append(secret)
            else:
                raise UserError(
                    f"judges.{name}.headers.{header} needs {value.env}. Set it in the environment or in .env."
                )
        return replace(access, headers=headers, secrets=tuple(secrets))


def _laid_over(body: Mapping[str, Any], extra: Mapping[str, Any]) -> dict[str, Any]:
    """A request with extra fields. Objects merge, and null removes a field."""
    merged = dict(body)
    for key, value in extra.items():
        if value is None:
            merged.pop(key, None)
        elif isinstance(value, dict) and isinstance(merged.get(key), dict):
            merged[key] = _laid_over(merged[key], value)
        else:
            merged[key] = value
    return merged

"""The Codex CLI. A reply is what `codex exec --json` printed: one event per line."""

import re
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import model_validator

from judgetrial.common.answers import RATE_LIMITED, REJECTED, TRANSIENT, UNSENT, ParsedReply, Usage
from judgetrial.providers import contract, openai_common, text_answers
from judgetrial.providers.base import Shapes, State, by_status
from judgetrial.providers.json_values import dig, loads, one_line, text
from judgetrial.providers.key_rule import check_program
from judgetrial.providers.text_provider import Questions, TextProvider
from judgetrial.providers.text_reader import TextReader
from judgetrial.providers.transports import Transport
from judgetrial.providers.usage import checked_usage
from judgetrial.settings.judges import Effort, PromptedJudge

INSTRUCTIONS = "Answer from the message alone, in the JSON format that is required."
# The CLI needs instructions, so a prompt that has no system message gets these.
BARE_INSTRUCTIONS = "Answer from the message alone."
# Room for the CLI's whole stock prompt of 34 KB, should a release put back what we turn off.
HIDDEN_TOKENS = 36_000
# The CLI cannot cap its output, so this is an allowance and no bound.
OUTPUT_TOKENS = 4 * text_answers.REASONING_TOKENS
HARMLESS_ITEMS = ("agent_message", "reasoning", "error")

# The CLI reports failures as prose alone. The first match gives the status, and whether work may be billed.
FAILURES = [
    (r"reason: content_filter", "refused", True),
    (r"incomplete response", "truncated", True),
    (r"context window|exceeds the maximum length", "too_long", False),
    (r"^rate limit", RATE_LIMITED, False),
    (r"quota|usage limit|spend limit|credit|upgrade to|sign in|log in", REJECTED, False),
    (r"^connection failed", UNSENT, False),
    (r"flagged|usage polic|invalid prompt", "refused", True),
    (r"stream disconnected|high demand|at capacity|timed out", TRANSIENT, True),
]


class CodexJudge(PromptedJudge):
    """A model that is reached through the Codex CLI."""

    cost_is_modelled = True
    unfrozen_settings = frozenset({"command"})

    provider: Literal["codex"]
    effort: Effort | None = None
    command: str = "codex"
    """The program's name or path. Without `base_url` or `key_env`, it uses its own sign-in."""

    @model_validator(mode="after")
    def _one_turn(self) -> Self:
        if [message.role for message in self.prompt] not in ([], ["user"], ["system", "user"]):
            raise ValueError(
                "the Codex CLI takes a `prompt` of one user message, after at most one system message."
            )
        return self

    @property
    def gives_probabilities(self) -> bool:
        """No: the CLI prints only the answer."""
        return False


class Codex(TextProvider[CodexJudge]):
    """Runs the Codex CLI once for each call, and reads the events that it prints."""

    settings = CodexJudge
    endpoint = openai_common.endpoint("/responses")
    overhead = 100
    bounds_usage = False

    def request(self, state: State, questions: Questions) -> dict[str, Any]:
        """Build the model, prompt and schema from which the transport makes the CLI's command."""
        texts = {message.role: message.text for message in self.messages(state, questions)}
        schema = self.answer_schema(questions)
        return {
            "model": self.judge.model,
            **({"effort": self.judge.effort} if self.judge.effort else {}),
            "instructions": texts.get("system") or (INSTRUCTIONS if schema else BARE_INSTRUCTIONS),
            "prompt": texts["user"],
            **({"schema": schema} if schema else {}),
        }

    def worst_usage(self, request_bytes: int, shapes: Shapes) -> Usage:
        """A generous allowance of tokens. It is no bound, since the CLI cannot limit its output."""
        return Usage(request_bytes + HIDDEN_TOKENS, OUTPUT_TOKENS)

    def check_access(self, root: Path, name: str) -> None:
        """Raise a UserError if the CLI is missing, or has neither a sign-in nor a key."""
        self.open_transport(root, name)

    def open_transport(self, root: Path, name: str) -> Transport:
        """Prepare the CLI: with a key if the judge names an address or a key, and otherwise with its sign-in."""
        from judgetrial.providers.transports.codex_cli import CodexCli

        access = None if self._signs_in else self.access(root, name)
        return CodexCli(name, self._checked_command(root, name), self.judge.timeout, access)

    def destination(self, root: Path, name: str) -> str:
        """Say where this judge's calls go, and which program makes them."""
        host = "OpenAI, with Codex's own sign-in" if self._signs_in else super().destination(root, name)
        return f"{host}, through the program {self._checked_command(root, name)!r}"

    @property
    def _signs_in(self) -> bool:
        """Whether the CLI uses its own sign-in, and no key."""
        return not (self.judge.base_url or self.judge.key_env)

    def _checked_command(self, root: Path, name: str) -> str:
        """The program to run. Any but `codex` needs the user's leave."""
        check_program(root, name, self.judge.command, usual="codex", variable="JUDGETRIAL_CODEX_COMMAND")
        return self.judge.command

    @classmethod
    def read_usage(cls, reply: dict[str, Any]) -> Usage | None:
        """Read the token counts in the event that ends a turn."""
        counts = reply.get("usage")
        usage = checked_usage(
            input=dig(counts, "input_tokens"),
            output=dig(counts, "output_tokens"),
            cached=dig(counts, "cached_input_tokens"),
            cache_write=dig(counts, "cache_write_input_tokens"),
            reasoning=dig(counts, "reasoning_output_tokens"),
        )
        # Where the server gave no usage, the CLI prints zeros.
        return usage if usage and usage.input else None

    @classmethod
    def parse_with(cls, status: int, body: bytes, reader: TextReader) -> ParsedReply:
        """Read the answer or the failure in the printed events. With any status but 200, the body is stderr."""
        if status != 200:
            message = body.decode(errors="replace")
            too_long = _failure(message).status == "too_long"
            return ParsedReply("too_long" if too_long else REJECTED, one_line(message), billable=False)
        events = [loads(line) for line in body.splitlines()]
        # Events of the type `error` can be mere notices.
        ends = [event for event in events if dig(event, "type") in ("turn.completed", "turn.failed")]
        if not ends:
            return ParsedReply(TRANSIENT, "the CLI ended in the middle of its turn")
        if ends[-1]["type"] == "turn.failed":
            return _failure(text(dig(ends[-1], "error", "message")) or "")
        parsed = ParsedReply("ok", usage=cls.read_usage(ends[-1]))
        made = [event.get("item") for event in events if dig(event, "type") == "item.completed"]
        if any(dig(item, "type") not in HARMLESS_ITEMS for item in made):
            return contract.ended(parsed, "invalid", "the model used a tool")
        messages = [text(item.get("text")) for item in made if item["type"] == "agent_message"]
        if not (messages and messages[-1]):
            return contract.ended(parsed, "refused", "the turn ended without a message")
        return reader.read(parsed, messages[-1])


def _failure(message: str) -> ParsedReply:
    """Classify a failure by the words of the CLI's message."""
    if code := re.match(r"(?:unexpected status|exceeded retry limit, last status:) ([0-9]{3})", message):
        return by_status(int(code[1]), message[code.end() :])
    for pattern, status, billable in FAILURES:
        if re.search(pattern, message, re.IGNORECASE):
            return ParsedReply(status, one_line(message), billable=billable)
    # Words that we do not know stop the run, rather than being retried or held against the case.
    return ParsedReply(REJECTED, one_line(message))

"""Turning the text of a reply into answers: by a judge's `extract`, or else by our own reading."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from judgetrial.common.answers import Answer, ParsedReply
from judgetrial.providers import contract, text_answers
from judgetrial.providers.base import Shapes
from judgetrial.providers.extraction import NoAnswer, Rules, find_word, label_of
from judgetrial.providers.json_values import text
from judgetrial.providers.logprobs import add_probabilities, drop_impossible, probabilities_at, token_text
from judgetrial.providers.thinking import without_thinking


@dataclass(frozen=True)
class TextReader:
    """Reads the answers to these questions in the text of one reply."""

    shapes: Shapes
    rules: Rules
    recheck: bool
    """False for replies of journal format 1, whose answers stand as they were first read."""

    def read(
        self, parsed: ParsedReply, written: str, tokens: Sequence[Any] = (), elsewhere: str = ""
    ) -> ParsedReply:
        """Give a parsed reply the answers in its text, or the status that says why it has none, and return it.

        `tokens` are the text's logprobs, in the format of Chat Completions. `elsewhere` is read in place of
        an empty text.
        """
        if self.rules.keys() & self.shapes.keys():
            return self._read_by_rules(parsed, written.strip() or elsewhere, list(tokens))
        text_answers.read_text(parsed, written, self.shapes)
        if not written.strip():
            text_answers.rescue(parsed, elsewhere, self.shapes)
        if tokens:
            add_probabilities(parsed.answers, list(tokens), self.shapes)
        if self.recheck:
            text_answers.refuse_contradiction(parsed, written, self.shapes)
            if tokens:
                drop_impossible(parsed.answers, list(tokens), self.shapes)
        return parsed

    def _read_by_rules(self, parsed: ParsedReply, written: str, tokens: list[Any]) -> ParsedReply:
        """Read each question by its rule, and those that have none in our own way."""
        answers = {}
        if unruled := {name: shape for name, shape in self.shapes.items() if name not in self.rules}:
            rest = replace(self, shapes=unruled).read(ParsedReply("ok"), written, tokens)
            if rest.status != "ok":
                return contract.ended(parsed, "unparsed", f"`extract` has no rule for {', '.join(unruled)}")
            answers = rest.answers
        for name in self.shapes:
            if name in unruled:
                continue
            try:
                word = find_word(without_thinking(written), self.rules[name])
                label = label_of(word.text, self.rules[name], self.shapes[name])
            except NoAnswer as reason:
                return contract.ended(parsed, "unparsed", text(f"`extract.{name}` {reason}") or "")
            chances = self._probabilities(name, word.text, label, tokens) if tokens else None
            answers[name] = Answer(label=label, probabilities=chances)
        parsed.answers = {name: answers[name] for name in self.shapes}
        return parsed

    def _probabilities(self, name: str, word: str, label: str, tokens: list[Any]) -> dict[str, float] | None:
        """The labels' probabilities at the tokens in which a question's rule finds this same word."""
        written, rule = token_text(tokens), self.rules[name]
        try:
            among_tokens = find_word(written, rule)
        except NoAnswer:
            return None
        if among_tokens.text != word or among_tokens.start is None:
            return None
        start = len(written[: among_tokens.start].encode(errors="surrogateescape"))
        span = start, start + len(word.encode(errors="replace"))
        return probabilities_at(tokens, span, label, self.shapes[name], rule.labels)

"""Users' text as tokens, with nothing cut, dropped or taken for a control token."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from judgetrial.common.errors import brief
from judgetrial.providers.hf.prompts import LocalQuestion, Refusal, option_lines

Tokens = tuple[int, ...]

# Only letters and digits count as lost, so braces and symbols pass, and so does a name's odd accent.
STRAY_LETTERS = 2
LOST_SHARE = 0.1
LOST_LETTERS = 20
# A sign that compares two things changes the meaning if it is lost. One that opens a tag does not.
COMPARISON = re.compile(r"[≤≥≠]|[<>](?= ?[-=$\d])|(?<=\w )[<>](?= )")


class TokenReader:
    """Tokenizes users' text for one model, and refuses text that is too long or that the model cannot read."""

    def __init__(self, tokenizer: Any, limit: int) -> None:
        self.tokenizer = tokenizer
        self.limit = limit
        self.unknown = tokenizer.unk_token_id
        # T5's vocabulary holds "</s>" as an ordinary piece too, which split_special_tokens leaves whole.
        self.spelled = {
            token: tokenizer.convert_tokens_to_ids(list(tokenizer.convert_ids_to_tokens(token)))
            for token in tokenizer.all_special_ids
            if token != self.unknown
        }
        self.option = lru_cache(maxsize=4096)(self.plain)
        """An option's tokens. They are remembered, since most cases have the same options."""

    def inputs(self, text: str, pair: str | None = None, *, framed: bool = True) -> dict[str, Tokens]:
        """Tokenize a text, or a pair, into the model's inputs. `framed` adds the special tokens around it."""
        encoded = self.tokenizer(
            text,
            pair,
            add_special_tokens=framed,
            split_special_tokens=True,
            return_special_tokens_mask=True,
            return_attention_mask=False,
        )
        frame = encoded.pop("special_tokens_mask")
        pieces = [
            [token] if framing else self.spelled.get(token, [token])
            for token, framing in zip(encoded.pop("input_ids"), frame, strict=True)
        ]
        inputs = {
            name: tuple(value for value, piece in zip(values, pieces, strict=True) for _ in piece)
            for name, values in encoded.items()
        }
        return {"input_ids": tuple(token for piece in pieces for token in piece), **inputs}

    def plain(self, text: str) -> Tokens:
        """A text's tokens, with no special tokens around them."""
        return self.inputs(text, framed=False)["input_ids"]

    def check_length(self, length: int) -> None:
        """Raise a `Refusal` if so many tokens are past the model's limit."""
        if length > self.limit:
            raise Refusal("max_tokens_exceeded", f"{length} tokens; the model takes {self.limit}")

    def check_readable(
        self, question: LocalQuestion, prompts: Sequence[Tokens], options: Sequence[Tokens]
    ) -> None:
        """Raise a `Refusal` if the tokenizer loses a comparison or too many letters, or makes two options alike.

        Each part is checked alone, or long English instructions would hide the loss of a short note.
        """
        if any(self.unknown in prompt for prompt in prompts):
            parts = {f"field {brief(name)}": f"{name} {text}" for name, text in question.state.items()}
            parts["the instructions"] = f"{question.instructions} {question.hypothesis}"
            parts["the options"] = " ".join(option_lines(question))
            for place, text in parts.items():
                lost, letters = self._lost_letters(text), sum(map(str.isalnum, text))
                if lost >= LOST_LETTERS or lost > max(STRAY_LETTERS, LOST_SHARE * letters):
                    message = f"The model has no tokens for {lost} of the {letters} letters in {place}"
                    raise Refusal("unreadable_text", message)
                for sign in sorted(set(COMPARISON.findall(text))):
                    if self.unknown in self.plain(sign):
                        raise Refusal("unreadable_text", f"The model has no token for {sign} in {place}")
        if not all(options) or len(set(options)) < len(options):
            message = f"The model cannot tell the options of question {brief(question.id)} apart"
            raise Refusal("unreadable_text", message)

    def _lost_letters(self, text: str) -> int:
        """Count the letters and digits of a text that become the unknown token."""
        encoded = self.tokenizer(text, add_special_tokens=False, return_offsets_mapping=True)
        spans = zip(encoded["input_ids"], encoded["offset_mapping"], strict=True)
        lost = "".join(text[start:end] for token, (start, end) in spans if token == self.unknown)
        return sum(map(str.isalnum, lost.replace(self.tokenizer.unk_token, "")))

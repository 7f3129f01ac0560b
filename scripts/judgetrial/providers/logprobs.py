"""Option probabilities from the tokens that a chat model could have written."""

import json
import math
import re
from bisect import bisect_right
from collections.abc import Callable, Mapping
from functools import partial
from itertools import accumulate
from typing import Any

from judgetrial.common.answers import Answer
from judgetrial.common.records import Shape
from judgetrial.providers.base import Shapes
from judgetrial.providers.contract import NOISE
from judgetrial.providers.json_values import dig, is_number, items
from judgetrial.providers.labels import label_meant, spellings
from judgetrial.providers.thinking import end_of_thinking

# What may stand between a key and its label, and what may end a label.
OPENERS = b" \t\n\":*'"
CLOSERS = b" \t\n\",}.*'"
# The most that the probabilities at one token may sum to, allowing for half-precision logprobs.
MOST_MASS = 1.02


def add_probabilities(answers: dict[str, Answer], tokens: list[Any], shapes: Shapes) -> None:
    """Give each answer its labels' probabilities, worked out from the reply's token logprobs.

    An answer gets none if they cannot be told, or if they contradict the label that was written.
    """
    pieces = [_token_bytes(token) for token in tokens]
    written, ends = b"".join(pieces), list(accumulate(map(len, pieces)))
    for name, answer in answers.items():
        if answer.label is None or (span := _label_span(written, name, answer, shapes[name])) is None:
            continue
        if answer.rescued and _sums_past_one(tokens, ends, span):
            continue
        words = {word.encode(): meant for word, meant in spellings(shapes[name]).items()}
        starting = partial(_labels_starting, words=words)
        mass = _label_probabilities(tokens, pieces, ends, span, answer.label, shapes[name], starting)
        answer.probabilities = _normalised(mass, answer.label)


def token_text(tokens: list[Any]) -> str:
    """The text that tokens spell. Bytes that are not UTF-8 are kept as surrogates, so that offsets hold."""
    return b"".join(map(_token_bytes, tokens)).decode(errors="surrogateescape")


def probabilities_at(
    tokens: list[Any], span: tuple[int, int], label: str, shape: Shape, own_words: Mapping[str, str]
) -> dict[str, float] | None:
    """The labels' probabilities at the bytes in which `extract` found a label, or None if they cannot be told.

    `own_words` gives the label for each word that the judge writes in its place.
    """
    pieces = [_token_bytes(token) for token in tokens]
    ends = list(accumulate(map(len, pieces)))
    if _sums_past_one(tokens, ends, span):
        return None
    words = {word.encode(): meant for word, meant in spellings(shape).items()}
    words |= {word.encode(): label_meant(meant, shape) or meant for word, meant in own_words.items()}
    # The label's first token may begin earlier, as in `[[A`, and its last may end later.
    first = bisect_right(ends, span[0])
    lead = b"".join(pieces[first : first + 1])[: span[0] - (ends[first - 1] if first else 0)]

    def starting(start: bytes) -> set[str]:
        start = start.removeprefix(lead)
        if meant := _labels_starting(start, words):
            return meant
        ended = re.split(rb"[\])</]", start.lstrip(b" [("))[0]
        return _labels_starting(ended + b" ", words)

    return _normalised(_label_probabilities(tokens, pieces, ends, span, label, shape, starting), label)


def _normalised(mass: dict[str, float] | None, label: str) -> dict[str, float] | None:
    """The labels' shares of some probability, or None if they contradict the label that was written."""
    if not mass or mass[label] < max(mass.values()) - NOISE:
        return None
    total = math.fsum(mass.values())
    return {each: share / total for each, share in mass.items()} if total else None


def drop_impossible(answers: dict[str, Answer], tokens: list[Any], shapes: Shapes) -> None:
    """Take away the probabilities of each answer whose label's logprobs sum past one."""
    pieces = [_token_bytes(token) for token in tokens]
    written, ends = b"".join(pieces), list(accumulate(map(len, pieces)))
    for name, answer in answers.items():
        span = _label_span(written, name, answer, shapes[name]) if answer.probabilities else None
        if span and _sums_past_one(tokens, ends, span):
            answer.probabilities = None


def _sums_past_one(tokens: list[Any], ends: list[int], span: tuple[int, int]) -> bool:
    """Whether any token of a label and its listed alternatives are together more than certain."""
    for token in tokens[bisect_right(ends, span[0]) : bisect_right(ends, span[1] - 1) + 1]:
        others = [
            top for top in items(dig(token, "top_logprobs")) if _token_bytes(top) != _token_bytes(token)
        ]
        if math.fsum(map(_probability, [token, *others])) > MOST_MASS:
            return True
    return False


def _token_bytes(token: Any) -> bytes:
    # A token can be part of a character, so its bytes say more than its text.
    raw = items(dig(token, "bytes"))
    if raw and all(type(byte) is int and 0 <= byte < 256 for byte in raw):
        return bytes(raw)
    return str(dig(token, "token") or "").encode(errors="replace")


def _label_span(written: bytes, name: str, answer: Answer, shape: Shape) -> tuple[int, int] | None:
    """Find the bytes of the label in the written text: as the value of the question's key, or else at the end."""
    words = [word for word, meant in spellings(shape).items() if meant == answer.label]
    value = b"(" + b"|".join(re.escape(word.encode()) for word in words) + b")"
    key = re.escape(json.dumps(name, ensure_ascii=False).encode())
    patterns, start = [key + rb'\s*:\s*"?' + value], 0
    if answer.rescued:
        # Amid prose or thinking, only the key shows which tokens are the answer.
        start = end_of_thinking(written.decode("latin-1"))
    else:
        patterns.append(value + rb"[\s*\"'.]*\Z")
    for pattern in patterns:
        if matches := list(re.compile(pattern, re.IGNORECASE).finditer(written, start)):
            return matches[-1].span(1)
    return None


def _label_probabilities(
    tokens: list[Any],
    pieces: list[bytes],
    ends: list[int],
    span: tuple[int, int],
    label: str,
    shape: Shape,
    starting: Callable[[bytes], set[str]],
) -> dict[str, float] | None:
    """Work out each label's probability from the tokens with which the written label starts.

    At each token, the probability of every alternative goes to the labels that it could begin. The walk ends
    when only the written label is possible. None if a token lists no alternatives. `pieces` are the tokens'
    bytes, `ends` their end offsets, and `span` the label's place in the text. `starting` gives the labels that
    some bytes could begin.
    """
    mass = dict.fromkeys(shape.labels, 0.0)
    p_path, prefix, possible = 1.0, b"", set(shape.labels)
    for i in range(bisect_right(ends, span[0]), len(tokens)):
        alternatives = {_token_bytes(top): _probability(top) for top in items(dig(tokens[i], "top_logprobs"))}
        if not alternatives:
            return None
        p_written = alternatives.pop(pieces[i], None) or _probability(tokens[i])
        still_possible = starting(prefix + pieces[i]) & possible or {label}
        seen, diverted = set(still_possible), dict.fromkeys(possible, 0.0)
        for piece, probability in alternatives.items():
            meant = starting(prefix + piece) & possible
            for other in meant:
                diverted[other] += probability / len(meant)
            seen |= meant
        # An unlisted label may have as much as the least likely listed token, so it is not given zero.
        p_unlisted = max(0.0, 1 - p_written - math.fsum(alternatives.values()))
        for other in (unseen := possible - seen):
            diverted[other] += min(p_unlisted / len(unseen), p_written, *alternatives.values())
        # Renormalise at every token, as a schema does. Otherwise only the written label would lose
        # probability to tokens that lead to no label, and would seem less likely than it is.
        p_path /= p_written + math.fsum(diverted.values()) or 1
        for other, probability in diverted.items():
            mass[other] += p_path * probability
        p_path, prefix, possible = p_path * p_written, prefix + pieces[i], still_possible
        if len(possible) == 1:
            break
    mass[label] += p_path
    return mass


def _probability(token: Any) -> float:
    """A token's probability, or zero if its logprob is missing or nonsense."""
    logprob = dig(token, "logprob")
    if type(logprob) in (int, float) and is_number(abs(logprob), 700):
        return math.exp(min(logprob, 0))
    return 0.0


def _labels_starting(start: bytes, words: dict[bytes, str]) -> set[str]:
    """The labels that have a spelling which starts with, or is the whole of, these bytes."""
    start = start.lstrip(OPENERS)
    if not start:
        return set()
    for form in (start, start.lower()):
        if meant := {
            label for word, label in words.items() if word.startswith(form) or word == form.rstrip(CLOSERS)
        }:
            return meant
    return set()

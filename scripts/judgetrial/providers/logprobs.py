"""Option probabilities from the tokens that a chat model could have written."""

import json
import math
import re
from bisect import bisect_right
from itertools import accumulate
from typing import Any

from judgetrial.common.answers import Answer
from judgetrial.common.records import Shape
from judgetrial.providers.base import Shapes
from judgetrial.providers.contract import NOISE
from judgetrial.providers.json_values import dig, is_number, items
from judgetrial.providers.text_answers import spellings

# What may stand between a key and its label, and what may end a label.
OPENERS = b" \t\n\":*'"
CLOSERS = b" \t\n\",}.*'"


def add_probabilities(answers: dict[str, Answer], tokens: list[Any], shapes: Shapes) -> None:
    """Answers whose probabilities cannot be told, or contradict the written label, get none."""
    pieces = [_bytes(token) for token in tokens]
    written, ends = b"".join(pieces), list(accumulate(map(len, pieces)))
    for name, answer in answers.items():
        if answer.label is None or (span := _span(written, name, answer.label, shapes[name])) is None:
            continue
        mass = _mass(tokens, pieces, ends, span, answer.label, shapes[name])
        if mass and mass[answer.label] >= max(mass.values()) - NOISE and (total := math.fsum(mass.values())):
            answer.probabilities = {label: share / total for label, share in mass.items()}


def _bytes(token: Any) -> bytes:
    # A token can be part of a character, so its bytes say more than its text.
    raw = items(dig(token, "bytes"))
    if raw and all(type(byte) is int and 0 <= byte < 256 for byte in raw):
        return bytes(raw)
    return str(dig(token, "token") or "").encode(errors="replace")


def _span(written: bytes, name: str, label: str, shape: Shape) -> tuple[int, int] | None:
    """Where the label stands: as the value of the question's key, or else at the very end."""
    words = [word for word, meant in spellings(shape).items() if meant == label]
    value = b"(" + b"|".join(re.escape(word.encode()) for word in words) + b")"
    key = re.escape(json.dumps(name, ensure_ascii=False).encode())
    for pattern in (key + rb'\s*:\s*"?' + value, value + rb"[\s*\"'.]*\Z"):
        if matches := list(re.finditer(pattern, written, re.IGNORECASE)):
            return matches[-1].span(1)
    return None


def _mass(
    tokens: list[Any], pieces: list[bytes], ends: list[int], span: tuple[int, int], label: str, shape: Shape
) -> dict[str, float] | None:
    """Follow the written tokens until they single out the label, sharing out the roads not taken."""
    words = {word.encode(): meant for word, meant in spellings(shape).items()}
    mass = dict.fromkeys(shape.labels, 0.0)
    reach, prefix, possible = 1.0, b"", set(shape.labels)
    for i in range(bisect_right(ends, span[0]), len(tokens)):
        others = {_bytes(top): _chance(top) for top in items(dig(tokens[i], "top_logprobs"))}
        if not others:
            return None
        own = others.pop(pieces[i], None) or _chance(tokens[i])
        going_on = _meant(prefix + pieces[i], words) & possible or {label}
        seen, aside = set(going_on), dict.fromkeys(possible, 0.0)
        for piece, chance in others.items():
            meant = _meant(prefix + piece, words) & possible
            for other in meant:
                aside[other] += chance / len(meant)
            seen |= meant
        # An unlisted label may have as much as the least likely listed token, so it is not given zero.
        left = max(0.0, 1 - own - math.fsum(others.values()))
        for other in (unseen := possible - seen):
            aside[other] += min(left / len(unseen), own, *others.values())
        # Scaled at every token, as a schema scales it. Otherwise only the written road would lose
        # what goes to words that are no label, and the written label would seem less likely than it is.
        reach /= own + math.fsum(aside.values()) or 1
        for other, chance in aside.items():
            mass[other] += reach * chance
        reach, prefix, possible = reach * own, prefix + pieces[i], going_on
        if len(possible) == 1:
            break
    mass[label] += reach
    return mass


def _chance(token: Any) -> float:
    logprob = dig(token, "logprob")
    return (
        math.exp(min(logprob, 0)) if type(logprob) in (int, float) and is_number(abs(logprob), 700) else 0.0
    )


def _meant(start: bytes, words: dict[bytes, str]) -> set[str]:
    """The labels that a text may be the start, or the whole, of."""
    start = start.lstrip(OPENERS)
    if not start:
        return set()
    for form in (start, start.lower()):
        if meant := {
            label for word, label in words.items() if word.startswith(form) or word == form.rstrip(CLOSERS)
        }:
            return meant
    return set()

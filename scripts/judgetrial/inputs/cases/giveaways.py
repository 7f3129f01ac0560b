"""Tells from its content whether a field of the state gives the gold label away."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from judgetrial.inputs.cases.options import LETTERS
from judgetrial.inputs.values import as_text, as_yes_no, fold

# So many cases of each label are enough to tell.
CASES_PER_LABEL = 300
# With fewer cases, a field may match gold, or the right option's text, by chance.
FEWEST_COPIES, FEWEST_OPTION_TEXTS = 8, 3
# A copy may have a few typing errors.
MATCHING_SHARE = 0.95
# The chance, at most, that a field which has nothing to do with gold is taken for a code of it.
CHANCE = 1e-6
LONGEST_CODE, MOST_WORDS_IN_CODE = 40, 3
# Of a list, only the first items are compared.
MOST_ITEMS = 10
# A field named so is the case itself, which is meant to decide the label, however few its values are.
INPUT_WORDS = frozenset({
    "text", "question", "prompt", "input", "instruction", "query", "response", "output", "reply", "completion",
    "message", "sentence", "review", "ticket", "premise", "hypothesis", "claim", "summary", "conversation",
    "질문", "문제", "지문", "응답", "답변",
})  # fmt: skip


class LabelledState(NamedTuple):
    """What a judge sees of one case, with the answer to one question."""

    state: Mapping[str, Any]
    gold: str
    right_option: str = ""
    """The text of the gold option, where the question has one."""


def leaves(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    """List the single values inside a cell, each with its path, such as `review.labels.0`."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from leaves(inner, f"{path}.{key}")
    elif isinstance(value, list):
        for position, inner in enumerate(value[:MOST_ITEMS]):
            yield from leaves(inner, f"{path}.{position}")
    else:
        yield path, value


def is_short(text: str) -> bool:
    """Whether a text is as short as a label or a code is."""
    return len(text) <= LONGEST_CODE and len(text.split()) <= MOST_WORDS_IN_CODE


def giveaways(cases: Iterable[LabelledState], compared: Collection[str] = ()) -> dict[str, str]:
    """Find the state's fields that give gold away beyond doubt. Maps each to a phrase that says how.

    `compared` names the two fields of a pair. They are the options, and so give nothing away.
    """
    sample = _sample(cases)
    golds = [fold(case.gold) for case in sample]
    if len(set(golds)) < 2:
        return {}
    texts: dict[tuple[str, str], list[str]] = defaultdict(lambda: [""] * len(sample))
    for row, case in enumerate(sample):
        for field, cell in case.state.items():
            for path, value in leaves(cell, field):
                texts[field, path][row] = fold(as_text(value))
    right_options = [_right_option_texts(case) for case in sample]
    reasons: dict[str, str] = {}
    for (field, path), values in texts.items():
        if field in compared:
            continue
        is_right_option = [value in right for value, right in zip(values, right_options, strict=True)]
        if len(sample) >= FEWEST_OPTION_TEXTS and _holds_for_every_label(is_right_option, golds):
            reason = "is the text of the right option"
        elif len(texts) == 1:
            # The only thing that a judge sees is the case itself, however short it is.
            continue
        elif len(sample) >= FEWEST_COPIES and _is_copy(values, golds):
            reason = "is the gold label"
        elif not _is_named_as_input(path) and _is_code(values, golds):
            reason = "has one gold label for each of its few values"
        else:
            continue
        reasons.setdefault(field, reason if path == field else f"holds {path!r}, which {reason}")
    return reasons


def chance_of_fixing_gold(values: Sequence[object], golds: Sequence[str]) -> float:
    """The chance that unrelated values would each come with one gold label alone. It is 1 if these do not."""
    sizes = Counter(values)
    if len(set(zip(values, golds, strict=True))) > len(sizes):
        return 1.0
    shares = [count / len(golds) for count in Counter(golds).values()]
    return math.prod(sum(share**size for share in shares) for size in sizes.values())


def _is_named_as_input(path: str) -> bool:
    """Whether a name ends like `user_text` or `response_2`, or is one of several answers, like `answer_a`."""
    words = re.findall(r"[^\W\d_]{2,}", fold(path))
    return bool(INPUT_WORDS.intersection(words[-1:]) or re.search(r"answer_?[ab12]$", fold(path)))


def _sample(cases: Iterable[LabelledState]) -> list[LabelledState]:
    """Take the first cases of each label. A repeated state counts once, as it is no further evidence."""
    by_label: dict[str, dict[str, LabelledState]] = defaultdict(dict)
    for case in cases:
        if len(by_label[case.gold]) < CASES_PER_LABEL:
            by_label[case.gold].setdefault(repr(case.state), case)
    return [case for distinct in by_label.values() for case in distinct.values()]


def _right_option_texts(case: LabelledState) -> set[str]:
    """Collect the right option's text, from the question or from options that the state itself lists."""
    candidates = [case.right_option, case.state.get(case.gold)]
    for cell in case.state.values():
        if isinstance(cell, dict):
            candidates.append(cell.get(case.gold))
        elif isinstance(cell, list):
            candidates.append(dict(zip(LETTERS, cell, strict=False)).get(case.gold))
    return {fold(text) for text in candidates if isinstance(text, str)} - {"", fold(case.gold)}


def _holds_for_every_label(matches: Sequence[bool], golds: Sequence[str]) -> bool:
    """Whether nearly all cases of each label match. A field that only matches the commonest label does not."""
    matching = Counter(gold for gold, match in zip(golds, matches, strict=True) if match)
    return all(matching[gold] >= MATCHING_SHARE * count for gold, count in Counter(golds).items())


def _is_copy(values: Sequence[str], golds: Sequence[str]) -> bool:
    """Whether the values are the gold labels, in any spelling of yes and no."""
    matches = [_plain_label(value) == _plain_label(gold) for value, gold in zip(values, golds, strict=True)]
    # A rare label could be matched by a field that is nearly constant.
    is_varied = len(golds) - max(Counter(golds).values()) >= 2
    return is_varied and _holds_for_every_label(matches, golds)


def _plain_label(text: str) -> str:
    try:
        return as_yes_no(text) or ""
    except ValueError:
        return text


def _is_code(values: Sequence[str], golds: Sequence[str]) -> bool:
    """Whether the values are gold under other names: a few short ones, each with one gold label."""
    distinct = set(values)
    is_few = len(distinct) <= 2 * len(set(golds)) and all(map(is_short, distinct))
    return is_few and chance_of_fixing_gold(values, golds) < CHANCE

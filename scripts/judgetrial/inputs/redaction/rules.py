"""What a rule of redaction is, and the rules for personal data and for a study's own patterns."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import regex

from judgetrial.common.errors import UserError
from judgetrial.common.limits import PATTERN_SECONDS

# The start of a word. In JSON or a URL, the escape of a space or a line break ends in a letter or a digit.
WORD_START = r"(?<![A-Za-z0-9](?<!\\[nrt]|%[0-9A-F]{2}|\\u[0-9a-fA-F]{4}))"
NUMBER_START = WORD_START + r"(?<!_|[0-9A-Za-z][.-])"
NUMBER_END = r"(?![0-9A-Za-z_]|[.-][0-9A-Za-z])"
CHARACTERS_PER_TIME_LIMIT = 1_000_000


@dataclass(frozen=True)
class Rule:
    """One way to find a kind of secret. The secret is the pattern's group `secret`, or else its whole match."""

    kind: str
    pattern: regex.Pattern
    keywords: tuple[str, ...] = ()
    """In lower case. If there are any, only a text that holds one of them is searched."""
    confirms: Callable[[str], bool] | None = None
    """A further test of a match, such as its check digit."""
    guessable: bool = False
    """Whether such values are few enough for someone to try them all against a hash."""
    by_context: bool = False
    """Whether the secret is told by what stands beside it, so that it would be missed where it stands alone."""
    timed: bool = False

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        """Find the start and end of each secret in a text."""
        seconds = PATTERN_SECONDS * (1 + len(text) // CHARACTERS_PER_TIME_LIMIT) if self.timed else None
        group = self.pattern.groupindex.get("secret", 0)
        try:
            matches = list(self.pattern.finditer(text, timeout=seconds))
        except TimeoutError:
            raise UserError(
                f"cases.redact.patterns.{self.kind}: the pattern takes too long. Simplify it: "
                "a repeat inside a repeat, such as (a+)+, is the usual cause."
            ) from None
        for match in matches:
            if match[group] and (self.confirms is None or self.confirms(match[group])):
                yield match.span(group)


def own_rule(name: str, pattern: str) -> Rule:
    """Make the rule for one of a study's own patterns."""
    return Rule(name, regex.compile(pattern, regex.MULTILINE), guessable=True, timed=True)


def personal_rule(kind: str) -> Rule:
    """Make the rule for one kind of personal data."""
    pattern = regex.compile(_PERSONAL[kind], regex.VERBOSE)
    keywords = ("@",) if kind == "email" else ()
    return Rule(kind, pattern, keywords, _passes_luhn if kind == "card" else None, guessable=True)


def _passes_luhn(number: str) -> bool:
    """Whether a number has the length and the check digit of a payment card's."""
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    doubled = sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])
    return 14 <= len(digits) <= 19 and (sum(digits[::2]) + doubled) % 10 == 0


# Each number's pattern opens with a lookahead for its first character, which makes the search much quicker.
_PERSONAL = {
    "email": r"""(?ra)                     # searched backwards, from the domain
        (?!(?<=\\)[nrt]) [\w.%+-]{1,64} (?<!\bgit) @ (?!\dx\.) (?:[A-Za-z0-9-]{1,63}\.){1,8} [A-Za-z]{2,24} \b""",
    "phone": rf"""(?a) (?=[+(0-9]) {NUMBER_START} (?:
          \+[1-9] (?:[ .()-]{{0,2}}\d){{8,14}}                             # international
        | (?:1[ .-])? (?:\([2-9]\d\d\)[ ]?|[2-9]\d\d[.-]) \d{{3}}[ .-]\d{{4}}  # North American
        | 0\d{{1,3}} [ -] \d{{3,4}} [ -] \d{{4}} | 010\d{{8}}              # with a trunk prefix, as in Korea
        ) {NUMBER_END}""",
    "card": rf"""(?a) (?=[2-6]) {NUMBER_START} (?:
          \d{{14,19}} | \d{{4}}(?:[ -]\d{{4}}){{3}} | \d{{4}}[ -]\d{{6}}[ -]\d{{4,5}}
        ) {NUMBER_END}""",
    "national_id": rf"""(?a) (?=[0-9A-Z]) {NUMBER_START} (?:
          \d{{3}}-\d\d-\d{{4}}                                             # US social security
        | \d\d(?:0[1-9]|1[0-2])[0-3]\d-[1-8]\d{{6}}                        # Korean resident registration
        | [A-Z]{{2}}(?:[ ]?\d\d){{3}}[ ]?[A-D]                             # UK national insurance
        ) {NUMBER_END}""",
}

"""Replace the secrets in a case with masks that depend on nothing but the secret."""

import hmac
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from ahocorasick_rs import BytesAhoCorasick, Implementation

from judgetrial.inputs.redaction.credentials import CREDENTIAL, credential_rules
from judgetrial.inputs.redaction.rules import Rule, own_rule, personal_rule
from judgetrial.inputs.runs.model import Run
from judgetrial.inputs.runs.packets import COLOUR
from judgetrial.settings.redaction import Redaction

TAG_LENGTH = 8
# A shorter credential may be a password that a person chose.
SHORTEST_RANDOM = 20
# A credential is looked for outside its context only if it cannot be a plain word, such as `postgres`.
UNLIKE_A_WORD = re.compile(r"(?=.*[^A-Za-z_.-]).{8,}|.{24,}")
# A private key is the same key however its lines are broken.
LINE_BREAKS = re.compile(r"\s|\\+[nr]")


class Secret(NamedTuple):
    """Where a secret stands in a text, and the rule that matched it."""

    start: int
    end: int
    rule: Rule


class Redactor:
    """Masks cases by a task's `redact` settings. Each method treats what it is given as one case."""

    def __init__(self, settings: Redaction) -> None:
        self.salt = settings.salt or ""
        self.rules = [
            *(credential_rules() if settings.secrets else []),
            *map(personal_rule, settings.personal),
            *(own_rule(name, pattern) for name, pattern in settings.patterns.items()),
        ]
        self.without_keywords = [index for index, rule in enumerate(self.rules) if not rule.keywords]
        self.rule_of_keyword = [index for index, rule in enumerate(self.rules) for _ in rule.keywords]
        self.keywords = BytesAhoCorasick(
            [keyword.encode() for rule in self.rules for keyword in rule.keywords],
            implementation=Implementation.DFA,
        )

    def mask_run(self, run: Run) -> tuple[Run, Counter[str]]:
        """Give a copy of a run with its secrets masked, and the number of different secrets of each kind."""
        texts = [text for step in run.steps for text in (step.text, step.command, step.speaker)]
        changed, counts = self._mask([*texts, *_texts(run.fields)])
        if not changed:
            return run, counts
        steps = [
            replace(
                step,
                text=changed.get(step.text, step.text),
                command=changed.get(step.command, step.command),
                speaker=changed.get(step.speaker, step.speaker),
            )
            if changed.keys() & {step.text, step.command, step.speaker}
            else step
            for step in run.steps
        ]
        return replace(run, steps=steps, fields=_replaced(run.fields, changed)), counts

    def mask_value(self, value: Any) -> tuple[Any, Counter[str]]:
        """Mask a text, or the texts inside lists and mappings. Also counts the different secrets of each kind."""
        changed, counts = self._mask(_texts(value))
        return _replaced(value, changed) if changed else value, counts

    def _mask(self, texts: Iterable[str]) -> tuple[dict[str, str], Counter[str]]:
        """Mask the texts of one case. Maps each text that has a secret to its masked form, and counts them."""
        if not self.rules:
            return {}, Counter()
        # A colour code, such as grep puts around a match, can split a key.
        plain = {text: COLOUR.sub("", text) for text in texts if text}
        secrets = {text: list(self._find(text)) for text in plain.values()}
        if not any(secrets.values()):
            return {}, Counter()
        _add_echoes(secrets)
        changed = {}
        kinds: dict[str, str] = {}
        for original, text in plain.items():
            parts, done = [], 0
            for start, end, rule in _merged(secrets[text]):
                value = LINE_BREAKS.sub("", text[start:end])
                kinds.setdefault(value, rule.kind)
                parts += [text[done:start], self._mask_of(value, rule)]
                done = end
            if parts:
                changed[original] = "".join([*parts, text[done:]])
        return changed, Counter(kinds.values())

    def _find(self, text: str) -> Iterator[Secret]:
        """Apply to a text, in their order, the rules whose keywords it holds."""
        hits = self.keywords.find_matches_as_indexes(text.lower().encode(errors="replace"), overlapping=True)
        chosen = {self.rule_of_keyword[keyword] for keyword, _, _ in hits}
        for index in sorted(chosen.union(self.without_keywords)):
            rule = self.rules[index]
            yield from (Secret(start, end, rule) for start, end in rule.spans(text))

    def _mask_of(self, value: str, rule: Rule) -> str:
        """Write a secret's mask. It has a tag only where the tag cannot serve to test guesses."""
        guessable = rule.guessable or (rule.kind == CREDENTIAL and len(value) < SHORTEST_RANDOM)
        if guessable and not self.salt:
            return f"[masked {rule.kind}]"
        tag = hmac.digest(self.salt.encode(), value.encode(errors="replace"), "sha256").hex()
        return f"[masked {rule.kind} {tag[:TAG_LENGTH]}]"


def _add_echoes(secrets: dict[str, list[Secret]]) -> None:
    """Add the other places where a case has a credential that its context gave away in one place."""
    rules = {
        text[start:end]: rule
        for text, in_text in secrets.items()
        for start, end, rule in in_text
        if rule.by_context and UNLIKE_A_WORD.fullmatch(text[start:end])
    }
    for text, in_text in secrets.items():
        for value, rule in rules.items():
            if value in text:
                in_text += [Secret(*match.span(), rule) for match in re.finditer(re.escape(value), text)]


def _merged(secrets: list[Secret]) -> list[Secret]:
    """Put secrets in order, and join those that overlap under the rule of the first and longest."""
    merged: list[Secret] = []
    for secret in sorted(secrets, key=lambda secret: (secret.start, -secret.end)):
        if merged and secret.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(secret.end, merged[-1].end))
        else:
            merged.append(secret)
    return merged


def _texts(value: Any) -> Iterator[str]:
    """List the texts in a value, at any depth. The keys of a mapping are names, and are left out."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def _replaced(value: Any, changed: dict[str, str]) -> Any:
    """Copy a value, with each of its texts replaced as `changed` says."""
    if isinstance(value, dict):
        return {key: _replaced(item, changed) for key, item in value.items()}
    if isinstance(value, list):
        return [_replaced(item, changed) for item in value]
    return changed.get(value, value) if isinstance(value, str) else value

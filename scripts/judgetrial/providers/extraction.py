"""Finding answers in a reply's text by the rules that a judge's `extract` gives."""

import re
from collections.abc import Mapping

from judgetrial.common.answers import Answer, ParsedReply
from judgetrial.providers import contract
from judgetrial.providers.base import Shapes
from judgetrial.providers.labels import label_meant
from judgetrial.settings.prompts import Extract

Rules = Mapping[str, Extract]


def read_by_rules(parsed: ParsedReply, written: str, shapes: Shapes, rules: Rules) -> None:
    """Give a parsed reply the answers that the rules find in its text, or make it `unparsed`."""
    answers = {}
    for name, shape in shapes.items():
        rule = rules[name]
        matches = re.findall(rule.pattern or ".+", written)
        label = label_meant(rule.labels.get(matches[-1], matches[-1]), shape) if matches else None
        if label is None:
            contract.ended(parsed, "unparsed", f"`extract.{name}` finds no answer in the reply")
            return
        answers[name] = Answer(label=label)
    parsed.answers = answers

"""The request that a policy was made for, built again for a new case."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from judgetrial.common.hashing import encode
from judgetrial.common.windows import split_into_windows
from judgetrial.policies.frozen import Policy
from judgetrial.providers import PROVIDERS
from judgetrial.providers.base import WordedQuestion


def build_requests(
    policy: Policy, state: Mapping[str, Any], options: Mapping[str, Mapping[str, str]]
) -> list[bytes]:
    """Encode the cheap judge's requests about one state, without the fields that the study did not show."""
    template = policy.template
    if template is None:
        raise ValueError(
            "This policy holds no request: it was made from recorded answers, for several tasks or by an "
            "earlier release. Build yours like those that the judge was asked with."
        )
    if missing := [field for field in template.state if field not in state]:
        raise ValueError(f"The state lacks {', '.join(missing)}. The judge saw {', '.join(template.state)}.")
    questions = {name: WordedQuestion(**worded) for name, worded in template.questions.items()}
    for name, question in questions.items():
        if question.options:
            continue
        if name not in options:
            raise ValueError(f"Each case has its own options. Pass options={{{name!r}: {{label: text}}}}.")
        questions[name] = replace(question, options=dict(options[name]))
    provider = PROVIDERS[policy.provider]
    judge = provider.settings.model_validate(template.judge)
    states = [{field: state[field] for field in template.state}]
    if template.bound:
        windows = split_into_windows(state[template.packet_fields[0]], template.bound)
        states = [states[0] | dict.fromkeys(template.packet_fields, window.text) for window in windows]
    return [encode(provider(judge).request(shown, questions)) for shown in states]

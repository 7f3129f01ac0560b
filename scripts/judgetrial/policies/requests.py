"""The request that a policy was made for, built again for a new case."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from judgetrial.common.hashing import encode
from judgetrial.policies.frozen import Policy
from judgetrial.providers import PROVIDERS
from judgetrial.providers.base import WordedQuestion


def build_request(
    policy: Policy, state: Mapping[str, Any], options: Mapping[str, Mapping[str, str]]
) -> bytes:
    """Encode the cheap judge's request about one state. Fields that the study did not show are left out."""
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
    return encode(provider(judge).request({field: state[field] for field in template.state}, questions))

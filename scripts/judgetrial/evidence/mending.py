"""What an `extract` that was mended after a call may change: every answer, but no route that was taken."""

from typing import Any

from pydantic import TypeAdapter

from judgetrial.common.records import Manifest
from judgetrial.settings.judges import Judge
from judgetrial.settings.prompts import Extract
from judgetrial.study.cascade import Cascade
from judgetrial.study.schema import CASCADE, ESCALATE


def takes_routes(manifest: Manifest, stage: str) -> bool:
    """Whether a stage's answers send cases to the strong judge as they come."""
    if stage == ESCALATE:
        return Cascade.model_validate(manifest.design["cascade"]).policy.audits
    return stage == CASCADE


def with_rules(judge: Judge, rules: dict[str, Any]) -> Judge:
    """A judge as it was when it had these stored rules as its `extract`."""
    return judge.model_copy(update={"extract": TypeAdapter(dict[str, Extract]).validate_python(rules)})

"""Inspect's logs. A .json log is read here, and a .eval archive once it is unpacked to the same shape."""

import math
from collections.abc import Iterator
from typing import Any

from judgetrial.inputs.logs.model import ERROR, GradedOutput, LogFormat, Record, Verdict, pass_label, total
from judgetrial.inputs.values import as_text

_GRADES = {"C": "yes", "I": "no", "N": "no", "P": "partial"}
_RUBRICS = {
    "model_graded_qa": "The output answers the input in a way that meets the criterion in `expected`.",
    "model_graded_fact": "The output contains the facts in `expected`, whatever its style.",
}
_INPUT_TOKENS = ("input_tokens", "input_tokens_cache_read", "input_tokens_cache_write")


def records(values: list[Record]) -> list[Record]:
    """Find the samples: one for each epoch of each item in the dataset."""
    spec = values[0].get("eval")
    if len(values) > 1 or not isinstance(spec, dict) or "task_id" not in spec:
        return []
    if not values[0].get("samples"):
        raise ValueError("it holds no samples, as when Inspect runs with --no-log-samples")
    return list(values[0]["samples"])


def read(samples: list[Record]) -> list[GradedOutput]:
    """Make cases of the samples. Epochs are repeats if they gave the same output, and else cases of one family."""
    samples = sorted(samples, key=lambda sample: (str(sample["id"]), sample["epoch"]))
    outputs = [
        GradedOutput(
            id=str(sample["id"]),
            family=str(sample["id"]),
            state=_state(sample),
            verdicts=list(_verdicts(sample)),
            repeat=int(sample["epoch"]) - 1,
        )
        for sample in samples
    ]
    first = {output.id: output.state for output in outputs if output.repeat == 0}
    if any(output.state != first.get(output.id) for output in outputs):
        for output in outputs:
            output.id, output.repeat = f"{output.id}-epoch-{output.repeat + 1}", 0
    return outputs


def _state(sample: Record) -> Record:
    """Take the input, the output and the target from a sample."""
    attachments = sample.get("attachments") or {}

    def text(content: str | list[Record]) -> str:
        if isinstance(content, list):
            return "\n".join(text(part["text"]) for part in content if part["type"] == "text")
        if content.startswith("attachment://"):
            return str(attachments[content.removeprefix("attachment://")])
        return content

    given, output, target = sample["input"], sample.get("output") or {}, sample.get("target")
    if isinstance(given, list):
        given = "\n\n".join(f"{message['role']}: {text(message['content'])}" for message in given)
    completion = output.get("completion")
    if not completion and output.get("choices"):
        completion = output["choices"][0]["message"]["content"]
    return {
        "input": text(given),
        "choices": sample.get("choices"),
        "output": text(completion or ""),
        "expected": "\n".join(target) if isinstance(target, list) else target,
    }


def _verdicts(sample: Record) -> Iterator[Verdict]:
    """Read a sample's scores. A score with several named values is a verdict for each."""
    for scorer, score in (sample.get("scores") or {}).items():
        calls = _grader_calls(sample.get("events") or [], scorer)
        usages = [call["output"].get("usage") or {} for call in calls]
        # Older versions grade a reply that they cannot parse as incorrect.
        unparsed = (score.get("explanation") or "").startswith("Grade not found in model output")
        value = score.get("value")
        parts = (
            {f"{scorer} {key}": v for key, v in value.items()} if isinstance(value, dict) else {scorer: value}
        )
        for name, part in parts.items():
            verdict = Verdict(
                name=name,
                label=ERROR if unparsed else _label(part),
                by_model=bool(calls) or scorer.startswith("model_graded"),
                rubric=_RUBRICS.get(scorer.rstrip("0123456789"), ""),
                model=calls[0]["model"] if calls else None,
                score=part if type(part) in (int, float) and math.isfinite(part) else None,
            )
            # The values of one scorer come from the same calls, so each bears an equal share.
            if usages and all(usages):
                sent = sum(usage.get(key) or 0 for usage in usages for key in _INPUT_TOKENS)
                verdict.input_tokens = round(sent / len(parts))
                verdict.output_tokens = round(sum(usage["output_tokens"] for usage in usages) / len(parts))
            if (cost := total(usage.get("total_cost") for usage in usages)) is not None:
                verdict.cost_usd = cost / len(parts)
            if (seconds := total(call.get("working_time") for call in calls)) is not None:
                verdict.latency_s = seconds / len(parts)
            yield verdict


def _label(value: Any) -> str:
    """Read a score's value as a label. Inspect writes NaN where the grader failed."""
    if value is None or isinstance(value, list) or (isinstance(value, float) and math.isnan(value)):
        return ERROR
    if isinstance(value, bool):
        return pass_label(value)
    return _GRADES.get(value) or as_text(value)


def _grader_calls(events: list[Record], scorer: str) -> list[Record]:
    """List the answered model calls inside a scorer's span, which leaves out those of the model under test."""
    spans = set()
    for event in events:
        is_own = event.get("type") == "scorer" and event.get("name") == scorer
        if event["event"] == "span_begin" and (is_own or event.get("parent_id") in spans):
            spans.add(event["id"])
    return [e for e in events if e["event"] == "model" and e.get("span_id") in spans and not e.get("error")]


FORMAT = LogFormat("inspect", "task_id", records, read)

"""Langfuse's scores, from its API or exported from its Scores table. They hold no input, output or usage."""

import json

from judgetrial.common.errors import brief
from judgetrial.inputs.logs.model import ERROR, GradedOutput, LogFormat, Record, Verdict
from judgetrial.inputs.values import as_number, as_text, as_yes_no

_FIELDS = {"name", "dataType", "source", "timestamp", "value"}
# What a score can be about, the narrowest first.
_SUBJECTS = ("observationId", "traceId", "sessionId", "datasetRunId")


def records(values: list[Record]) -> list[Record]:
    """Find the scores, in rows or in one or more pages of the API."""
    if all(isinstance(page.get("data"), list) for page in values):
        values = [score for page in values for score in page["data"]]
    return values if any(isinstance(score, dict) and score.keys() >= _FIELDS for score in values) else []


def read(scores: list[Record]) -> list[GradedOutput]:
    """Make a case of each thing that was scored. Of several scores with one name, the latest holds."""
    outputs: dict[str, GradedOutput] = {}
    for score in sorted(map(_unquoted, scores), key=lambda score: as_text(score["timestamp"])):
        if score["dataType"] in ("TEXT", "CORRECTION"):
            continue
        subject = score.get("subject") or {}
        ids = [subject.get("id"), *(score.get(key) for key in _SUBJECTS)]
        case_id = next(filter(None, map(as_text, ids)), "")
        if not case_id:
            raise ValueError("a score names no trace. Ask the API for the field `subject`")
        family = as_text(subject.get("traceId") or score.get("traceId")) or case_id
        output = outputs.setdefault(case_id, GradedOutput(case_id, family, state={}, verdicts=[]))
        verdict = _verdict(score)
        if score["source"] != "ANNOTATION":
            output.verdicts = [*(other for other in output.verdicts if other.name != verdict.name), verdict]
        elif verdict.label != ERROR:
            output.human_labels[verdict.name] = verdict.label
    return [outputs[case_id] for case_id in sorted(outputs)]


def _unquoted(score: Record) -> Record:
    """Undo the JSON quotes that some versions of Langfuse leave inside every text cell of a CSV export."""
    if not as_text(score["dataType"]).startswith('"'):
        return score
    return {key: json.loads(cell) if as_text(cell).startswith('"') else cell for key, cell in score.items()}


def _verdict(score: Record) -> Verdict:
    number = as_number(score["value"]) if score["dataType"] == "NUMERIC" else None
    if score["dataType"] == "BOOLEAN":
        label = as_yes_no(score["value"])
    elif score["dataType"] == "CATEGORICAL":
        label = as_text(score.get("stringValue", score["value"]))
    elif score["dataType"] == "NUMERIC":
        label = as_text(number)
    else:
        raise ValueError(f"the dataType {brief(score['dataType'])} is unknown")
    return Verdict(name=as_text(score["name"]), label=label or ERROR, by_model=True, score=number)


FORMAT = LogFormat("langfuse", "dataType", records, read)

"""DeepEval's test runs, as saved in DEEPEVAL_RESULTS_FOLDER or in .deepeval/.latest_test_run.json."""

import re
from collections.abc import Iterator

from judgetrial.inputs.logs.model import ERROR, GradedOutput, LogFormat, Record, Verdict, pass_label
from judgetrial.inputs.values import as_text

_STATE = {
    "input": "input",
    "output": "actualOutput",
    "expected": "expectedOutput",
    "context": "context",
    "retrieval_context": "retrievalContext",
    "tools_called": "toolsCalled",
    "expected_tools": "expectedTools",
    "scenario": "scenario",
    "expected_outcome": "expectedOutcome",
}
# G-Eval's criteria are logged only as a part of this text.
_CRITERIA = re.compile(
    r"Criteria:\n(.*?)\s*\nEvaluation Steps:\n(.*?)\s*(?:\nRubric:|\nScore:|\Z)", re.DOTALL
)


def records(values: list[Record]) -> list[Record]:
    """Find the test cases, with the conversations after the single turns."""
    run = values[0].get("testRunData", values[0])
    if len(values) > 1 or not isinstance(run, dict) or not {"testCases", "metricsScores"} <= run.keys():
        return []
    return [
        case
        for key in ("testCases", "conversationalTestCases")
        for case in sorted(run.get(key) or [], key=lambda case: case.get("order") or 0)
    ]


def read(cases: list[Record]) -> Iterator[GradedOutput]:
    """Make a case of each test case. Those with the same input are a family."""
    families: dict[str, str] = {}
    for number, case in enumerate(cases, 1):
        # Not the test's name: it need not be unique, and pytest puts the case's text into it.
        case_id = f"case-{number}"
        state = {column: case.get(key) for column, key in _STATE.items()}
        state["turns"] = [{"role": t["role"], "content": t["content"]} for t in case.get("turns") or []]
        yield GradedOutput(
            id=case_id,
            family=families.setdefault(case.get("input") or case_id, case_id),
            state=state,
            verdicts=[_verdict(metric) for metric in case.get("metricsData") or []],
            facts={"test": case.get("name"), "all_passed": pass_label(case.get("success"))},
        )


def _verdict(metric: Record) -> Verdict:
    """Read one metric's outcome. A pass is `yes`, also for a metric such as toxicity, where low is good."""
    rubric = ""
    if logged := _CRITERIA.match(metric.get("verboseLogs") or ""):
        criteria, steps = logged.groups()
        rubric = steps if criteria == "None" else criteria
    return Verdict(
        name=as_text(metric["name"]).removesuffix(" [GEval]"),
        label=ERROR if metric.get("error") else pass_label(metric.get("success")),
        by_model=bool(metric.get("evaluationModel")),
        rubric=rubric,
        score=metric.get("score"),
        model=metric.get("evaluationModel"),
        input_tokens=metric.get("inputTokenCount") or None,
        output_tokens=metric.get("outputTokenCount"),
        # DeepEval writes 0 for a cached verdict, and for a model whose price it does not know.
        cost_usd=metric.get("evaluationCost") or None,
    )


FORMAT = LogFormat("deepeval", "metricsData", records, read)

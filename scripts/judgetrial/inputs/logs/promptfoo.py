"""promptfoo's results, as `promptfoo eval -o` writes them to .json or .jsonl."""

import json
from collections import Counter
from collections.abc import Iterator

from judgetrial.inputs.logs.model import ERROR, GradedOutput, LogFormat, Record, Verdict, pass_label

# The assertions that ask a model. Any other counts as one if it used tokens.
_BY_MODEL = ("llm-rubric", "g-eval", "factuality", "model-graded-", "answer-relevance", "context-")
# How older versions, which set no `graderError`, word a grader's failure.
_GRADER_ERRORS = ("Could not extract JSON from", "API error:", "API call error:", "No output")
# The `failureReason` of a result that ended in an error, and not in a failed assertion.
_ERRORED = 2


def records(values: list[Record]) -> list[Record]:
    """Find the results: one for each test, prompt and provider."""
    if {"testIdx", "promptIdx", "success"} <= values[0].keys():
        return values
    summary = values[0].get("results")
    if len(values) == 1 and isinstance(summary, dict) and {"results", "stats"} <= summary.keys():
        return list(summary["results"])
    return []


def read(results: list[Record]) -> Iterator[GradedOutput]:
    """Make a case of each result. Results with the same variables are a family."""
    results = sorted(results, key=lambda result: (int(result["testIdx"]), int(result["promptIdx"])))
    graded = [{_identity(check) for check in _checks(result)} for result in results if _checks(result)]
    in_every_test = set.intersection(*graded) if graded else set()
    families: dict[str, str] = {}
    for result in results:
        test = f"test-{int(result['testIdx']) + 1}"
        variables = json.dumps(result.get("vars") or test, sort_keys=True)
        provider = result["provider"]
        yield GradedOutput(
            id=f"{test}-{int(result['promptIdx']) + 1}",
            family=families.setdefault(variables, test),
            state={"input": result["prompt"]["raw"], "output": (result.get("response") or {}).get("output")},
            verdicts=list(_verdicts(result, in_every_test)),
            facts={
                "provider": provider.get("label") or provider["id"],
                "prompt": result["prompt"].get("label"),
                "all_passed": ERROR
                if result.get("failureReason") == _ERRORED
                else pass_label(result["success"]),
            },
        )


def _checks(result: Record) -> list[Record]:
    """List the outcomes of a result's assertions. A set of assertions is left out, since its members are listed."""
    outcomes = (result.get("gradingResult") or {}).get("componentResults") or []
    return [check for check in outcomes if check.get("assertion") and not check.get("componentResults")]


def _identity(check: Record) -> tuple[str, str]:
    """Give an assertion's type and value, which tell it from others across tests."""
    return check["assertion"]["type"], _text(check["assertion"].get("value"))


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _verdicts(result: Record, in_every_test: set[tuple[str, str]]) -> Iterator[Verdict]:
    """Read a result's assertions, named so that the same one has the same name in every test."""
    names: Counter[str] = Counter()
    for check in _checks(result):
        assertion, metadata = check["assertion"], check.get("metadata") or {}
        kind, tokens = assertion["type"], check.get("tokensUsed") or {}
        name = assertion.get("metric") or kind
        alike = sorted(identity for identity in in_every_test if identity[0] == kind)
        if alike and not assertion.get("metric"):
            if _identity(check) not in alike:
                name += " own"
            elif len(alike) > 1:
                name += f" {alike.index(_identity(check)) + 1}"
        names[name] += 1
        failed = metadata.get("graderError") or (
            not check["pass"] and (check.get("reason") or "").startswith(_GRADER_ERRORS)
        )
        # A reply from promptfoo's cache is logged with no prompt tokens, so its usage is unknown.
        counted = bool(tokens.get("prompt"))
        yield Verdict(
            name=name if names[name] == 1 else f"{name} ({names[name]})",
            label=ERROR if failed else pass_label(check["pass"]),
            by_model=kind.removeprefix("not-").startswith(_BY_MODEL) or bool(tokens.get("total")),
            rubric=_rubric(kind, metadata.get("renderedAssertionValue", assertion.get("value"))),
            score=None if failed else check.get("score"),
            model=_grader(assertion, result),
            input_tokens=tokens["prompt"] if counted else None,
            output_tokens=tokens.get("completion") if counted else None,
        )


def _rubric(kind: str, value: object) -> str:
    """Word what an output must do to pass an assertion."""
    if value is None:
        return ""
    plain_kind = kind.removeprefix("not-")
    if plain_kind in ("llm-rubric", "g-eval", "model-graded-closedqa"):
        rubric = _text(value)
    elif plain_kind.endswith("factuality"):
        rubric = f"The output is factually consistent with this answer: {_text(value)}"
    else:
        rubric = f"{plain_kind}: {_text(value)}"
    return rubric if kind == plain_kind else f"The output must NOT meet this: {rubric}"


def _grader(assertion: Record, result: Record) -> str | None:
    """Name the grader, where the test chose one."""
    options = (result.get("testCase") or {}).get("options") or {}
    provider = assertion.get("provider") or options.get("provider")
    name = provider.get("id") if isinstance(provider, dict) else provider
    # An address may hold a key.
    return name if isinstance(name, str) and "://" not in name else None


FORMAT = LogFormat("promptfoo", "promptIdx", records, read)

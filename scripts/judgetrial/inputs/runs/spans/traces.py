"""From the spans of a file to its runs, one for each trace."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from judgetrial.common.errors import brief
from judgetrial.inputs.runs.messages import read_messages
from judgetrial.inputs.runs.model import Corrupt, Run, Step, as_text, call_step
from judgetrial.inputs.runs.run_file import RunFile
from judgetrial.inputs.runs.spans.history import SHORTEST_REPEAT, History, squeezed
from judgetrial.inputs.runs.spans.model import Span, decoded, grow_tree, walk
from judgetrial.inputs.runs.spans.payloads import message_steps, payload_steps, prompt_steps

REPEATED = "[... shown in another step ...]"
UNRECORDED = "[... the messages of this model call were not recorded ...]"


def read_traces(file: RunFile, read_spans: Callable[[Any, int], Iterable[Span]]) -> Iterator[Run]:
    """Make a run of each trace in a file. `read_spans` gives the spans of one record, given its number."""
    traces = defaultdict(list)
    for number, record in file.records:
        try:
            for span in read_spans(record, number):
                traces[span.trace].append(span)
        except Corrupt as error:
            file.report(f"{file.unit} {number}", error)
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            problem = f"lacks the field {error}" if isinstance(error, KeyError) else "is malformed"
            file.report(f"{file.unit} {number}", f"a span {problem}; export the trace again")
    for trace, spans in traces.items():
        # A service also traces work that is no agent's, such as health checks.
        if all(span.kind == "other" and not span.has_content for span in spans):
            continue
        try:
            if roots := grow_tree(spans):
                fields = {k: v for span in spans for k, v in span.fields.items() if isinstance(v, str)}
                yield Run(_TraceReader(roots).read(), {"id": trace, **fields})
        except Corrupt as error:
            file.report(f"trace {brief(trace)}", error)


class _TraceReader:
    """Turns one span tree into steps."""

    def __init__(self, roots: list[Span]) -> None:
        self.roots = roots
        self.history = History()
        self.exchanges = {
            span: (prompt_steps(span), payload_steps(span.output, "assistant")) for span in _model_calls(roots)
        }
        texts = {step.text for prompt, reply in self.exchanges.values() for step in prompt + reply}
        self.exchanged = "\n".join(map(squeezed, texts))
        """All that the models were sent or said, to tell what other spans add to it."""
        self.running: dict[Span, int] = {}
        """The index of the call of each tool that has started and not ended."""
        self.agents = [""]

    def read(self) -> list[Step]:
        """Give the trace's steps, or raise `Corrupt` if it was recorded without content."""
        for span, entering in walk(self.roots):
            self.history.at = span.at
            if entering:
                self._enter(span)
            else:
                self._leave(span)
        steps = self.history.steps
        if all(step.text == UNRECORDED for step in steps):
            raise Corrupt("no span holds a message; turn on the capture of content in your tracer")
        if len({step.speaker for step in steps} - {""}) == 1 and all(
            step.speaker for step in steps if step.kind == "call"
        ):
            for step in steps:
                step.speaker = ""
        return steps

    def _enter(self, span: Span) -> None:
        if span.kind == "agent":
            self.agents.append(span.name)
            self.history.speaker = span.name
        if span in self.exchanges:
            self.history.add_model_call(*self.exchanges[span])
            if not span.has_content and span.error is None:
                self.history.add(Step("agent", UNRECORDED, span.at))
        elif span.kind == "tool" or (span.kind != "model" and self.history.awaits(span.name)):
            self._start_tool(span, _arguments(span.input))
        elif span in self.roots or span.kind == "agent":
            self._add_task(span)
        elif not span.children and not self._is_repeat(span.output or span.input):
            self._start_tool(span, self._without_repeats(span.input))
            span.output = self._without_repeats(span.output)

    def _start_tool(self, span: Span, arguments: Any) -> None:
        # Two tracers may each record one tool, the one inside the other.
        outer = next((tool for tool in self.running if span in tool.children and tool.name == span.name), None)
        if outer:
            self.running[span] = self.running.pop(outer)
            span.output = outer.output if span.output is None else span.output
            outer.output = None
        else:
            self.running[span] = self.history.start_tool(call_step(span.name, arguments, span.at))

    def _leave(self, span: Span) -> None:
        if span in self.running:
            self.history.end_tool(_result(span, self.running.pop(span)))
        else:
            if span not in self.exchanges and (span in self.roots or span.kind == "agent"):
                self._add_outcome(span)
            # An exception marks every span that it passes through.
            if span.error is not None and not any(_same_error(span, child) for child in span.children):
                self.history.add(Step("error", f"{span.name}: {span.error or 'failed'}", span.at))
        if span.kind == "agent":
            self.agents.pop()
            self.history.speaker = self.agents[-1]

    def _add_task(self, span: Span) -> None:
        """Add what an agent or the whole trace was given, unless a model call shows it."""
        if not self._is_repeat(span.input):
            steps = prompt_steps(span)
            self.history.add_prompt([step for step in steps if step.kind != "system" or not self.exchanges])

    def _add_outcome(self, span: Span) -> None:
        """Add what an agent or the whole trace gave back, unless its last steps show it."""
        if steps := message_steps(span.output, "assistant"):
            self.history.add_prompt(steps)
            return
        earlier = self.history.steps
        last_reply = Run(earlier).last("agent") or 0
        ending = "\n".join(squeezed(step.text) for step in earlier[last_reply:])
        if not all(squeezed(text) in ending for text in _scalars(span.output)):
            for step in payload_steps(span.output, "assistant"):
                self.history.add(step)

    def _is_repeat(self, value: Any) -> bool:
        """Whether the model calls show all the text in a value."""
        steps = message_steps(value, "user")
        texts = [step.text for step in steps] or _scalars(value)
        return all(squeezed(text) in self.exchanged for text in texts)

    def _without_repeats(self, value: Any) -> Any:
        """Put a mark in place of the messages and long texts in a value that the model calls show."""
        if isinstance(value, dict):
            return {key: self._without_repeats(inner) for key, inner in value.items()}
        is_long = isinstance(value, str) and len(value) >= SHORTEST_REPEAT
        if (is_long or message_steps(value, "user")) and self._is_repeat(value):
            return REPEATED
        return list(map(self._without_repeats, value)) if isinstance(value, list) else value


def _model_calls(roots: list[Span]) -> list[Span]:
    """Choose one span for each model call: of those that wrap one another, the innermost with content."""
    beneath: dict[Span, list[Span]] = {}
    calls = []
    for span, entering in walk(roots):
        if entering:
            continue
        inner = [call for child in span.children for call in beneath.pop(child)]
        if span.kind == "model" and (not inner or (span.has_content and not any(c.has_content for c in inner))):
            inner = [span]
        if span.kind in ("tool", "agent") or span in roots:
            calls += inner
            inner = []
        beneath[span] = inner
    return calls


def _arguments(value: Any) -> Any:
    """Take a tool's arguments out of the `args` and `kwargs` in which Python's tracers store them."""
    if not isinstance(value, dict) or not value.keys() >= {"args", "kwargs"}:
        return value
    if not value["args"]:
        return value["kwargs"]
    return value if value["kwargs"] else value["args"]


def _result(span: Span, call: int) -> Step:
    """Make the step for what a tool's span gave back, or for its error."""
    output = span.output
    if isinstance(output, dict) and output.keys() == {"output"}:
        output = output["output"]
    steps = message_steps(output, "user")
    if len(steps) != 1 or steps[0].kind != "result":
        is_error = isinstance(output, dict) and output.get("isError") is True
        if isinstance(output, dict) and output.keys() == {"content", "isError"}:
            output = output["content"]
        steps = read_messages([{"role": "tool", "content": output, "is_error": is_error}])
    text = steps[0].text
    if span.error and span.error not in text:
        text = f"{text}\n{span.error}".lstrip()
    return Step("result", text, span.at, call=call, failed=steps[0].failed or span.error is not None)


def _same_error(span: Span, child: Span) -> bool:
    """Whether a span's error says no more than its child's."""
    return child.error is not None and as_text(span.error).partition("\n")[0] in child.error


def _scalars(value: Any) -> list[str]:
    """List the texts and numbers in a JSON value. Flags inside an object are settings, and are left out."""
    if isinstance(value, dict):
        value = [inner for inner in value.values() if not isinstance(inner, bool)]
    if isinstance(value, list):
        return [text for inner in value for text in _scalars(decoded(inner))]
    return [as_text(value)]

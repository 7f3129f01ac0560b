"""From the spans of a file to its runs, one for each trace."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from judgetrial.common.errors import brief
from judgetrial.inputs.runs.messages.builder import shows_failure
from judgetrial.inputs.runs.messages.content import as_object, content_text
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
        self.outermost = _outermost(roots)
        self.history = History()
        self.exchanges = {
            span: (prompt_steps(span), payload_steps(span.output, "assistant"))
            for span in _model_calls(roots)
        }
        texts = {step.text for prompt, reply in self.exchanges.values() for step in prompt + reply}
        self.shown = "\n".join(map(squeezed, texts))
        """The text of every model call, and of the tools so far, to tell what other spans add to it."""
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
        if len({step.speaker for step in steps if step.kind in ("agent", "call")}) == 1:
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
        elif self._has_task(span) and not self._is_repeat(span.input):
            self.history.add_prompt(prompt_steps(span))

    def _has_task(self, span: Span) -> bool:
        """Whether a span's input is a task and its output the answer, as for an agent or a whole trace."""
        return span not in self.exchanges and (span in self.outermost or span.kind == "agent")

    def _start_tool(self, span: Span, arguments: Any) -> None:
        # Two tracers may each record one tool, the one inside the other.
        outer = next(
            (tool for tool in self.running if span in tool.children and tool.name == span.name), None
        )
        if outer:
            self.running[span] = self.running.pop(outer)
            span.output = outer.output if span.output is None else span.output
            outer.output = None
        else:
            self.running[span] = self.history.start_tool(call_step(span.name, arguments, span.at))

    def _leave(self, span: Span) -> None:
        if span in self.running:
            self._end_tool(span, span.output, self.running.pop(span))
        elif span.kind == "other" and not self._has_task(span) and self._adds_content(span):
            call = self.history.add(
                call_step(span.name, self._without_repeats(_arguments(span.input)), span.at)
            )
            self._end_tool(span, self._without_repeats(span.output), call)
        else:
            if self._has_task(span):
                self._add_outcome(span)
            # An exception marks every span that it passes through.
            if span.error is not None and not any(_same_error(span, child) for child in span.children):
                self.history.add(Step("error", f"{span.name}: {span.error or 'failed'}", span.at))
        if span.kind == "agent":
            self.agents.pop()
            self.history.speaker = self.agents[-1]

    def _end_tool(self, span: Span, output: Any, call: int) -> None:
        result = _result(span, output, call)
        if span.children:
            result.text = self.history.without_inner_results(result.text)
        self.history.end_tool(result)
        self.shown += "\n".join(map(squeezed, ["", *_texts(span.input), *_texts(span.output)]))

    def _adds_content(self, span: Span) -> bool:
        """Whether a span of no known kind holds anything that no other step shows."""
        if any(child.has_content for child in span.children):
            return not self._is_repeat(span.output)
        values = [span.input, span.output]
        # Short values, such as an id and "ok", are in any prompt by chance.
        return span.has_content and (
            self._without_repeats(values) == values or not all(map(self._is_repeat, values))
        )

    def _add_outcome(self, span: Span) -> None:
        """Add what an agent or the whole trace gave back, unless its last message says it."""
        output = span.output
        if steps := message_steps(output, "assistant"):
            self.history.add_prompt(steps)
            if "messages" not in as_object(output):
                return
            # A graph gives back its whole state, and the answer may be beside the messages.
            output = {key: value for key, value in output.items() if key != "messages"}
        if isinstance(output, dict):
            # A chain may hand its input back beside its answer.
            output = {key: value for key, value in output.items() if as_object(span.input).get(key) != value}
        replies = (step.text for step in reversed(self.history.steps) if step.kind == "agent")
        last_reply = squeezed(next(replies, ""))
        if not all(squeezed(text) in last_reply for text in _texts(output)):
            for step in payload_steps(output, "assistant"):
                if squeezed(step.text) != last_reply:
                    self.history.add(step)

    def _is_repeat(self, value: Any) -> bool:
        """Whether other steps show all the text in a value."""
        return all(squeezed(text) in self.shown for text in _texts(value))

    def _without_repeats(self, value: Any) -> Any:
        """Put a mark in place of the messages and long texts in a value that other steps show."""
        if isinstance(value, dict):
            return {key: self._without_repeats(inner) for key, inner in value.items()}
        is_long = isinstance(value, str) and len(value) >= SHORTEST_REPEAT
        if (is_long or message_steps(value, "user")) and self._is_repeat(value):
            return REPEATED
        return list(map(self._without_repeats, value)) if isinstance(value, list) else value


def _outermost(roots: list[Span]) -> set[Span]:
    """Find the spans that stand for a whole trace: its roots, and whatever only wraps their content again."""
    outermost = {root for root in roots if root.children or len(roots) == 1}
    level = roots
    while len(level) == 1 and level[0].children and level[0].kind != "tool":
        outermost.add(level[0])
        level = level[0].children
    return outermost


def _model_calls(roots: list[Span]) -> list[Span]:
    """Choose one span for each model call: of those that wrap one another, the innermost with content."""
    beneath: dict[Span, list[Span]] = {}
    calls = []
    for span, entering in walk(roots):
        if entering:
            continue
        inner = [call for child in span.children for call in beneath.pop(child)]
        if span.kind == "model" and (
            not inner or (span.has_content and not any(c.has_content for c in inner))
        ):
            inner = [span]
        if span.kind in ("tool", "agent"):
            calls += inner
            inner = []
        beneath[span] = inner
    return calls + [call for root in roots for call in beneath[root]]


def _arguments(value: Any) -> Any:
    """Take a tool's arguments out of the `args` and `kwargs` in which Python's tracers store them."""
    if not isinstance(value, dict) or not value.keys() >= {"args", "kwargs"}:
        return value
    if not value["args"]:
        return value["kwargs"]
    return value if value["kwargs"] else value["args"]


def _result(span: Span, output: Any, call: int) -> Step:
    """Make the step for what a tool's span gave back, or for its error."""
    if as_object(output).keys() == {"output"}:
        output = output["output"]
    steps = message_steps(output, "user")
    if [step.kind for step in steps] == ["result"]:
        text, failed = steps[0].text, steps[0].failed
    else:
        # An MCP server wraps its content, and flags a failure.
        is_wrapped = as_object(output).keys() == {"content", "isError"}
        text = content_text(output["content"]) if is_wrapped else as_text(output)
        failed = as_object(output).get("isError") is True or shows_failure(text)
    if span.error and span.error not in text:
        text = f"{text}\n{span.error}".lstrip()
    return Step("result", text, span.at, call=call, failed=failed or span.error is not None)


def _same_error(span: Span, child: Span) -> bool:
    """Whether a span's error is its child's, perhaps shortened or wrapped in another exception."""
    if child.error is None:
        return False
    outer, inner = as_text(span.error).partition("\n")[0], child.error.partition("\n")[0]
    return outer in inner or (bool(inner) and inner in outer)


def _texts(value: Any) -> list[str]:
    """List the texts and numbers in a JSON value, and of its messages only what they say.

    Flags inside an object are settings, and are left out.
    """
    if isinstance(value, list):
        return [text for inner in value for text in _texts(decoded(inner))]
    if not isinstance(value, dict):
        return [as_text(value)]
    said = [step.text for step in message_steps(value, "user")]
    if said and "messages" not in value:
        return said
    # A graph's state holds other values beside its messages.
    others = [inner for key, inner in value.items() if not (said and key == "messages")]
    return said + _texts([inner for inner in others if not isinstance(inner, bool)])

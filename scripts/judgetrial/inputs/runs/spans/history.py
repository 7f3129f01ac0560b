"""The steps of a trace so far. It tells what a span adds from what it only repeats."""

import re
from collections import Counter, defaultdict
from dataclasses import replace

from judgetrial.inputs.runs.model import Step

# Shorter texts, such as "ok", recur by chance.
SHORTEST_REPEAT = 40
_FROM_MODEL = ("agent", "call", "reasoning")
_WORD = re.compile(r"\w+")
_ESCAPE = re.compile(r"\\[nrt]")

Key = tuple[str, str]


def squeezed(text: str) -> str:
    """Remove a text's white space, which tracers and frameworks change freely."""
    return "".join(text.split())


class History:
    """Collects steps so that each appears once, though every model call repeats the earlier ones."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.at = 0
        self.speaker = ""
        """The agent whose span is being read."""
        self._indexes: defaultdict[Key, list[int]] = defaultdict(list)
        self._results: dict[int, int] = {}
        """The index of each answered call's result."""
        self._waiting: list[int] = []
        """The calls that a model asked for, and that nothing has run or answered."""
        self._unechoed: list[int] = []
        """The replies and tool spans' results that no prompt has repeated yet."""
        self._last_prompt: list[Key] = []

    def add(self, step: Step) -> int:
        """Add a step that is certainly new, and return its index."""
        index = len(self.steps)
        speaker = "" if step.kind == "user" else self.speaker or step.speaker
        self.steps.append(replace(step, at=self.at, speaker=speaker))
        self._indexes[_key(step)].append(index)
        if step.kind == "result" and step.call is not None:
            self._results[step.call] = index
            if step.call in self._waiting:
                self._waiting.remove(step.call)
        return index

    def add_model_call(self, prompt: list[Step], reply: list[Step]) -> None:
        """Add what is new in a model call's prompt, and then its whole reply."""
        keys = [_key(step) for step in prompt]
        self.add_prompt(prompt, asked_again=keys == self._last_prompt)
        # The prompt of a failed call is sent again by a retry, and not by the user.
        self._last_prompt = keys if reply else []
        offset = len(self.steps)
        for step in reply:
            index = self.add(replace(step, call=None if step.call is None else offset + step.call))
            if step.kind == "call":
                self._waiting.append(index)
            elif step.kind == "agent":
                self._unechoed.append(index)

    def add_prompt(self, prompt: list[Step], *, asked_again: bool = False) -> None:
        """Add the steps of a prompt that are not repeats. `asked_again` says that its last question is new."""
        keys = [_key(step) for step in prompt]
        earlier = {key: self._latest(key, count) for key, count in Counter(keys).items()}
        last_reply = max((i for i, step in enumerate(prompt) if step.kind in _FROM_MODEL), default=-1)
        indexes: list[int] = []
        for position, (step, key) in enumerate(zip(prompt, keys, strict=True)):
            index = earlier[key].pop(0) if earlier[key] else None
            if step.kind == "result":
                call = None if step.call is None else indexes[step.call]
                index = self._place_result(replace(step, call=call), index, is_last=position > last_reply)
            elif step.kind == "user" and index is not None and position > last_reply:
                # The same words after a later reply are a new turn, though the history was cut.
                if asked_again or (last_reply >= 0 and index < indexes[last_reply]):
                    index = None
            elif step.kind == "agent" and index is None:
                index = self._reworded_reply(step)
            elif step.kind == "call" and index is None:
                index = self._reworded_call(step, indexes)
            if index in self._unechoed:
                self._unechoed.remove(index)
            indexes.append(self.add(step) if index is None else index)

    def awaits(self, tool: str) -> bool:
        """Whether a model has asked for this tool, and it has not run."""
        return any(_tool(self.steps[index]) == tool for index in self._waiting)

    def start_tool(self, call: Step) -> int:
        """Find the call that a tool's span carries out, or add it if no model asked for it. Returns its index."""
        same_tool = [index for index in self._waiting if _tool(self.steps[index]) == _tool(call)]
        if not same_tool:
            return self.add(call)
        words = _words(call.text)
        index = max(
            same_tool,
            key=lambda i: (self.steps[i].text == call.text, len(words & _words(self.steps[i].text))),
        )
        self._waiting.remove(index)
        asked = self.steps[index]
        if _words(asked.text) < words and "=" not in asked.text:
            asked.text, asked.command = call.text, call.command
        return index

    def end_tool(self, result: Step) -> None:
        """Add the result that a tool's span recorded."""
        self._unechoed.append(self.add(result))

    def _latest(self, key: Key, count: int) -> list[int]:
        """Give the indexes of the last `count` steps with a key, and the present agent's if it has so many."""
        indexes = self._indexes[key]
        own = [index for index in indexes if self.steps[index].speaker == self.speaker]
        return (own if len(own) >= count else indexes)[-count:]

    def _reworded_reply(self, step: Step) -> int | None:
        """Find the reply that a framework has wrapped in words of its own, and keep the fuller text."""
        for index in reversed(self._unechoed):
            reply = self.steps[index]
            if reply.kind == "agent" and reply.speaker == (self.speaker or step.speaker):
                said, stored = squeezed(reply.text), squeezed(step.text)
                if len(said) >= SHORTEST_REPEAT and said in stored:
                    reply.text = step.text
                elif stored not in said:
                    continue
                self._indexes[_key(step)].append(index)
                return index
        return None

    def _reworded_call(self, step: Step, taken: list[int]) -> int | None:
        """Find the call that a prompt repeats with more or fewer arguments, such as defaults."""
        words = _words(step.text)
        unechoed_calls = [self.steps[index].call for index in self._unechoed]
        for index in [*self._waiting, *unechoed_calls]:
            if index is not None and index not in taken and _tool(self.steps[index]) == _tool(step):
                asked = _words(self.steps[index].text)
                if asked <= words or words <= asked:
                    self._indexes[_key(step)].append(index)
                    return index
        return None

    def _place_result(self, step: Step, same_text: int | None, *, is_last: bool) -> int:
        """Find or add a result that a prompt holds, and return its index."""
        if step.call is not None:
            index = self._results.get(step.call)
        else:
            # A server that keeps the history is sent results without their calls.
            results = (i for i in self._unechoed if self.steps[i].kind == "result")
            index = next((i for i in results if _alike(self.steps[i].text, step.text)), None)
            if index is None and is_last and self._waiting:
                step = replace(step, call=self._waiting[0], guessed=len(self._waiting) > 1)
            elif index is None:
                index = same_text
        if index is None:
            index = self.add(replace(step, text=self.without_inner_results(step.text)))
        elif index in self._unechoed:
            _merge_result(self.steps[index], step)
        if index not in self._indexes[_key(step)]:
            self._indexes[_key(step)].append(index)
        return index

    def without_inner_results(self, text: str) -> str:
        """Mark the places where a result, such as a script's, prints those of tools that ran inside it."""
        for index in list(self._unechoed):
            inner = self.steps[index]
            if inner.kind == "result" and len(inner.text) >= SHORTEST_REPEAT and inner.text in text:
                text = text.replace(inner.text, f"[... the result in step {index + 1} ...]")
                self._unechoed.remove(index)
        return text


def _merge_result(recorded: Step, told: Step) -> None:
    """Complete a tool span's result with what the model was told of it."""
    recorded.failed = recorded.failed or told.failed
    if _words(recorded.text) <= _words(told.text):
        recorded.text = told.text
    elif not _alike(recorded.text, told.text):
        recorded.text += f"\n[... the model was told: ...]\n{told.text}"


def _key(step: Step) -> Key:
    """Give what a step shares with its repeats. A call's arguments may come in any order."""
    return step.kind, "".join(sorted(step.text.split())) if step.kind == "call" else squeezed(step.text)


def _tool(call: Step) -> str:
    return call.text.partition(" ")[0]


def _words(text: str) -> set[str]:
    """Give a text's words, which are the same whether it is written as JSON, as Python or plainly."""
    return set(_WORD.findall(_ESCAPE.sub(" ", text).lower())) - {"none", "null"}


def _alike(one: str, other: str) -> bool:
    """Whether one text has all the words of the other."""
    return _words(one) <= _words(other) or _words(other) <= _words(one)

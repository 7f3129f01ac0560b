"""Any Python function as a judge. It is imported and called only in a live run."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path, PureWindowsPath
from typing import Any, Literal, Self

from pydantic import NonNegativeFloat, PrivateAttr, field_validator, model_validator

from judgetrial.common.answers import TRANSIENT, ParsedReply, Usage
from judgetrial.common.errors import UserError
from judgetrial.common.layout import Layout
from judgetrial.providers.base import Provider, Shapes, State, WordedQuestion
from judgetrial.providers.functions.fingerprint import fingerprint
from judgetrial.providers.functions.returns import read_returned
from judgetrial.providers.functions.source import FunctionSource
from judgetrial.providers.json_values import dig, one_line, text
from judgetrial.providers.transports import Transport
from judgetrial.settings.judges import Judge


class PythonJudge(Judge):
    """A Python function that takes a case's state and returns its answers."""

    reports_cost = True
    # Where the code lies may change. What it does is journaled with its answers, as `code_version`.
    unfrozen_settings = frozenset({"function", "files", "max_cost_usd"})
    provider: Literal["python"]
    model: str = ""
    """The judge's name in reports. Default: the function's."""
    function: str | None = None
    """`FILE.py:NAME`, from the study's folder, or `MODULE:NAME`. It is absent if `run()` got the function itself."""
    files: list[str] = []
    """Other files that decide its answers, such as a fitted model. They count towards its version."""
    max_cost_usd: NonNegativeFloat = 0.0
    """The most that one call can cost. The budget reserves this, or the dearest call so far if that is more."""
    probabilities: bool = True
    """False for a function that returns labels alone."""

    _source: FunctionSource | None = PrivateAttr(None)
    _given: Callable[..., Any] | None = PrivateAttr(None)
    _given_version: str | None = PrivateAttr(None)

    @field_validator("function")
    @classmethod
    def _names_a_function(cls, function: str) -> str:
        place, _, attribute = function.rpartition(":")
        names = attribute.split(".") if place.endswith(".py") else f"{place}.{attribute}".split(".")
        if not all(name.isidentifier() for name in names):
            raise ValueError('give a file or a module, a colon and a name, as in "judges.py:grade".')
        return function

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not (self.function or self.model):
            raise ValueError('needs `function`, as in "judges.py:grade".')
        if self.base_url or self.key_env:
            raise ValueError("a function finds its own address and key. Remove `base_url` and `key_env`.")
        if self.price and (self.price.input or self.price.output):
            raise ValueError(
                "a function has no tokens to price. Let it return `cost_usd` beside its answers."
            )
        self.model = self.model or PureWindowsPath(self.function or "").name
        return self

    @property
    def takes_wording(self) -> bool:
        """No: a function is given the state alone."""
        return False

    def locate(self, layout: Layout, name: str) -> None:
        """Note where the function's code is. Nothing is read yet."""
        if self.function:
            self._source = FunctionSource(self.function, self.files, layout)

    def use(self, function: Callable[..., Any], layout: Layout) -> None:
        """Take the function itself, in place of a name to import."""
        self._given = function
        self._given_version = fingerprint(function, [layout.local(file) for file in self.files])

    @property
    def code_version(self) -> str | None:
        """A hash of the function's code, or None if the code is not at hand."""
        return self._source.version if self._source else self._given_version

    @property
    def gives_probabilities(self) -> bool:
        """Yes, unless the settings say otherwise."""
        return self.probabilities

    @property
    def least_reserved_usd(self) -> float:
        """What the settings give as the most that one call can cost."""
        return self.max_cost_usd

    def load(self, name: str) -> Callable[..., Any]:
        """Return the function of the judge `name`, importing it if need be. That runs the user's code."""
        if self._source:
            return self._source.load(name)
        if self._given is None:
            raise UserError(self.missing_function(name))
        return self._given

    def missing_function(self, name: str) -> str:
        """Say how to go on with a judge whose function was given to `run()` and is not at hand."""
        return (
            f"The judge {name} needs its function {self.model}, which the study file does not hold. Call "
            "judgetrial.run() again with the same settings, that function among them, and live=True."
        )


class Python(Provider[PythonJudge]):
    """Calls a function with each case's state, and reads what it returns."""

    settings = PythonJudge
    overhead = 0
    bounds_usage = False
    checked_on_failure = "the function, whose traceback is in the log"

    def request(self, state: State, questions: Mapping[str, WordedQuestion]) -> dict[str, Any]:
        """Build a request from the state and each question's labels. A function sees no wording."""
        labels = {name: list(question.options) for name, question in questions.items()}
        return {"model": self.judge.model, "state": state, "questions": labels}

    def origin(self, root: Path) -> str | None:
        """The version of the code, which stands for a host: another version is another judge."""
        version = self.judge.code_version
        return version and f"code version {version}"

    def destination(self, root: Path, name: str) -> str:
        """Say which code a live run would execute, after checking that it is there."""
        if source := self.judge._source:
            return f"a function. A live run would execute {source.shown(name)}, with your rights and keys"
        return f"a function that only judgetrial.run() can call. {self.judge.missing_function(name)}"

    def notes(self, questions: Iterable[Shapes]) -> list[str]:
        """A note on what the budget can know of a function."""
        if self.judge.price:
            return []
        return [
            "the budget counts only the `cost_usd` that it returns. If it is free, give `price: {input: 0}`."
        ]

    def check_access(self, root: Path, name: str) -> None:
        """Import the function, so that a mistake in it stops the run before any judge is paid."""
        self.judge.load(name)

    def open_transport(self, root: Path, name: str) -> Transport:
        """Make the transport that calls the function."""
        from judgetrial.providers.transports.function_call import FunctionCall

        return FunctionCall(self.judge.load(name), name, self.judge, root)

    @classmethod
    def read(cls, reply: dict[str, Any], shapes: Shapes) -> ParsedReply:
        """Read the answers and the cost in what the function returned."""
        parsed = read_returned(reply.get("returned"), shapes)
        parsed.usage, parsed.model = Usage(0, 0), text(reply.get("model"))
        return parsed

    @classmethod
    def classify(cls, status: int, reply: Any) -> ParsedReply:
        """Treat an exception as a failure that may pass, and that may have cost money."""
        return ParsedReply(TRANSIENT, one_line(dig(reply, "raised")))

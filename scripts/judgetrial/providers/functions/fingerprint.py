"""A hash of a function that exists only in memory, so that another version of it is noticed.

It covers the code, the user's own functions that it calls, the plain values that it uses, and fitted
scikit-learn models. It leaves out what the function itself changes, such as a counter or a cache.
"""

import dis
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from judgetrial.common.errors import UserError
from judgetrial.common.hashing import digest, file_sha256, sha256

CONSTANTS = (str, bytes, int, float, complex, type(None), range, PurePath)
ASSIGNMENTS = {"STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR"}
CHANGING_METHODS = {
    "append",
    "extend",
    "insert",
    "add",
    "update",
    "setdefault",
    "pop",
    "remove",
    "discard",
    "clear",
}
INSTALLED = {"site-packages", "dist-packages"}


def fingerprint(function: Callable[..., Any], files: Sequence[Path]) -> str:
    """Hash a function, a bound method, a partial or a callable object, with the files that it reads."""
    if missing := [str(file) for file in files if not file.is_file()]:
        raise UserError(f"`files` names {missing[0]}, which is not a file. Check the path.")
    first_pass = _Description(set(), set(), containers=False)
    first_pass.of(function)
    description = _Description(
        first_pass.assigned, first_pass.names, containers=not first_pass.changes_containers
    )
    return digest([description.of(function), [file_sha256(file) for file in files]])[:12]


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    """The instructions of some code and of the functions that it defines."""
    for instruction in dis.get_instructions(code):
        if isinstance(instruction.argval, CodeType):
            yield from _instructions(instruction.argval)
        else:
            yield instruction


def _is_users(function: Any) -> bool:
    """Whether a value is a function from a notebook or a script, and not from Python or an installed package."""
    if not isinstance(function, FunctionType):
        return False
    file = Path(function.__code__.co_filename)
    return INSTALLED.isdisjoint(file.parts) and not file.is_relative_to(Path(dis.__file__).parent)


class _Description:
    """Describes values in JSON's types. A first pass learns what the code changes, and a second leaves that out."""

    def __init__(self, skipped: set[str], names: set[str], *, containers: bool) -> None:
        self.skipped, self.containers = skipped, containers
        self.assigned: set[str] = set()
        """The variables and attributes that the code assigns."""
        self.names = {"__call__", *names}
        """The names that the code mentions, which include the attributes that it uses."""
        self.changes_containers = False
        self.seen: dict[int, Any] = {}

    def of(self, value: Any, *, fitted: bool = False) -> Any:
        """Describe any value. Inside a `fitted` model, every list and dict counts."""
        if isinstance(value, CONSTANTS):
            return repr(value)
        if isinstance(value, re.Pattern):
            return [repr(value.pattern), value.flags]
        if isinstance(value, tuple | frozenset):
            return self._items(value, fitted)
        if isinstance(value, ModuleType):
            return value.__name__
        if hasattr(type(value), "tolist") and hasattr(type(value), "dtype"):
            items = value.tolist()
            return self.of(items, fitted=True) if value.dtype == object else sha256(repr(items).encode())
        if id(value) in self.seen:
            return "seen"
        self.seen[id(value)] = value
        if isinstance(value, list | set | dict):
            if fitted or self.containers:
                return self._items(value, fitted)
            members = value.values() if isinstance(value, dict) else value
            return [
                self.of(member) for member in members if callable(member) or hasattr(member, "get_params")
            ]
        return self._object(value, fitted)

    def _items(self, container: Any, fitted: bool) -> list[Any]:
        members = container.items() if isinstance(container, dict) else container
        described = [self.of(member, fitted=fitted) for member in members]
        return sorted(described, key=repr) if isinstance(container, set | frozenset | dict) else described

    def _object(self, value: Any, fitted: bool) -> Any:
        """Describe a callable, a model, or an instance of a user's class. Any other object is only its type."""
        if isinstance(value, partial):
            return self.of((value.func, value.args, tuple(value.keywords.items())))
        if isinstance(value, staticmethod | classmethod):
            return self.of(value.__func__)
        if isinstance(value, property):
            return self.of(value.fget)
        if isinstance(value, MethodType):
            return self.of((value.__func__, value.__self__))
        if _is_users(value):
            return self._function(value)
        attributes = getattr(value, "__dict__", {})
        if "__wrapped__" in attributes:
            return self.of(attributes["__wrapped__"])
        kind = value if isinstance(value, type) else type(value)
        if isinstance(value, FunctionType):
            return value.__qualname__
        if value is not kind and (fitted or hasattr(kind, "get_params")):
            state = value.__getstate__()
            fields = state.items() if isinstance(state, dict) else ()
            # A vectorizer keeps a memory address, as `_stop_words_id`.
            learnt = {name: field for name, field in fields if not str(name).endswith("_id")}
            return [kind.__qualname__, self.of(learnt, fitted=True)]
        members = {name: member for base in reversed(kind.__mro__) for name, member in vars(base).items()}
        if not any(map(_is_users, members.values())):
            return kind.__qualname__
        return self._used(members if value is kind else members | dict(attributes))

    def _used(self, members: dict[str, Any]) -> list[Any]:
        """Describe the methods and attributes that the code reaches. A `fit` that it never calls is left out."""
        described, left = [], dict(members)
        while reached := left.keys() & self.names:
            described += self._named({name: left.pop(name) for name in reached})
        return described

    def _function(self, function: FunctionType) -> Any:
        """Describe a function's instructions, its defaults and the outer variables that it reads."""
        code, steps = function.__code__, list(_instructions(function.__code__))
        self.assigned |= {step.argval for step in steps if step.opname in ASSIGNMENTS}
        self.names |= {step.argval for step in steps if step.opcode in dis.hasname}
        self.changes_containers |= any(
            step.opname == "STORE_SUBSCR" or (step.opcode in dis.hasname and step.argval in CHANGING_METHODS)
            for step in steps
        )
        names = [step.argval for step in steps if step.opname == "LOAD_GLOBAL"]
        outer = {name: function.__globals__[name] for name in names if name in function.__globals__}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # The variable has no value yet.
                outer[name] = cell.cell_contents
        defaults = (function.__defaults__, tuple((function.__kwdefaults__ or {}).items()))
        return [
            [(step.opname, self.of(step.argval)) for step in steps],
            self.of(defaults),
            self._named(outer),
        ]

    def _named(self, values: dict[str, Any]) -> list[Any]:
        return [(name, self.of(values[name])) for name in sorted(values.keys() - self.skipped)]

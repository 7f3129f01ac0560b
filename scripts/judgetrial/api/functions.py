"""Judges that `run()` is given as functions, which a study file cannot hold."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from judgetrial.providers.python import PythonJudge
from judgetrial.study.load import LoadedStudy

Functions = dict[str, Callable[..., Any]]


def take_functions(settings: Mapping[str, Any]) -> tuple[Mapping[str, Any], Functions]:
    """Split settings into those that can be saved, and the functions among them by judge.

    A judge may be a function alone, or have one as its `function`.
    """
    if not isinstance(settings.get("judges"), Mapping):
        return settings, {}
    judges, functions = dict(settings["judges"]), {}
    for name, given in settings["judges"].items():
        judge = {"function": given} if callable(given) else given
        if not (isinstance(judge, Mapping) and callable(judge.get("function"))):
            continue
        if judge.get("provider", "python") == "python":
            functions[str(name)] = judge["function"]
            # None also removes the function of a study that this one extends.
            judges[name] = {
                "provider": "python",
                "model": _name_of(judge["function"]),
                **judge,
                "function": None,
            }
    return {**settings, "judges": judges}, functions


def hand_over(functions: Functions, loaded: LoadedStudy) -> None:
    """Give a loaded study's judges their functions."""
    for name, function in functions.items():
        judge = loaded.study.judges[name]
        assert isinstance(judge, PythonJudge)
        judge.use(function, loaded.layout)


def _name_of(function: Callable[..., Any]) -> str:
    if isinstance(function, partial):
        return _name_of(function.func)
    return str(getattr(function, "__name__", type(function).__name__)).strip("<>")

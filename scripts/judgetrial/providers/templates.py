"""Filling in a user's prompt, which is a Jinja2 template that runs in a sandbox."""

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING

from judgetrial.common.errors import UserError
from judgetrial.providers.base import State, WordedQuestion
from judgetrial.providers.json_values import one_line

if TYPE_CHECKING:
    from jinja2 import Environment, Template

# What a template may name besides the state's fields. A field of the same name wins.
STATE, QUESTIONS = "state", "questions"


@cache
def _environment() -> "Environment":
    from jinja2 import StrictUndefined
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    environment = ImmutableSandboxedEnvironment(keep_trailing_newline=True, undefined=StrictUndefined)
    # A request must come out the same every time, or its stored answer would not be found.
    del environment.filters["random"], environment.globals["lipsum"]
    return environment


@cache
def _compiled(source: str) -> "Template":
    return _environment().from_string(source)


def render(source: str, state: State, questions: Mapping[str, WordedQuestion]) -> str:
    """Fill in a template for one case. The case's text is never read as a template itself."""
    try:
        return _compiled(source).render({STATE: state, QUESTIONS: questions, **state})
    except Exception as error:
        # A template is a small program of the user's, which can raise anything.
        raise UserError(
            f"A judge's `prompt` cannot be filled in for a case: {one_line(error)}. "
            f"The state has {', '.join(state)}."
        ) from None


def names_in(source: str) -> list[str]:
    """The names that a template takes from outside, in order. `state.x` and `state["x"]` count as `x`.

    Raises ValueError, with the line, if the source is no template.
    """
    from jinja2 import TemplateSyntaxError, meta, nodes

    try:
        tree = _environment().parse(source)
        outside = meta.find_undeclared_variables(tree)
    except TemplateSyntaxError as error:
        raise ValueError(f"line {error.lineno} of the template: {error.message}") from None
    if list(meta.find_referenced_templates(tree)):
        raise ValueError("a template cannot load other files")
    names = []
    for node in tree.find_all((nodes.Name, nodes.Getattr, nodes.Getitem)):
        match node:
            case nodes.Name(name=name) if name in outside:
                names.append(name)
            case nodes.Getattr(node=nodes.Name(name="state"), attr=name) if not hasattr(dict, name):
                names.append(name)
            case nodes.Getitem(node=nodes.Name(name="state"), arg=nodes.Const(value=str(name))):
                names.append(name)
    return list(dict.fromkeys(names))

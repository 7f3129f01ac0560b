"""Filling in a user's prompt, which is a Jinja2 template that runs in a sandbox."""

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jinja2 import Template


@cache
def _compiled(source: str) -> "Template":
    from jinja2 import StrictUndefined
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    return ImmutableSandboxedEnvironment(keep_trailing_newline=True, undefined=StrictUndefined).from_string(
        source
    )


def render(source: str, values: Mapping[str, Any]) -> str:
    """Fill in a template. The values are never read as templates themselves."""
    return _compiled(source).render(values)

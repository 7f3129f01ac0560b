"""The kinds of judge. Each is one module, with its settings, address, request, reply and failures."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated, Any, Union

from pydantic import Field

from judgetrial.providers.base import Provider
from judgetrial.settings.judges import Judge

# A new provider needs one line here.
_CLASSES: list[type[Provider[Any]]] = [
    resolve_name("judgetrial.providers.typesafe:Typesafe"),
    resolve_name("judgetrial.providers.responses:Responses"),
    resolve_name("judgetrial.providers.decisions:Decisions"),
    resolve_name("judgetrial.providers.chat:Chat"),
    resolve_name("judgetrial.providers.anthropic:Anthropic"),
    resolve_name("judgetrial.providers.gemini:Gemini"),
    resolve_name("judgetrial.providers.codex:Codex"),
    resolve_name("judgetrial.providers.local:Local"),
    resolve_name("judgetrial.providers.python:Python"),
    resolve_name("judgetrial.providers.recorded:Recorded"),
]

PROVIDERS = {provider.name(): provider for provider in _CLASSES}
"""Each provider's class, by the name that a study file gives as `provider`."""

if TYPE_CHECKING:
    AnyJudge = Judge
else:
    # The settings of any provider. A type checker cannot follow a union that is built from a list.
    _SETTINGS = tuple(provider.settings for provider in _CLASSES)
    AnyJudge = Annotated[Union[_SETTINGS], Field(discriminator="provider")]  # noqa: UP007


def provider_of(judge: Judge) -> Provider[Any]:
    """The provider that builds this judge's requests, sends them and reads their replies."""
    return PROVIDERS[judge.provider](judge)

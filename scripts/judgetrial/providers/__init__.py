"""The kinds of judge. Each is one module, with its settings, address, request, reply and failures."""

from collections.abc import Iterator, Mapping
from functools import cache
from pkgutil import resolve_name
from typing import Annotated, Any, Union

from pydantic import Field, GetPydanticSchema, TypeAdapter
from pydantic_core import core_schema

from judgetrial.providers.base import Provider
from judgetrial.settings.judges import Judge

# A new provider needs one line here: its name in a study file, its module and its class.
_CLASSES = {
    "typesafe": "typesafe:Typesafe",
    "openai": "responses:Responses",
    "openai-decisions": "decisions:Decisions",
    "chat": "chat:Chat",
    "anthropic": "anthropic:Anthropic",
    "gemini": "gemini:Gemini",
    "codex": "codex:Codex",
    "local": "local:Local",
    "python": "python:Python",
    "recorded": "recorded:Recorded",
}


@cache
def _imported(name: str) -> type[Provider[Any]]:
    provider: type[Provider[Any]] = resolve_name(f"{__name__}.{_CLASSES[name]}")
    return provider


class _Providers(Mapping[str, type[Provider[Any]]]):
    """The providers' classes by name. Each is imported on first use, so that a job loads only its study's."""

    def __getitem__(self, name: str) -> type[Provider[Any]]:
        return _imported(name)

    def __iter__(self) -> Iterator[str]:
        return iter(_CLASSES)

    def __len__(self) -> int:
        return len(_CLASSES)


PROVIDERS = _Providers()
"""Each provider's class, by the name that a study file gives as `provider`."""


def provider_of(judge: Judge) -> Provider[Any]:
    """The provider that builds this judge's requests, sends them and reads their replies."""
    return PROVIDERS[judge.provider](judge)


def _all_settings() -> TypeAdapter[Judge]:
    """The settings of every provider as one union, in which `provider` chooses."""
    settings = tuple(provider.settings for provider in PROVIDERS.values())
    union: Any = Annotated[Union[settings], Field(discriminator="provider")]  # noqa: UP007
    return TypeAdapter(union)


def _read_settings(given: Any) -> Judge:
    """Validate a judge as its provider's settings. Where it names no provider, the union explains that."""
    name = given.get("provider") if isinstance(given, dict) else None
    if isinstance(name, str) and name in PROVIDERS:
        return PROVIDERS[name].settings.model_validate(given)
    return _all_settings().validate_python(given)


AnyJudge = Annotated[
    Judge,
    GetPydanticSchema(
        lambda *_: core_schema.no_info_plain_validator_function(_read_settings),
        lambda _, handler: handler(_all_settings().core_schema),
    ),
]
"""The settings of any provider, as the type of a pydantic field."""

"""What is masked in a task's cases."""

from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field, TypeAdapter, field_validator

from judgetrial.settings.base import Name, Pattern, Settings

PersonalKind = Literal["email", "phone", "card", "national_id"]


class Redaction(Settings):
    """What is replaced by a mask before a case is sent or shown."""

    secrets: bool = True
    """Keys, tokens and passwords."""
    personal: list[PersonalKind] = []
    """Kinds of personal data, or `true` for all of them."""
    patterns: dict[Name, Pattern] = {}
    """Regular expressions by name. A group named `secret` is masked, or else the whole match."""
    salt: Annotated[str, Field(min_length=16)] | None = None
    """Random text that no judge sees. With it, masks tell apart values that could be guessed, such as emails."""

    @field_validator(
        "personal", mode="before", json_schema_input_type=bool | PersonalKind | list[PersonalKind]
    )
    @classmethod
    def _listed_kinds(cls, given: Any) -> Any:
        if not isinstance(given, str | bool):
            return given
        try:
            return list(get_args(PersonalKind)) if TypeAdapter(bool).validate_python(given) else []
        except ValueError:
            return [given]


def _switch(given: Any) -> Any:
    return {"secrets": given} if isinstance(given, str | bool) else given


# `true` and `false` stand for `secrets: true` and `secrets: false`.
Redact = Annotated[Redaction, BeforeValidator(_switch, json_schema_input_type=bool | Redaction)]

"""The base of every model in a study file."""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, model_validator

from judgetrial.common.errors import suggest

# Names become file names and wildcards.
Name = Annotated[str, StringConstraints(pattern=r"^\w[\w.-]*$", max_length=64)]
Share = Annotated[float, Field(ge=0, le=1)]


def _compiles(pattern: str) -> str:
    import regex

    try:
        regex.compile(pattern)
    except regex.error as error:
        raise ValueError(f"is no regular expression: {error}. Put it in single quotes.") from None
    return pattern


# A regular expression for the `regex` library, whose searches can be given a time limit.
Pattern = Annotated[str, AfterValidator(_compiles)]


class Settings(BaseModel):
    """Unknown keys are refused, with the likely spelling. Every scalar arrives as the string typed."""

    model_config = ConfigDict(
        extra="forbid",
        allow_inf_nan=False,
        serialize_by_alias=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        known = [field.alias or name for name, field in cls.model_fields.items()]
        if unknown := [key for key in given if key not in known]:
            raise ValueError(" ".join(f"unknown key {key!r}. {suggest(key, known)}" for key in unknown))
        # A key with nothing after it means its default.
        return {key: value for key, value in given.items() if value is not None}

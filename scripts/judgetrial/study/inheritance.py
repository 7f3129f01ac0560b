"""Lay one study's settings over another's, for `extends` and for rubrics.

Some keys are settings and others are names that the user chose. Only a setting has a meaning of its own here,
so a question may be called `type` or `price`. The schema says which is which.
"""

import posixpath
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, get_args, get_origin

from pydantic import BaseModel

from judgetrial.providers import PROVIDERS
from judgetrial.settings.judges import Judge

# Where one of these changes, the settings beside it no longer apply.
KIND_SETTINGS = ("provider", "type")
# A new origin replaces the old one, and its pin.
ORIGIN_SETTINGS = {"file", "url", "runs", "languages"}
# These mean something only as a whole, or in their order.
WHOLE_SETTINGS = {"options", "levels", "pair", "policy", "price", "state", "sample", "labels"}


@dataclass(frozen=True)
class Schema:
    """The types that the value at one place of a study file may have."""

    annotations: tuple[Any, ...]

    @property
    def has_settings(self) -> bool:
        """Whether the keys at this place are settings, and not the user's own names."""
        return any(_is_model(kind) for kind in _alternatives(self.annotations))

    def below(self, key: str) -> "Schema":
        """Give the schema of the value under a key."""
        annotations = []
        for kind in _alternatives(self.annotations):
            if _is_model(kind):
                fields = kind.model_fields.items()
                annotations += [field.annotation for name, field in fields if key == (field.alias or name)]
            else:
                _, value_type = get_args(kind)
                annotations.append(value_type)
        return Schema(tuple(annotations))


def _is_model(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, BaseModel)


def _alternatives(annotations: tuple[Any, ...]) -> Iterator[Any]:
    """Find the models and dict types in some annotations, looking inside unions, lists and `Annotated`."""
    for annotation in annotations:
        if annotation is Judge:
            yield from (provider.settings for provider in PROVIDERS.values())
        elif get_origin(annotation) is dict or _is_model(annotation):
            yield annotation
        else:
            yield from _alternatives(get_args(annotation))


def merge(old: Any, new: Any, schema: Schema) -> Any:
    """Lay new settings over old ones. Mappings merge, and null removes a key."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    settings = new.keys() if schema.has_settings else set()
    if any(key in settings and key in old and new[key] != old[key] for key in KIND_SETTINGS):
        return new
    merged = dict(old)
    if ORIGIN_SETTINGS & settings:
        merged = {key: value for key, value in old.items() if key not in {*ORIGIN_SETTINGS, "sha256"}}
    for key, value in new.items():
        if value is None and key in merged:
            del merged[key]
        elif key in settings and key in WHOLE_SETTINGS:
            merged[key] = value
        else:
            merged[key] = merge(merged.get(key), value, schema.below(key))
    return merged


def move_paths(value: Any, folder: str, schema: Schema, built_in_rubrics: Collection[str]) -> Any:
    """Put `folder` before every path in some settings, so that another study finds the same files."""
    if isinstance(value, list):
        return [move_paths(item, folder, schema, built_in_rubrics) for item in value]
    if not isinstance(value, dict):
        return value
    moved: dict[str, Any] = {}
    for key, item in value.items():
        is_text_setting = isinstance(item, str) and schema.has_settings
        if is_text_setting and (
            key in ("file", "runs") or (key == "rubric" and item not in built_in_rubrics)
        ):
            moved[key] = posixpath.normpath(posixpath.join(folder, item))
        elif is_text_setting and key == "function" and ".py:" in item:
            moved[key] = posixpath.join(folder, item)
        elif schema.has_settings and key == "files" and isinstance(item, list):
            moved[key] = [posixpath.join(folder, str(file)) for file in item]
        else:
            moved[key] = move_paths(item, folder, schema.below(key), built_in_rubrics)
    return moved

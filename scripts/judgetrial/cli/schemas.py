"""The JSON Schemas of study files, policies and article data.

`python -m judgetrial.cli.schemas DIR` writes them.
"""

import ast
import inspect
import sys
import textwrap
from itertools import pairwise
from pathlib import Path
from typing import Any

import msgspec
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from judgetrial.analysis.article import Article
from judgetrial.common.files import write_json
from judgetrial.policy import Policy
from judgetrial.settings.base import Settings
from judgetrial.study.schema import Study

DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}


class _WithDocstrings(GenerateJsonSchema):
    """Describes each setting by the docstring below its field.

    Pydantic's `use_attribute_docstrings` would parse the source of every model at every start-up.
    """

    def model_schema(self, schema: Any) -> JsonSchemaValue:
        """Return a model's schema, with a description for each of its documented fields."""
        described, model = super().model_schema(schema), schema["cls"]
        if issubclass(model, Settings):
            for name, docstring in _field_docstrings(model).items():
                if docstring and (field := model.model_fields.get(name)):
                    described["properties"][field.alias or name].setdefault("description", docstring)
        return described


def _field_docstrings(model: type[Settings]) -> dict[str, str | None]:
    """Return the docstring of each field of a model. A field that is declared again loses the inherited one."""
    docstrings: dict[str, str | None] = {}
    for each in reversed([each for each in model.__mro__ if issubclass(each, Settings)]):
        [definition] = ast.parse(textwrap.dedent(inspect.getsource(each))).body
        assert isinstance(definition, ast.ClassDef)
        for statement, following in pairwise([*definition.body, None]):
            match statement, following:
                case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                    docstrings[name] = inspect.cleandoc(text)
                case ast.AnnAssign(target=ast.Name(id=name)), _:
                    docstrings[name] = None
    return docstrings


def study_schema() -> dict[str, Any]:
    """Return the schema by which an editor checks a study file."""
    whole = _for_editors(Study.model_json_schema(schema_generator=_WithDocstrings))
    # A study that extends or follows another gives only what differs, and null for what it removes.
    partial = {"type": "object", "propertyNames": {"enum": list(whole["properties"])}}
    definitions = whole.pop("$defs")
    inherits = {"anyOf": [{"required": ["extends"]}, {"required": ["follows"]}]}
    return DIALECT | {"$defs": definitions, "if": inherits, "then": partial, "else": whole}


def _for_editors(node: Any) -> Any:
    """Let text be a boolean or a number too, which is how an editor reads `no` and `010`."""
    if isinstance(node, list):
        return [_for_editors(item) for item in node]
    if not isinstance(node, dict):
        return node
    plain = node.get("type") == "string" and not node.keys() & {"enum", "const", "pattern"}
    loosened = {key: _for_editors(value) for key, value in node.items() if key != "discriminator"}
    return loosened | {"type": ["string", "number", "boolean"]} if plain else loosened


def write_schemas(folder: Path) -> None:
    """Write the schemas of study files, policies and article data into a folder."""
    write_json(folder / "study.schema.json", study_schema())
    write_json(folder / "policy.schema.json", DIALECT | msgspec.json.schema(Policy))
    write_json(folder / "article.schema.json", DIALECT | msgspec.json.schema(Article))


if __name__ == "__main__":
    write_schemas(Path(sys.argv[1]))

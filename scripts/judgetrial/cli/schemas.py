"""The JSON Schemas of study files, policies and article data.

`python -m judgetrial.cli.schemas DIR` writes them.
"""

import sys
from pathlib import Path
from typing import Any

import msgspec

from judgetrial.analysis.article import Article
from judgetrial.common.files import write_json
from judgetrial.policy import Policy
from judgetrial.study.schema import Study

DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}


def study_schema() -> dict[str, Any]:
    """Return the schema by which an editor checks a study file."""
    whole = _for_editors(Study.model_json_schema())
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
